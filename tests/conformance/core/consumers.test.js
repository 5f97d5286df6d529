import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, declareQueues, fill, ignore, stock } from '../helpers.js';
import { since } from '../release.js';
import { failed, queue, refused } from './texts.js';

const singleActive = { arguments: { 'x-single-active-consumer': true } };
const inExclusiveUse = (name) => refused('basic.consume', `${queue(name)} in exclusive use`);

/** Starts a consumer on `q` for each set of options, in order. */
async function start(channel, ...options) {
  const consumers = [];
  for (const each of options) consumers.push(await collect(channel, 'q', each));
  return consumers;
}

async function shares(consumers) {
  const found = [];
  for (const consumer of consumers) found.push(bodies(await consumer.rest()).join(''));
  return found;
}

test('a delivery names its consumer, whose tag is made up unless given', async ({ channel }) => {
  await stock(channel, 'q', 'a');
  const consumer = await collect(channel, 'q', { noLocal: true });
  const { consumerTag } = consumer;
  expect(consumerTag).toMatch(/^amq\.ctag-[\w-]{22}$/);
  expect((await consumer.take(1))[0].fields).toEqual({
    consumerTag,
    deliveryTag: 1,
    redelivered: false,
    exchange: '',
    routingKey: 'q',
  });
  expect((await collect(channel, 'q', { consumerTag: 'mine' })).consumerTag).toBe('mine');
  expect(await channel.checkQueue('q')).toMatchObject({ consumerCount: 2 });
  expect(await channel.cancel('never used')).toEqual({ consumerTag: 'never used' });
});

test('a tag in use on the channel closes the connection', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  const consume = (c, name = 'q') => c.consume(name, ignore, { consumerTag: 't' });
  await consume(channel);
  await outcomes([
    [
      (c) => consume(c).then(() => consume(c, 'absent')),
      "connection 530 basic.consume: NOT_ALLOWED - attempt to reuse consumer tag 't'",
    ],
    [(c) => Promise.all([consume(c), c.cancel('t'), consume(c)]), 'accepted'],
  ]);
});

test('consumers take turns, and a newcomer joins the end of the line', async ({ channel }) => {
  await channel.assertQueue('q');
  const consumers = await start(channel, {}, {}, {});
  await fill(channel, 'q', 'abcd');
  expect(await shares(consumers)).toEqual(['ad', 'b', 'c']);
  await channel.cancel(consumers[2].consumerTag);
  consumers.push(...(await start(channel, {})));
  await fill(channel, 'q', 'efg');
  expect(await shares(consumers)).toEqual(['f', 'e', '', 'g']);
});

test('a full consumer leaves the line, and rejoins at its end', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.prefetch(1);
  const [slow] = await start(channel, {});
  const fast = await start(channel, { noAck: true }, { noAck: true });
  await fill(channel, 'q', 'abcde');
  channel.ack((await slow.take(1))[0]);
  await fill(channel, 'q', 'fgh');
  expect(await shares([slow, ...fast])).toEqual(['h', 'bdf', 'ceg']);
});

test('a lower priority is served only while the higher ones are full', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.prefetch(2);
  const consumers = await start(channel, { priority: -1 }, {}, { priority: 5 }, { priority: 5 });
  await fill(channel, 'q', 'abcdefg');
  expect(await shares(consumers)).toEqual(['g', 'ef', 'ac', 'bd']);
  channel.ackAll();
  await fill(channel, 'q', 'hi');
  expect((await shares(consumers)).slice(0, 2)).toEqual(['', '']);
});

test('consumer arguments are checked', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  const consume = (name, value) => (c) => c.consume('q', ignore, { arguments: { [name]: value } });
  const invalid = (name, detail) => failed('basic.consume', `invalid arg '${name}' for ${queue('q')}${detail}`);
  await outcomes([
    [consume('x-priority', '1'), invalid('x-priority', ': "expected integer, got longstr"')],
    [consume('x-priority', 1.5), invalid('x-priority', ': "expected integer, got double"')],
    [consume('x-stream-offset', 'first'), invalid('x-stream-offset', ' of queue type rabbit_classic_queue')],
    [consume('x-unheard-of', 1), 'accepted'],
  ]);
});

test('an exclusive consumer must be the only one', async ({ channel, outcomes }) => {
  await declareQueues(channel, 'shared', 'owned');
  await channel.assertQueue('single', singleActive);
  await collect(channel, 'shared');
  const owner = await collect(channel, 'owned', { exclusive: true });
  await outcomes([
    [(c) => c.consume('shared', ignore, { exclusive: true }), inExclusiveUse('shared')],
    [(c) => c.consume('single', ignore, { exclusive: true }), inExclusiveUse('single')],
    [(c) => c.consume('owned', ignore), inExclusiveUse('owned')],
    [(c) => c.get('owned'), 'accepted'],
    [(c) => channel.cancel(owner.consumerTag).then(() => c.consume('owned', ignore)), 'accepted'],
  ]);
});

test('a single active consumer gets everything, even when full, whatever the priorities', async ({ channel }) => {
  await channel.assertQueue('q', singleActive);
  await channel.prefetch(2);
  const consumers = await start(channel, {}, { priority: 9 });
  await fill(channel, 'q', 'abcd');
  expect(await shares(consumers)).toEqual(['ab', '']);
  expect(await channel.checkQueue('q')).toMatchObject({ messageCount: 2, consumerCount: 2 });
  expect(bodies([await channel.get('q')])).toEqual(['c']);
});

// In 3.13 the next consumer gets nothing until something else happens to the queue, a fault that Leveret leaves out.
test.runIf(since('4.0'))(
  'the next consumer becomes active on a cancel, without waiting for acks',
  async ({ channel }) => {
    await stock(channel, 'q', 'abc', singleActive);
    await channel.prefetch(1);
    const consumers = await start(channel, {}, {}, {});
    expect(await shares(consumers)).toEqual(['a', '', '']);
    await channel.cancel(consumers[0].consumerTag);
    expect(await shares(consumers)).toEqual(['', 'b', '']);
  },
);

test('the next active consumer inherits what a closed channel held', async ({ connection, channel }) => {
  await stock(channel, 'q', 'ab', singleActive);
  const first = await connection.createChannel();
  await (await collect(first, 'q')).take(2);
  const heir = await collect(channel, 'q');
  await first.close();
  expect(bodies(await heir.take(2))).toEqual(['a*', 'b*']);
});

test('deleting a queue cancels its consumers and frees their tags', async ({ channel, attempt }) => {
  await channel.assertQueue('q', singleActive);
  const consumers = await start(channel, { consumerTag: 'active' }, { consumerTag: 'waiting' });
  await attempt((c) => c.deleteQueue('q'));
  await Promise.all(consumers.map((consumer) => consumer.cancelled));
  await stock(channel, 'q', 'a');
  expect(await shares(await start(channel, { consumerTag: 'active' }))).toEqual(['a']);
});
