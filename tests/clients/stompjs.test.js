// The test kit, for a STOMP client that has been intercepted.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@stomp/stompjs';
import { audit, explore, matchers } from 'leveret/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { Client as RawClient } from '../conformance/stomp/client.js';
import { HOUR, intercepted } from '../testing/support.js';

expect.extend(matchers);

const INTERCEPT = { protocols: ['stomp'] };
const ACKING = { ack: 'client-individual', 'prefetch-count': '1' };

/** A service that subscribes each time that it connects. */
function start(handle, headers = ACKING) {
  const client = new Client({
    webSocketFactory: () => new WebSocket('wss://rabbit.invalid:15673/ws'),
    connectHeaders: { login: 'app', passcode: 'secret' },
    onConnect: () => client.subscribe('/queue/jobs', (message) => handle(message, client), headers),
  });
  client.activate();
  return client;
}

async function running(handle, headers, options) {
  const broker = intercepted({ history: true, ...options }, INTERCEPT);
  const client = start(handle, headers);
  onTestFinished(() => client.deactivate({ force: true }));
  await broker.idle();
  return { broker, client };
}

test.for([ACKING, {}])('idle waits for a slow handler, with the headers %j', async (headers) => {
  const { broker } = await running(async (message, client) => {
    await sleep(30);
    client.publish({ destination: '/queue/done', body: message.body });
    if (headers.ack) message.ack();
  }, headers);
  for (const body of ['a', 'b']) broker.sendToQueue('jobs', body);
  await broker.idle();
  expect(broker).toHaveQueued('done', [{ body: 'a' }, { body: 'b' }]);
  expect(broker).toHaveQueued('jobs', 0);
});

test('the history has what the client did, over TCP too', async () => {
  const broker = intercepted({ history: true }, INTERCEPT);
  const client = new RawClient({ stompPort: 61613, vhost: '/' });
  await client.logIn();
  await client.sendAll('/queue/jobs', ['a']);
  await client.call('SUBSCRIBE', { destination: '/queue/jobs', ack: 'client' });
  await client.call('NACK', { id: (await client.take(1))[0].headers.ack });
  await client.call('ACK', { id: (await client.take(1))[0].headers.ack });
  const types = broker.history().map(({ type }) => type);
  expect(types).toEqual(['published', 'routed', 'delivered', 'requeued', 'delivered', 'acked']);
});

test('the audit finds its habits, and the frames that were refused', async () => {
  const { broker, client } = await running(() => {}, {});
  client.publish({ destination: '/queue/jobs' });
  client.publish({ destination: '/app/chat' });
  await broker.idle();
  const findings = Object.fromEntries(audit(broker).map(({ rule, message }) => [rule, message]));
  expect(Object.keys(findings)).toEqual(expect.arrayContaining(['auto-ack', 'no-confirms', 'not-persistent']));
  expect(findings.refused).toMatch(/a frame from 'app' with ERROR: .*'\/app\/chat' is not a valid destination/);
});

test('the audit gives advice in the words of STOMP', async () => {
  const { broker, client } = await running(() => {}, {});
  client.subscribe('/queue/twice', (message) => [message.ack(), message.ack()], { ack: 'client' });
  client.publish({ destination: '/queue/twice' });
  await broker.idle();
  const findings = audit(broker);
  expect(findings.map(({ detail }) => detail.protocol)).toEqual(Array(5).fill('stomp'));
  expect(Object.fromEntries(findings.map(({ rule, message }) => [rule, message.split('. ').at(-1)]))).toEqual({
    refused: 'Under `ack:client` that covers all before it, and under `ack:auto` none is needed.',
    'no-confirms': 'Give each SEND a `receipt` header, and wait for its RECEIPT.',
    'not-persistent': 'Publish it with the header `persistent:true`.',
    'auto-ack': 'Subscribe with `ack:client-individual`, and ACK when the work is done.',
    'no-prefetch': 'Subscribe with a `prefetch-count` header.',
  });
});

test('it finds none of those in a client that is careful', async () => {
  const { broker, client } = await running((message) => message.ack());
  client.subscribe('/topic/news', () => {});
  client.publish({ destination: '/queue/jobs', headers: { persistent: 'true', receipt: 'r' } });
  await broker.idle();
  expect(audit(broker).filter(({ level }) => level !== 'advice')).toEqual([]);
});

test('its heartbeats keep it connected while fake timers jump', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'] });
  const { broker, client } = await running((message) => message.ack());
  const connections = broker.inspect('connections').map(({ id }) => id);
  await vi.advanceTimersByTimeAsync(HOUR / 6);
  await broker.idle();
  expect([client.connected, broker.inspect('connections').map(({ id }) => id)]).toEqual([true, connections]);
});

test('faults duplicate, block and nack', async () => {
  const seen = [];
  const { broker, client } = await running((message) => {
    seen.push(`${message.body} ${message.headers.redelivered}`);
    message.ack();
  });
  broker.faults.duplicateNext();
  broker.faults.block();
  client.publish({ destination: '/queue/jobs', body: 'a' });
  await broker.flush();
  expect(seen).toEqual([]);
  broker.faults.unblock();
  await broker.idle();
  expect(seen).toEqual(['a false', 'a true']);

  broker.faults.nackNext();
  client.publish({ destination: '/queue/jobs', body: 'b', headers: { receipt: 'r' } });
  const { headers } = await new Promise((onStompError) => client.configure({ onStompError }));
  expect(headers.message).toBe('Message refused');
});

test('a silent link is dropped after two of the intervals that the client promised', async () => {
  const broker = intercepted({ clock: 'manual' }, INTERCEPT);
  await new RawClient({ stompPort: 61613 }).logIn({ 'heart-beat': '5000,0' });
  broker.faults.silence();
  await broker.advance(9999);
  expect(broker.inspect('connections')).toHaveLength(1);
  await broker.advance(1);
  expect(broker.inspect('connections')).toHaveLength(0);
});

test('a cut loses an ack, and the message waits for the client to come back', async () => {
  const { broker, client } = await running((message) => message.ack());
  broker.faults.cutNext('ack');
  broker.sendToQueue('jobs', 'a');
  await broker.idle();
  expect([client.connected, broker.peek('jobs').map(({ redelivered }) => redelivered)]).toEqual([false, [true]]);
});

/** Each payment must be charged once. */
const charging = (charge) => async (broker) => {
  const charged = [];
  const client = start((message) => {
    charge(charged, message.body);
    message.ack();
  });
  try {
    await broker.idle();
    for (const payment of ['a', 'b']) broker.sendToQueue('jobs', payment, { persistent: true });
    await broker.idle();
    expect(charged.toSorted()).toEqual(['a', 'b']);
  } finally {
    await client.deactivate({ force: true });
  }
};

test('explore finds a handler that is not idempotent, and passes one that is', async () => {
  const options = { broker: INTERCEPT };
  const careless = charging((charged, payment) => charged.push(payment));
  await expect(explore(careless, { ...options, faults: ['disconnect'] })).rejects.toThrow(/was cut.*to deeply equal/s);
  const careful = charging((charged, payment) => charged.includes(payment) || charged.push(payment));
  const { faults, untried } = await explore(careful, { ...options, runs: 40 });
  expect([faults > 10, untried]).toEqual([true, 0]);
});
