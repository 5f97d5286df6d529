// The test kit, with each client that a front end would use.
import { AMQPWebSocketClient } from '@cloudamqp/amqp-client/amqp-websocket-client';
import { Client } from '@stomp/stompjs';
import { audit, explore, waitFor } from 'leveret/testing';
import { test as base } from 'leveret/vitest';
import mqtt from 'mqtt';
import { expect, onTestFinished, test as plain, vi } from 'vitest';
import { AMQP_URL, connectStomp, MQTT_URL, next, STOMP_URL } from './support.js';

const brokerOptions = { protocols: ['amqp', 'stomp', 'mqtt'] };
const test = base.extend({ brokerOptions });

test('idle waits for a long burst to stompjs, and for what it sends back', async ({ broker }) => {
  const client = await connectStomp();
  client.subscribe('/queue/asks', ({ body }) => client.publish({ destination: '/queue/answers', body }));
  await broker.idle();
  for (let index = 0; index < 500; index++) broker.sendToQueue('asks', `${index}`);
  await broker.idle();
  expect(broker).toHaveQueued('answers', 500);
});

test('idle waits for MQTT.js', async ({ broker }) => {
  // Its default timers need a `Worker`, which jsdom lacks.
  const client = await mqtt.connectAsync(MQTT_URL, { protocolVersion: 5, timerVariant: 'native' });
  onTestFinished(() => client.end(true));
  client.on('message', (_topic, body) => client.publish('lamps/state', body));
  await client.subscribeAsync('lamps/set');
  for (let index = 0; index < 20; index++) {
    broker.publish('amq.topic', 'lamps.set', `${index}`);
    await broker.idle();
    expect(broker).toHavePublished({ routingKey: 'lamps.state', body: `${index}` });
  }
  expect(broker.inspect('connections')).toMatchObject([{ protocol: expect.stringMatching(/^Web MQTT 5/) }]);
});

test('idle waits for a slow handler that has yet to ack', async ({ broker }) => {
  const done = [];
  async function handle(message) {
    await new Promise((resolve) => setTimeout(resolve, 30));
    done.push(message.body);
    message.ack();
  }
  (await connectStomp()).subscribe('/queue/jobs', handle, { ack: 'client-individual', 'prefetch-count': 1 });
  await broker.idle();
  for (const body of ['a', 'b', 'c']) broker.sendToQueue('jobs', body);
  await broker.idle();
  expect(done).toEqual(['a', 'b', 'c']);
});

test('large messages cross both ways over AMQP', async ({ broker }) => {
  const channel = await (await new AMQPWebSocketClient(AMQP_URL).connect()).channel();
  await channel.queueDeclare('jobs');
  const body = 'large'.repeat(200_000);
  await channel.basicPublish('', 'jobs', body);
  const message = await new Promise((resolve) => channel.basicConsume('jobs', { noAck: false }, resolve));
  expect(message.bodyToString()).toBe(body);
  await message.ack();
  await broker.idle();
  expect(broker).toHaveNoUnacked();
});

test('the clock, waitFor, the matchers and the audit see a client', async ({ broker }) => {
  const client = await connectStomp();
  client.publish({ destination: '/queue/jobs', headers: { expiration: '60000' }, binaryBody: new Uint8Array([1, 2]) });
  client.publish({ destination: '/topic/nobody', body: 'lost' });
  await waitFor(broker, { routingKey: 'nobody' });
  expect(broker).toHaveQueued('jobs', [{ body: new Uint8Array([1, 2]) }]);
  expect(() => expect(broker).toHavePublished({ body: 'found' })).toThrow("body is 'lost', not 'found'");
  await broker.advance(60_001);
  expect(broker).toHaveQueued('jobs', 0);
  expect(audit(broker).map(({ rule }) => rule)).toContain('discarded');
});

test('stompjs outlasts an hour of fake time, and notices a silent link', async ({ broker }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const onHeartbeatLost = vi.fn();
  await connectStomp({ onHeartbeatLost });
  vi.advanceTimersByTime(3_600_000);
  await broker.idle();
  expect(onHeartbeatLost).not.toHaveBeenCalled();
  broker.faults.silence();
  vi.advanceTimersByTime(40_000);
  expect(onHeartbeatLost).toHaveBeenCalled();
});

test('after a reset, stompjs comes back and gets what it had not acked', async ({ broker }) => {
  const seen = [];
  const onMessage = ({ headers }) => seen.push(headers.redelivered) === 1 && broker.faults.resetConnections();
  await connectStomp({
    reconnectDelay: 1,
    onConnect: (client) => client.subscribe('/queue/jobs', onMessage, { ack: 'client' }),
  });
  await broker.idle();
  broker.sendToQueue('jobs', 'one');
  await waitFor(broker, () => seen.length === 2);
  expect(seen).toEqual(['false', 'true']);
});

test('once the broker is closed, a socket is refused', async ({ broker }) => {
  await broker.close();
  const socket = new WebSocket(STOMP_URL);
  const [, { code }] = await Promise.all([next(socket, 'error'), next(socket, 'close')]);
  expect(code).toBe(1006);
});

/** A test of a page that counts orders in `seen`, with stompjs's own five seconds between reconnections. */
const counting = (newSeen, onMessage) => async (broker) => {
  broker.declareQueue('orders', { durable: true });
  const seen = newSeen();
  const client = new Client({ brokerURL: STOMP_URL });
  const handle = (message) => {
    onMessage(seen, message);
    message.ack();
  };
  client.onConnect = () => client.subscribe('/amq/queue/orders', handle, { ack: 'client-individual' });
  client.activate();
  try {
    await waitFor(broker, () => broker.checkQueue('orders').consumerCount === 1);
    broker.sendToQueue('orders', '7', { persistent: true });
    await broker.idle();
    expect([...seen]).toEqual(['7']);
  } finally {
    await client.deactivate();
  }
};

plain('explore passes a page that takes a message twice', async () => {
  const page = counting(
    () => new Set(),
    (seen, { body }) => seen.add(body),
  );
  expect((await explore(page, { broker: brokerOptions, runs: 15 })).faults).toBeGreaterThan(4);
});

plain('explore finds the cut that has a page count twice', async () => {
  const page = counting(Array, (seen, { body }) => seen.push(body));
  await expect(explore(page, { broker: brokerOptions, faults: ['disconnect'] })).rejects.toThrow(/cut.*'7', '7'/s);
});

plain('explore fails a run in which nothing catches an error', async () => {
  const careless = async (broker) => {
    Promise.reject(new Error('nobody is listening'));
    await broker.idle();
  };
  await expect(explore(careless)).rejects.toThrow('nothing caught: nobody is listening');
});
