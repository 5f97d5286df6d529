import amqp from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { expect, onTestFinished, test } from 'vitest';
import { bodies, declareRetryLoop, MINUTE, newBroker } from './support.js';

test('forks start alike and go their own ways', () => {
  const original = newBroker();
  original.declareExchange('shop', 'topic', { durable: false });
  original.declareQueue('orders', { durable: false, maxPriority: 3 });
  original.bindQueue('orders', 'shop', '#');
  original.addUser('app', 'secret');
  original.setPolicy('cap', { pattern: '^orders$', definition: { 'max-length': 9 } });
  original.publish('shop', 'one', 'low', { headers: { at: new Date(0) } });
  original.publish('shop', 'two', 'high', { priority: 3 });
  const snapshot = original.snapshot();

  const [one, other] = [Broker.restore(snapshot), Broker.restore(snapshot)];
  one.purgeQueue('orders');
  expect(other.exportDefinitions()).toEqual(original.exportDefinitions());
  expect(JSON.stringify(other.peek('orders'))).toBe(JSON.stringify(original.peek('orders')));
  expect([one, other].map((fork) => bodies(fork, 'orders'))).toEqual([[], ['high', 'low']]);
  expect(one.publish('shop', 'three', 'more')).toBe(1);
});

test('a fork has the time, and the deadlines, of its snapshot', async () => {
  const original = newBroker({ clock: 'manual', seed: 1 });
  declareRetryLoop(original, 10 * MINUTE);
  original.declareExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  original.bindQueue('work', 'later');
  original.sendToQueue('wait', 'expired');
  original.publish('later', '', 'delayed', { headers: { 'x-delay': 11 * MINUTE } });
  await original.advance(9 * MINUTE);

  const fork = Broker.restore(original.snapshot(), { clock: 'manual' });
  expect(fork.now()).toBe(original.now());
  await fork.advance(MINUTE);
  expect(bodies(fork, 'work')).toEqual(['expired']);
  await fork.advance(MINUTE);
  expect(bodies(fork, 'work')).toEqual(['expired', 'delayed']);
});

test('what was unacknowledged is ready again, and exclusive queues are left out', () => {
  const original = newBroker();
  original.declareQueue('jobs');
  original.connect().channel().declareQueue('mine', { exclusive: true });
  for (const body of ['held', 'waiting']) original.sendToQueue('jobs', body);
  original.get('jobs');
  const fork = Broker.restore(original.snapshot());
  expect(fork.inspect('queues')).toMatchObject([{ name: 'jobs', ready: 2 }]);
  expect(bodies(fork, 'jobs')).toEqual(['held', 'waiting']);
});

test("a fork's history is its own, and tells old messages from new", () => {
  const original = newBroker({ history: true });
  original.declareQueue('jobs');
  for (const body of ['one', 'two']) original.sendToQueue('jobs', body);
  const fork = Broker.restore(original.snapshot(), { history: true });
  expect([fork.history(), fork.inspect('totals').published]).toEqual([[], 0]);
  fork.sendToQueue('jobs', 'three');
  while (fork.get('jobs'));
  expect(new Set(fork.history({ type: 'delivered' }).map(({ id }) => id)).size).toBe(3);
});

test('a damaged snapshot is refused', () => {
  const original = newBroker();
  original.declareQueue('jobs');
  original.sendToQueue('jobs', 'one');
  const snapshot = original.snapshot();
  for (const damaged of [snapshot.subarray(0, -1), snapshot.with(-2, ~snapshot.at(-2)), new Uint8Array(0)]) {
    expect(() => Broker.restore(damaged)).toThrow('cannot restore the snapshot');
  }
});

test('a fork checks intercepted logins only if its original did', async () => {
  const original = newBroker();
  const logIn = () => {
    onTestFinished(intercept(Broker.restore(original.snapshot())).restore);
    return amqp.connect('amqp://orders:secret@rabbit.invalid');
  };
  await (await logIn()).close();
  original.addUser('billing', 'secret');
  await expect(logIn()).rejects.toThrow('ACCESS_REFUSED');
});
