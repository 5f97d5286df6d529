// What `on('log')` hears. `configuration/log.test.js` has how the command prints it.
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { expect, test } from 'vitest';
import { body, bytes, FrameType, frame, long, str, table, u16 } from '../conformance/protocol/frames.js';
import { certificate, connect, eventually, newBroker, range, rawClient, serve } from './helpers.js';

const PASSWORD = 'sw0rdfish';

/** Gives the broker's events so far, and `heard(name)`, which waits for one. */
function listenTo(broker) {
  const events = [];
  broker.on('log', (event) => events.push(event));
  const find = (name) => events.find(({ event }) => event === name) ?? expect.fail(`no ${name} yet`);
  return { events, heard: (name) => eventually(() => find(name)) };
}

async function logging(options, listening) {
  const server = await serve(newBroker(options), listening);
  return { ...server, ...listenTo(server.broker) };
}

test('a connection is logged once as it opens and once as it closes', async () => {
  const { broker, url, port, events, heard } = await logging();
  const { connection } = await connect(url, { clientProperties: { connection_name: 'orders' } });
  const [{ id }] = broker.inspect('connections');
  await connection.close();
  await heard('connection-closed');
  const who = { level: 'info', connection: id, client: 'orders', user: 'guest', vhost: '/', time: expect.any(Number) };
  expect(events).toMatchObject([
    { ...who, event: 'connection-opened', peer: expect.stringContaining(`-> 127.0.0.1:${port}`) },
    { ...who, event: 'connection-closed', message: expect.stringMatching(/^connection \d+ 'orders' .* closed$/) },
  ]);
});

test.for([
  ['guest', 'wrong-password', 'the password is wrong'],
  ['nobody', 'unknown-user', 'there is no such user'],
])('a refused login of %s has its cause, and no password', async ([user, login, cause]) => {
  const { url, events, heard } = await logging();
  await expect(connect(url.replace('//', `//${user}:${PASSWORD}@`))).rejects.toThrow('see the broker logfile');
  expect(await heard('login-refused')).toMatchObject({ user, login, message: expect.stringContaining(cause) });
  expect(events).toHaveLength(1);
  expect(JSON.stringify(events)).not.toContain(PASSWORD);
});

test('over HTTP too, a refused login has its cause, and so has a denied request', async () => {
  const { broker, api, events, heard } = await logging();
  await api('GET whoami', undefined, { 'x-forwarded-for': '203.0.113.7' });
  expect(await heard('login-refused')).toMatchObject({
    user: 'guest',
    login: 'not-loopback',
    peer: expect.any(String),
  });
  broker.addUser('ann', PASSWORD);
  await api('GET queues', undefined, { authorization: `Basic ${btoa(`ann:${PASSWORD}`)}` });
  expect(events.slice(1)).toMatchObject([{ event: 'http-refused', code: 401, reason: 'Not management user' }]);
});

test.for([
  ['its body', 'POST /api/definitions', 'Content-Length: 9\r\n'],
  ['the answer', 'GET /api/overview', ''],
])('an HTTP client that leaves before %s is no error', async ([, line, headers]) => {
  const { httpPort, api, events } = await logging();
  const login = `Authorization: Basic ${btoa('guest:guest')}`;
  const socket = createConnection(httpPort, '127.0.0.1');
  socket.end(`${line} HTTP/1.1\r\nHost: localhost\r\n${login}\r\n${headers}\r\n`);
  await once(socket.resume(), 'close');
  // Requests take turns, so the first is over by the end of this one.
  await api('GET overview');
  expect(events).toEqual([]);
});

test('a client that fails at TLS is logged', async () => {
  const { cert, key } = await certificate();
  const { port, heard } = await logging({}, { tls: { cert, key } });
  await rawClient(port).greet();
  expect((await heard('connection-refused')).message).toMatch(/127\.0\.0\.1.*TLS failed: wrong version number/);
});

test('refusals say what was refused, and to whom', async () => {
  const { url, heard } = await logging();
  await expect(connect(`${url}/missing`)).rejects.toThrow();
  expect(await heard('connection-refused')).toMatchObject({
    code: 530,
    reason: 'NOT_ALLOWED - vhost missing not found',
  });
  await expect((await connect(url)).channel.checkQueue('jobs')).rejects.toThrow();
  expect(await heard('channel-closed')).toMatchObject({
    level: 'error',
    channel: 1,
    code: 404,
    message: expect.stringMatching(/user 'guest'.*no queue 'jobs' in vhost '\/'/),
  });
});

test('a client that vanishes, and one that falls silent, are told apart', async () => {
  const { port, heard } = await logging();
  const [vanishing, silent] = [rawClient(port), rawClient(port)];
  await vanishing.open();
  await silent.open({ heartbeat: 1 });
  vanishing.destroy();
  const [lost, missed] = [await heard('connection-lost'), await heard('heartbeats-missed')];
  expect(lost.connection).toBeLessThan(missed.connection);
});

test('a frame that cannot be read is not quoted, as it may hold a password or a body', async () => {
  const { port, events, heard } = await logging();
  const [loggingIn, publishing] = [rawClient(port), rawClient(port)];
  await loggingIn.greet();
  const withNoLocale = bytes(u16(10), u16(11), table(), str('PLAIN'), long(`\0guest\0${PASSWORD}`));
  await loggingIn.refusal(frame(FrameType.method, 0, withNoLocale));
  await publishing.open();
  expect(await publishing.refusal(body(PASSWORD, 0))).toContain(PASSWORD);
  await heard('connection-closed');
  expect(events.flatMap(({ reason }) => reason ?? [])).toEqual([
    'FRAME_ERROR - cannot decode …',
    'UNEXPECTED_FRAME - type 3, all octets = …',
  ]);
});

test("a client's text stays on one line, with no control characters, and is cut short", async () => {
  const { url, heard } = await logging();
  const name = `a\nb\x1b[2J\x9b\u202e${'x'.repeat(5000)}`;
  await connect(url, { clientProperties: { connection_name: name } });
  const { message, client } = await heard('connection-opened');
  expect(message).toContain(String.raw`'a\u000ab\u001b[2J\u009b\u202exxx`);
  expect(message.length).toBeLessThan(700);
  expect(name.startsWith(client)).toBe(true);
});

test('an alarm is logged as it is raised and as it clears', () => {
  const broker = newBroker({ memoryLimit: 1000 });
  const { events } = listenTo(broker);
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'x'.repeat(2000));
  broker.flush();
  broker.purgeQueue('jobs');
  broker.flush();
  expect(events).toMatchObject([
    { event: 'alarm-raised', alarm: 'memory', level: 'warning' },
    { event: 'alarm-cleared', alarm: 'memory' },
  ]);
});

test('closing the broker logs the end of its connections', async () => {
  const { broker, url, events } = await logging();
  await connect(url);
  await broker.close();
  expect(events.at(-1)).toMatchObject({ event: 'connection-closed', level: 'info', code: 320 });
});

test('what comes faster than it is heard is counted, not kept', () => {
  const broker = newBroker();
  const { events } = listenTo(broker);
  for (const _ of range(3000)) broker.connect().close();
  broker.flush();
  expect(events).toHaveLength(4097);
  expect(events.at(-1)).toMatchObject({ event: 'events-dropped', count: 6000 - 4096 });
});

test('a listener hears nothing from before `on` or after `off`, and what it throws is an error of the broker', () => {
  const broker = newBroker();
  const listener = ({ event }) => expect.fail(event);
  broker.connect();
  broker.on('log', listener).flush();
  broker.connect();
  expect(() => broker.flush()).toThrow('connection-opened');
  broker.off('log', listener).connect();
  broker.flush();
});
