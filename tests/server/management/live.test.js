import { once } from 'node:events';
import { get, ServerResponse } from 'node:http';
import { createConnection } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { apiAt, basic, connect, EVERYTHING, eventually, ignore, newBroker, range, serve } from '../helpers.js';

/** `next(type)` gives the next line of that type, or `undefined` at the end. */
async function view(httpUrl, auth = 'guest:guest', query = '') {
  const [response] = await once(get(`${httpUrl}/api/live/%2F${query}`, { auth }), 'response');
  const lines = createInterface(response.on('error', ignore)).on('error', ignore)[Symbol.asyncIterator]();
  async function next(type) {
    for (;;) {
      const { value } = await lines.next();
      const line = value && JSON.parse(value);
      if (!line || line.type === type) return line;
    }
  }
  return { next, leave: () => response.destroy() };
}

test('a viewer gets the topology, and then what happens to messages', async () => {
  const { broker, url, httpUrl } = await serve();
  const { channel } = await connect(url);
  await channel.assertQueue('jobs');
  const { next } = await view(httpUrl);
  const { inspection } = await next('state');
  expect(inspection).toEqual({
    ...broker.inspect(),
    shovels: undefined,
    totals: expect.objectContaining({ ready: 0 }),
  });

  channel.sendToQueue('jobs', Buffer.from(`a${'é'.repeat(1000)}`), { headers: { n: 1 } });
  const message = {
    routingKey: 'jobs',
    properties: { headers: { n: 1 } },
    body: `a${'é'.repeat(511)}`,
    size: 2001,
    truncated: true,
  };
  expect(await next('trace')).toMatchObject({
    every: 1,
    dropped: 0,
    events: [
      { type: 'published', message, connection: inspection.connections[0].id },
      { type: 'routed', queues: ['jobs'] },
    ],
  });
  expect((await next('state')).inspection.queues).toMatchObject([{ name: 'jobs', ready: 1 }]);
});

test('a viewer sees only its vhost, its connections and what it may read', async () => {
  const { broker, url, httpUrl } = await serve();
  broker.addVhost('other');
  broker.addUser('ann', 'secret', { tags: ['management'] });
  broker.setPermissions('ann', '/', { configure: '', write: '', read: '^(open|amq\\.default)$' });
  await connect(url);
  const places = [
    [broker.vhost('other'), 'open'],
    [broker, 'closed'],
    [broker, 'open'],
  ];
  for (const [channel, queue] of places) channel.declareQueue(queue);
  const { next } = await view(httpUrl, 'ann:secret');
  expect((await next('state')).inspection).toMatchObject({
    vhosts: [{ name: '/' }],
    queues: [{}, {}],
    connections: [],
    channels: [],
  });

  for (const [index, [channel, queue]] of places.entries()) {
    channel.sendToQueue(queue, `${index}`);
    channel.get(queue);
  }
  expect((await next('trace')).events).toMatchObject(
    ['published', 'routed', 'delivered'].map((type) => ({ type, message: { body: '2' } })),
  );

  const api = apiAt(httpUrl, 'ann:secret');
  for (const path of ['other', 'other/queues/open', '%2F/queues/closed'])
    expect((await api(`GET live/${path}`)).status).toBe(401);
  expect((await api('GET live/none')).status).toBe(404);
});

test.for([
  ['its permissions go', (broker) => broker.clearPermissions('ann', '/')],
  ['its password changes', (broker) => broker.addUser('ann', 'new', { tags: ['management'] })],
  ['its tag goes', (broker) => broker.addUser('ann', 'secret')],
  ['the broker closes', (broker) => broker.close()],
])('the stream ends when %s', async ([, change]) => {
  const { broker, httpUrl } = await serve();
  broker.addUser('ann', 'secret', { tags: ['management'] });
  broker.setPermissions('ann', '/', EVERYTHING);
  const { next } = await view(httpUrl, 'ann:secret');
  await next('state');
  await change(broker);
  expect(await next('never')).toBeUndefined();
});

test('tracing runs only while someone watches', async () => {
  const { broker, httpUrl } = await serve();
  const [on, off] = [vi.spyOn(broker, 'on'), vi.spyOn(broker, 'off')];
  const [first, second] = [await view(httpUrl), await view(httpUrl)];
  expect(on).toHaveBeenCalledOnce();
  first.leave();
  broker.publish('', 'nowhere', '');
  await second.next('trace');
  expect(off).not.toHaveBeenCalled();
  second.leave();
  await eventually(() => expect(off).toHaveBeenCalledWith('trace', on.mock.calls[0][1]));
});

test('a request that waits behind another on its socket ends with that socket too', async () => {
  const { broker, httpPort } = await serve();
  const off = vi.spyOn(broker, 'off');
  const request = `GET /api/live/%2F HTTP/1.1\r\nHost: localhost\r\nAuthorization: ${basic('guest:guest')}\r\n\r\n`;
  const socket = createConnection(httpPort, '127.0.0.1');
  socket.write(request + request);
  await once(socket, 'data');
  socket.destroy();
  await eventually(() => expect(off).toHaveBeenCalledWith('trace', expect.any(Function)));
});

test('heavy traffic is sampled, and light traffic is then traced in full again', async () => {
  const { broker, httpUrl } = await serve();
  broker.declareQueue('jobs');
  const { next } = await view(httpUrl);
  for (const _ of range(20_000)) broker.sendToQueue('jobs', '');
  const trickle = setInterval(() => broker.sendToQueue('jobs', 'light'), 50);
  onTestFinished(() => clearInterval(trickle));
  const lines = [await next('trace')];
  expect(lines[0].every).toBeGreaterThan(1);
  while (lines.at(-1).every > 1) lines.push(await next('trace'));
  expect(lines.flatMap(({ events }) => events).filter(({ message }) => message.body === '').length).toBeLessThan(4000);
});

test('a viewer whose socket is full is sent nothing, and is then told how much it missed', async () => {
  const { broker, httpUrl } = await serve();
  broker.declareQueue('jobs');
  const { next } = await view(httpUrl);
  const isFull = vi.spyOn(ServerResponse.prototype, 'writableNeedDrain', 'get').mockReturnValue(true);
  onTestFinished(() => isFull.mockRestore());
  for (const _ of range(10)) broker.sendToQueue('jobs', '');
  await broker.idle();
  isFull.mockRestore();
  expect(await next('trace')).toMatchObject({ dropped: 20, events: [] });
});

test('a peek disturbs nothing', async () => {
  const { broker, api } = await serve();
  broker.declareQueue('jobs');
  for (const body of ['one', Uint8Array.of(0xff), 'three']) broker.sendToQueue('jobs', body);
  expect((await api('GET live/%2F/queues/jobs?limit=2')).body).toMatchObject([
    { body: 'one' },
    { body: '/w==', encoding: 'base64', size: 1 },
  ]);
  expect((await api('GET live/%2F/queues/jobs?limit=x')).status).toBe(400);
  expect(broker.get('jobs').redelivered).toBe(false);
});

test('a viewer that wants no trace causes none', async () => {
  const { broker, httpUrl } = await serve();
  const on = vi.spyOn(broker, 'on');
  const { next } = await view(httpUrl, 'guest:guest', '?trace=false');
  await next('state');
  expect(on).not.toHaveBeenCalled();
});

test('the state has counts for each connection, and when each consumer got its oldest unacked message', async () => {
  const { broker, url, httpUrl } = await serve(newBroker({ clock: 'manual' }));
  const { connection, channel } = await connect(url);
  await channel.assertQueue('jobs');
  await channel.consume('jobs', ignore);
  const since = broker.inspect().totals.now;
  for (const _ of range(2)) {
    const brief = await connection.createConfirmChannel();
    await new Promise((resolve) => brief.sendToQueue('jobs', Buffer.from('job'), {}, resolve));
    await brief.close();
    await broker.advance(1000);
  }
  const { inspection, connectionNames } = await (await view(httpUrl)).next('state');
  const [{ id, name, counters }] = inspection.connections;
  expect([counters, connectionNames]).toEqual([{ published: 2, delivered: 2, acked: 0 }, { [id]: name }]);
  expect(inspection.consumers).toMatchObject([{ unacked: 2, unackedSince: since }]);
});

test('the audit is of one vhost, and tells only a monitor what clients did', async () => {
  const { broker, url, httpUrl, api } = await serve();
  broker.addVhost('other');
  for (const vhost of ['/', 'other']) broker.vhost(vhost).declareExchange('orphan', 'topic');
  broker.addUser('ann', 'secret', { tags: ['management'] });
  broker.setPermissions('ann', '/', EVERYTHING);
  const { channel } = await connect(url);
  await new Promise((resolve) => channel.sendToQueue('nowhere', Buffer.from(''), {}, resolve));
  const rules = async (as) => (await as('GET live/%2F/audit')).body.map(({ rule }) => rule);
  expect(await rules(api)).toEqual(['unroutable', 'unused']);
  expect(await rules(apiAt(httpUrl, 'ann:secret'))).toEqual(['unused']);
});

test('under load the broker is traced only now and then', async () => {
  const { broker, httpUrl } = await serve();
  broker.declareQueue('jobs', { arguments: { 'x-max-length': 1 } });
  const off = vi.spyOn(broker, 'off');
  const { next } = await view(httpUrl);
  for (const _ of range(5000)) broker.sendToQueue('jobs', '');
  await next('trace');
  expect(off).toHaveBeenCalledWith('trace', expect.any(Function));
});

test('between the states of a large vhost, a pulse says that the broker is there, and how it is', async () => {
  const { broker, httpUrl } = await serve();
  for (const n of range(30_000)) broker.declareQueue(`queue-${n}`);
  broker.faults.block();
  const { next } = await view(httpUrl, 'guest:guest', '?pulse=true');
  expect((await next('pulse')).totals.alarm).toBe('fault');
});
