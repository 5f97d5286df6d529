import { once } from 'node:events';
import { get } from 'node:https';
import { createRequire } from 'node:module';
import { connect as connectTcp, Server } from 'node:net';
import { json } from 'node:stream/consumers';
import { listen } from 'leveret/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { apiAt, certificate, connect, EVERYTHING, newBroker, serve } from './helpers.js';

test('the class and wire clients see each other’s messages', async () => {
  const { broker, url } = await serve();
  const { channel } = await connect(url);
  await channel.assertQueue('questions');
  await channel.consume('questions', ({ content, properties: { replyTo, correlationId, headers } }) => {
    channel.sendToQueue(replyTo, Buffer.from(`${content}, ${headers.from}`), { correlationId });
  });
  expect((await broker.request('', 'questions', 'hello', { headers: { from: 'class' } })).text()).toBe('hello, class');

  broker.declareQueue('jobs');
  channel.sendToQueue('jobs', Buffer.from('{"id":7}'), { priority: 3 });
  const { value } = await broker.messages('jobs').next();
  expect([value.json(), value.properties.priority]).toEqual([{ id: 7 }, 3]);
});

test('both servers bind to loopback unless told otherwise, and there is no HTTP unless asked for', async () => {
  const spy = vi.spyOn(Server.prototype, 'listen');
  onTestFinished(() => spy.mockRestore());
  await serve();
  expect(await listen(newBroker(), { port: 0 })).toMatchObject({ httpUrl: undefined, httpPort: undefined });
  expect(spy.mock.contexts.map((server) => server.address().address)).toEqual(Array(3).fill('127.0.0.1'));
});

test('guest logs in from loopback only, at both doors', async () => {
  const { broker, url, httpUrl, api } = await serve();
  broker.addUser('ann', 'secret', { tags: ['management'] });
  broker.setPermissions('ann', '/', EVERYTHING);
  // The traffic stays on loopback. Only what the servers are told of it changes.
  const disguise = (socket) => Object.defineProperty(socket, 'remoteAddress', { value: '192.0.2.1' });
  const emit = Server.prototype.emit;
  const spy = vi.spyOn(Server.prototype, 'emit').mockImplementation(function (event, socket, ...rest) {
    if (event === 'connection') disguise(socket);
    return emit.call(this, event, socket, ...rest);
  });
  onTestFinished(() => spy.mockRestore());

  await expect(connect(url)).rejects.toThrow('403');
  expect((await api('GET whoami')).status).toBe(401);
  await connect(url.replace('//', '//ann:secret@'));
  expect((await apiAt(httpUrl, 'ann:secret')('GET connections')).body).toMatchObject([{ peer_host: '192.0.2.1' }]);
});

test('TLS carries both protocols, and a client that does not speak it harms no other', async () => {
  const { cert, key } = await certificate();
  const { broker, url, port, httpUrl } = await serve(undefined, { tls: { cert, key } });
  await expect(connect(`amqp://127.0.0.1:${port}`)).rejects.toThrow();
  await expect(connect(url)).rejects.toThrow('self-signed');

  const { channel } = await connect(url, { ca: cert });
  const body = Buffer.alloc(1_000_000, 'x');
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', body);
  expect((await channel.get('jobs')).content.equals(body)).toBe(true);
  const [response] = await once(get(`${httpUrl}/api/whoami`, { ca: cert, auth: 'guest:guest' }), 'response');
  expect(await json(response)).toMatchObject({ name: 'guest' });
});

test('closing tells clients, requeues, frees both ports and leaves the broker running', async () => {
  const { broker, url, port, httpPort, close } = await serve();
  const { channel, closed } = await connect(url);
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'a');
  await channel.get('jobs');
  for (const each of [port, httpPort]) await once(connectTcp(each, '127.0.0.1').resume(), 'connect');

  await Promise.all([close(), close()]);
  expect(await closed).toMatchObject({ code: 320 });
  expect(broker.get('jobs')).toMatchObject({ redelivered: true });
  expect(await listen(broker, { port, httpPort })).toMatchObject({ port, httpPort });
});

test('closing the broker closes its servers, even one that is starting', async () => {
  const { broker, port, httpPort } = await serve();
  const starting = expect(listen(broker, { port: 0, httpPort: 0 })).rejects.toThrow('the broker is closed');
  await broker.close();
  await starting;
  expect(await listen(newBroker(), { port, httpPort })).toMatchObject({ port, httpPort });
});

test('a taken HTTP port leaves the AMQP port free', async () => {
  const [taken, freed] = [await serve(), await serve()];
  await freed.close();
  await expect(listen(freed.broker, { port: freed.port, httpPort: taken.port })).rejects.toMatchObject({
    code: 'EADDRINUSE',
    message: expect.stringContaining(`port ${taken.port} is already in use`),
  });
  expect(await listen(freed.broker, { port: freed.port })).toMatchObject({ port: freed.port });
});

test('wrong options are named', async () => {
  await expect(listen({}, { port: 0 })).rejects.toThrow('broker must be a Broker');
  await expect(listen(newBroker(), { port: 0, http: 0 })).rejects.toThrow("unknown option 'http'");
  await expect(listen(newBroker(), { port: 0, httpPort: -1 })).rejects.toThrow('httpPort must be');
  await expect(listen(newBroker(), { port: 0, host: '' })).rejects.toThrow('host must not be empty');
});

test('the CommonJS build serves a broker from the ES module build', async () => {
  const { httpUrl } = await createRequire(import.meta.url)('leveret/node').listen(newBroker(), {
    port: 0,
    httpPort: 0,
  });
  expect((await apiAt(httpUrl)('PUT queues/%2F/jobs')).status).toBe(201);
  expect((await apiAt(httpUrl)('PUT queues/%2F/jobs', { durable: true })).status).toBe(400);
});
