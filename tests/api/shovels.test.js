// The shovels whose ends are both on this broker, which run with no listener.
import { Broker } from 'leveret';
import { describe, expect } from 'vitest';
import { newLocation } from '../storage/support/directory.js';
import { collect, expectRefusal, numbers, open, queueInfo, ready, send, test, texts } from './fixtures.js';

const HERE = { 'src-uri': 'amqp://', 'dest-uri': 'amqp://' };
const Q_TO_OUT = { 'src-queue': 'q', 'dest-queue': 'out' };
const shovel = (value, name = 's') => ({ vhost: '/', component: 'shovel', name, value: { ...HERE, ...value } });
const add = (broker, value, name = 's') => broker.setParameter('shovel', name, { ...HERE, ...value });
const status = (broker) => broker.inspect('shovels')[0];
const STREAM = { queues: [{ name: 'q', arguments: { 'x-queue-type': 'stream' } }] };

test('a file feeds queues from a stream and from an exchange, from the first publish on', async () => {
  const uris = { 'src-uri': 'amqp:///a%2Fb', 'dest-uri': 'amqp://guest:guest@localhost:5672/%2f' };
  const broker = open({
    clock: 'manual',
    definitions: {
      parameters: [
        shovel({ ...uris, 'src-queue': 'log', 'dest-queue': 'q' }, 'stream'),
        shovel({ ...uris, 'src-exchange': 'amq.fanout', 'dest-queue': 'copies' }, 'exchange'),
      ],
      queues: [{ vhost: 'a/b', name: 'log', arguments: { 'x-queue-type': 'stream' } }],
      bindings: [{ vhost: 'a/b', source: 'amq.fanout', destination: 'log' }],
    },
  });
  const got = collect(broker, { noAck: true });
  for (const body of numbers(3000)) broker.vhost('a/b').publish('amq.fanout', '', body);
  await broker.idle();
  expect(texts(got)).toEqual(numbers(3000));
  expect(queueInfo(broker, 'copies').ready).toBe(3000);
  expect(status(broker)).toMatchObject({ state: 'running', moved: 3000, to: 'amqp://localhost:5672/%2f' });
  expect(broker.inspect('connections')).toEqual([]);
});

test('a full queue holds it back, and nothing is lost or counted as delivered', async ({ broker }) => {
  broker.declareQueue('strict', { type: 'quorum', deliveryLimit: 1 });
  broker.declareQueue('out', { maxLength: 2, overflow: 'reject-publish' });
  send(broker, numbers(5), 'strict');
  add(broker, { ...Q_TO_OUT, 'src-queue': 'strict' });
  await broker.advance(60_000);
  expect(status(broker)).toMatchObject({ state: 'running', moved: 2, reason: expect.stringContaining('is full') });
  const got = collect(broker, { noAck: true }, 'out');
  await broker.advance(5000);
  expect(texts(got)).toEqual(numbers(5));
  expect(status(broker).reason).toBe(null);
});

test('it waits while publishers are blocked', ({ broker }) => {
  add(broker, Q_TO_OUT);
  send(broker, 'a');
  broker.faults.block();
  broker.flush();
  expect(ready(broker, 'out')).toEqual([]);
  broker.faults.unblock();
  broker.flush();
  expect(ready(broker, 'out')).toEqual(['a']);
});

test.for(['q', 'out'])(
  'it starts again after its reconnect-delay when queue %s is deleted',
  async (name, { broker }) => {
    const logged = [];
    broker.on('log', ({ event, message }) => event === 'shovel-failed' && logged.push(message));
    add(broker, { ...Q_TO_OUT, 'reconnect-delay': 2 });
    broker.deleteQueue(name);
    if (name === 'out') send(broker, 'a');
    await broker.advance(1999);
    expect(logged).toEqual([`shovel 's' in vhost '/' failed: no queue '${name}' in vhost '/'`]);
    expect(status(broker).state).toBe('terminated');
    await broker.advance(1);
    if (name === 'q') send(broker, 'a');
    await broker.idle();
    expect(ready(broker, 'out')).toEqual(['a']);
  },
);

test('it starts as soon as the exchange that it lacks is declared', ({ broker }) => {
  add(broker, { 'src-exchange': 'later', 'dest-queue': 'q' });
  expect(status(broker)).toMatchObject({ state: 'terminated', reason: "no exchange 'later' in vhost '/'" });
  broker.declareExchange('later', 'fanout');
  broker.publish('later', '', 'a');
  broker.flush();
  expect(ready(broker)).toEqual(['a']);
});

test('it outlives the vhost of one of its ends', async ({ broker }) => {
  broker.addVhost('v');
  add(broker, { ...Q_TO_OUT, 'dest-uri': 'amqp:///v' });
  broker.deleteVhost('v');
  send(broker, 'a');
  await broker.idle();
  expect(ready(broker)).toEqual(['a']);
  broker.addVhost('v');
  await broker.advance(5000);
  expect(ready(broker.vhost('v'), 'out')).toEqual(['a']);
});

test('two that feed each other are an endless loop, and not a hang', async ({ broker }) => {
  add(broker, Q_TO_OUT);
  add(broker, { 'src-queue': 'out', 'dest-queue': 'q' }, 'back');
  send(broker, 'a');
  await expect(broker.idle({ timeout: 100 })).rejects.toThrow(/loop/);
  broker.clearParameter('shovel', 'back');
  await broker.idle();
  expect(ready(broker, 'out')).toEqual(['a']);
});

describe.for(['first', 'next'])('its place in a stream, read from %s,', (offset) => {
  const definitions = {
    ...STREAM,
    parameters: [shovel({ ...Q_TO_OUT, 'src-consumer-args': { 'x-stream-offset': offset } })],
  };

  /** Leaves `a` moved, and `b` not yet. */
  async function halfWay(broker) {
    broker.sendToQueue('q', 'a', { persistent: true });
    await broker.idle();
    broker.sendToQueue('q', 'b', { persistent: true });
    return broker;
  }

  async function expectEachOnce(broker) {
    await broker.idle();
    expect(ready(broker, 'out')).toEqual(['a', 'b']);
    await broker.close();
  }

  test('survives reopening with the same file', async () => {
    const location = newLocation();
    const first = await halfWay(await Broker.open(location, { definitions }));
    first.faults.block();
    await first.close();
    await expectEachOnce(await Broker.open(location, { definitions }));
  });

  test('survives a snapshot and a restart', async () => {
    const broker = await halfWay(open({ definitions }));
    broker.faults.block();
    const snapshot = broker.snapshot();
    broker.faults.restart();
    broker.faults.unblock();
    await expectEachOnce(Broker.restore(snapshot));
    await expectEachOnce(broker);
  });
});

test('one that names another host, or cannot be read, is kept with a warning, and takes nothing', ({ broker }) => {
  const parameters = [
    shovel({ ...Q_TO_OUT, 'dest-uri': 'amqp://app:sesame@rabbit.invalid?password=sesame' }, 'remote'),
    shovel({ ...Q_TO_OUT, 'dest-uri': 'amqp://localhost:5673' }, 'other port'),
    shovel({ ...Q_TO_OUT, 'dest-uri': 'amqp://app:sesame/x@rabbit.invalid' }, 'bare slash'),
    shovel({ 'src-protocol': 'amqp10', 'src-address': 'q' }, '1.0'),
  ];
  const { warnings } = broker.importDefinitions({ parameters });
  const causes = ['another host', 'another host', 'dest-uri', 'src-protocol'];
  expect(warnings).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  expect(JSON.stringify([warnings, broker.inspect('shovels')])).not.toContain('sesame');
  expect(broker.exportDefinitions().parameters).toEqual(parameters);
  expect(queueInfo(broker).consumers).toBe(0);
  expectRefusal(() => add(broker, { 'src-qeue': 'q' }), 406, "'src-qeue' is not recognised");
});
