import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, contents, depth, drain, fill, ignore, publish, stock } from '../helpers.js';
import { failed, locked, missing, queue } from './texts.js';

test('get hands out messages in order, with the number that remain', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  const messages = await drain(channel, 'q');
  expect(bodies(messages)).toEqual(['a', 'b']);
  expect(messages.map((message) => message.fields)).toEqual([
    { deliveryTag: 1, redelivered: false, exchange: '', routingKey: 'q', messageCount: 1 },
    { deliveryTag: 2, redelivered: false, exchange: '', routingKey: 'q', messageCount: 0 },
  ]);
});

test('a missing queue is an error for all but delete', async ({ channel, outcomes }) => {
  expect(await channel.deleteQueue('q', { ifEmpty: true, ifUnused: true })).toEqual({ messageCount: 0 });
  await outcomes([
    [(c) => c.checkQueue('q'), missing('queue.declare', queue('q'))],
    [(c) => c.purgeQueue('q'), missing('queue.purge', queue('q'))],
    [(c) => c.get('q'), missing('basic.get', queue('q'))],
    [(c) => c.consume('q', ignore), missing('basic.consume', queue('q'))],
  ]);
});

test('counts, purge and delete leave out unacknowledged messages', async ({ channel }) => {
  await stock(channel, 'q', 'abc');
  const held = await channel.get('q');
  expect(await channel.checkQueue('q')).toEqual({ queue: 'q', messageCount: 2, consumerCount: 0 });
  expect(await channel.purgeQueue('q')).toEqual({ messageCount: 2 });
  channel.nack(held);
  expect(bodies(await drain(channel, 'q', { noAck: false }))).toEqual(['a*']);
  await fill(channel, 'q', 'd');
  expect(await channel.deleteQueue('q')).toEqual({ messageCount: 1 });
});

test('a conditional delete looks at ready messages first, then at consumers', async ({ channel, outcomes }) => {
  await stock(channel, 'q', 'ab');
  await channel.prefetch(1);
  const { consumerTag } = await collect(channel, 'q');
  const remove = (c) => c.deleteQueue('q', { ifEmpty: true, ifUnused: true });
  await outcomes([
    [remove, failed('queue.delete', `${queue('q')} not empty`)],
    [(c) => c.purgeQueue('q').then(() => remove(c)), failed('queue.delete', `${queue('q')} in use`)],
    [(c) => channel.cancel(consumerTag).then(() => remove(c)), 'accepted'],
  ]);
});

test('a queue declared again after a delete starts afresh', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  await channel.bindQueue('q', 'amq.fanout', '');
  await channel.deleteQueue('q');
  await channel.assertQueue('q', { autoDelete: true });
  await publish(channel, 'amq.fanout', '');
  expect(await depth(channel, 'q')).toBe(0);
});

test('other connections can only publish to an exclusive queue', async ({ channel, outcomes }) => {
  await channel.assertQueue('q', { exclusive: true });
  await channel.bindQueue('q', 'amq.direct', 'bound');
  await outcomes([
    [(c) => c.assertQueue('q', { exclusive: true }), locked('queue.declare', 'q')],
    [(c) => c.assertQueue('q', { autoDelete: true }), locked('queue.declare', 'q')],
    [(c) => c.checkQueue('q'), locked('queue.declare', 'q')],
    [(c) => c.purgeQueue('q'), locked('queue.purge', 'q')],
    [(c) => c.deleteQueue('q'), locked('queue.delete', 'q')],
    [(c) => c.get('q'), locked('basic.get', 'q')],
    [(c) => c.consume('q', ignore), locked('basic.consume', 'q')],
    [(c) => c.bindQueue('q', 'amq.direct', 'k'), locked('queue.bind', 'q')],
    [(c) => c.unbindQueue('q', 'amq.direct', 'bound'), locked('queue.unbind', 'q')],
    [(c) => c.unbindQueue('q', 'amq.direct', 'never bound'), 'accepted'],
    [(c) => fill(c, 'q', 'a'), 'accepted'],
  ]);
  expect(await contents(channel, 'q')).toEqual({ q: ['a'] });
});

test('a redeclare must repeat "exclusive", which makes "durable" moot', ({ outcomes }) => {
  const twice = (name, first, second) => (c) => c.assertQueue(name, first).then(() => c.assertQueue(name, second));
  return outcomes([
    [twice('a', { exclusive: true }, {}), locked('queue.declare', 'a')],
    [twice('b', {}, { exclusive: true }), locked('queue.declare', 'b')],
    [twice('c', { exclusive: true, durable: true }, { exclusive: true, durable: false }), 'accepted'],
  ]);
});

test('an exclusive queue outlives its channel and goes with its connection', async ({ connect, attempt }) => {
  const owner = await connect();
  const first = await owner.createConfirmChannel();
  await stock(first, 'q', 'a', { exclusive: true });
  await first.close();
  expect(await depth(await owner.createChannel(), 'q')).toBe(1);
  await owner.close();
  expect(await attempt((c) => c.checkQueue('q'))).toBe(missing('queue.declare', queue('q')));
});

test('arguments of the wrong kind are refused', ({ outcomes }) => {
  const invalid = (name, given, reason) => [
    (c) => c.assertQueue('q', { arguments: { [name]: given } }),
    failed('queue.declare', `invalid arg '${name}' for ${queue('q')}: ${reason}`),
  ];
  return outcomes([
    invalid('x-single-active-consumer', 1, '{unacceptable_type,byte}'),
    invalid('x-queue-type', 'no-such', `"unsupported queue type 'no-such'"`),
  ]);
});
