import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, contents, depth, drain, fill, ignore, roundTrip, settle, stock } from '../helpers.js';
import { failed } from './texts.js';

const tag = (deliveryTag) => ({ fields: { deliveryTag } });
const unknown = (method, deliveryTag) => failed(method, `unknown delivery tag ${deliveryTag}`);
const hold = (channel, queue) => drain(channel, queue, { noAck: false });

test('each way of settling leaves the right messages', async ({ connection, channel }) => {
  for (const [act, requeued, held] of [
    [(c) => c.ack(tag(2)), '', 'a* c*'],
    [(c) => c.ack(tag(2), true), '', 'c*'],
    [(c) => c.ack(tag(0), true), '', ''],
    [(c) => c.reject(tag(2), true), 'b*', 'a* c*'],
    [(c) => c.reject(tag(2), false), '', 'a* c*'],
    [(c) => c.nack(tag(2), false, true), 'b*', 'a* c*'],
    [(c) => c.nack(tag(2), true, true), 'a* b*', 'c*'],
    [(c) => c.nack(tag(2), true, false), '', 'c*'],
    [(c) => c.nack(tag(0), true, true), 'a* b* c*', ''],
    [(c) => c.nack(tag(0), true, false), '', ''],
    [(c) => c.recover(), 'a* b* c*', ''],
  ]) {
    await stock(channel, 'q', 'abc');
    const worker = await connection.createChannel();
    await hold(worker, 'q');
    await act(worker);
    expect.soft(bodies(await drain(worker, 'q')).join(' '), `requeued by ${act}`).toBe(requeued);
    await worker.recover();
    expect.soft(bodies(await drain(worker, 'q')).join(' '), `held after ${act}`).toBe(held);
  }
});

test('a requeued message returns to its place', async ({ channel }) => {
  await stock(channel, 'q', 'abcde');
  const [a, b, c] = [await channel.get('q'), await channel.get('q'), await channel.get('q')];
  for (const message of [b, c, a]) channel.nack(message);
  expect(await contents(channel, 'q')).toEqual({ q: ['a*', 'b*', 'c*', 'd', 'e'] });
});

test.for([
  ['recover', (channel) => channel.recover()],
  ['a multiple nack', (channel) => channel.nackAll()],
])(
  '%s gives back and redelivers consumer by consumer, in the order of their tags',
  async ([, giveBack], { channel }) => {
    await channel.assertQueue('q');
    const seen = [];
    for (const consumerTag of ['z', 'y']) await channel.consume('q', (message) => seen.push(message), { consumerTag });
    await fill(channel, 'q', [...'abcd']);
    await settle(channel, 'q');
    await giveBack(channel);
    await settle(channel, 'q');
    expect(bodies(seen.slice(4))).toEqual(['b*', 'd*', 'a*', 'c*']);
  },
);

test('a multiple nack dead-letters gets first, and then consumer by consumer', async ({ channel }) => {
  await channel.assertQueue('dead');
  await channel.assertQueue('q', { deadLetterExchange: '', deadLetterRoutingKey: 'dead' });
  await fill(channel, 'q', [...'abcd']);
  await channel.prefetch(1);
  for (const consumerTag of ['z', 'y']) await (await collect(channel, 'q', { consumerTag })).take(1);
  await hold(channel, 'q');
  await channel.prefetch(0);
  const dead = await collect(channel, 'dead', { noAck: true });
  channel.nackAll(false);
  expect(bodies(await dead.take(4))).toEqual([...'cdba']);
});

test('tags count up per channel, across queues, gets, consumers and redeliveries', async ({ connection, channel }) => {
  await stock(channel, 'first', 'ab');
  await stock(channel, 'second', 'c');
  const got = await channel.get('first', { noAck: true });
  const consumer = await collect(channel, 'second');
  const [delivered] = await consumer.take(1);
  channel.nack(delivered);
  const [again] = await consumer.take(1);
  const elsewhere = await (await connection.createChannel()).get('first');
  expect([got, delivered, again, elsewhere].map((message) => message.fields.deliveryTag)).toEqual([1, 2, 3, 1]);
});

test('a tag must be outstanding on this channel', async ({ channel, outcomes }) => {
  await stock(channel, 'q', 'abcdefghij');
  await channel.get('q');
  const afterTwoGets = (act) => async (c) => {
    await c.get('q');
    await c.get('q');
    await act(c);
  };
  const twice = (first, second) => afterTwoGets((c) => Promise.all([first(c), second(c)]));
  await outcomes([
    [(c) => c.ack(tag(1)), unknown('basic.ack', 1)],
    [(c) => c.nack(tag(1)), unknown('basic.nack', 1)],
    [(c) => c.reject(tag(2 ** 40)), unknown('basic.reject', 2 ** 40)],
    [(c) => c.ack(tag(0), true), 'accepted'],
    [(c) => c.nack(tag(0), true), 'accepted'],
    [(c) => c.get('q', { noAck: true }).then((message) => c.ack(message)), unknown('basic.ack', 1)],
    [afterTwoGets((c) => c.ack(tag(0))), unknown('basic.ack', 0)],
    [afterTwoGets((c) => c.reject(tag(0))), unknown('basic.reject', 0)],
    [afterTwoGets((c) => c.ack(tag(3), true)), unknown('basic.ack', 3)],
    [
      twice(
        (c) => c.ack(tag(1)),
        (c) => c.ack(tag(1)),
      ),
      unknown('basic.ack', 1),
    ],
    [
      twice(
        (c) => c.ack(tag(2)),
        (c) => c.ack(tag(2), true),
      ),
      unknown('basic.ack', 2),
    ],
    [
      twice(
        (c) => c.recover(),
        (c) => c.ack(tag(1)),
      ),
      unknown('basic.ack', 1),
    ],
  ]);
});

test('a refused multiple ack settles nothing', async ({ connection, channel }) => {
  await stock(channel, 'q', 'ab');
  const worker = (await connection.createChannel()).on('error', ignore);
  await hold(worker, 'q');
  const heir = await collect(channel, 'q');
  worker.ack(tag(3), true);
  expect(bodies(await heir.take(2))).toEqual(['a*', 'b*']);
});

test('messages stay with a cancelled consumer until it settles them', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  const consumer = await collect(channel, 'q');
  const [a, b] = await consumer.take(2);
  await channel.cancel(consumer.consumerTag);
  expect(await depth(channel, 'q')).toBe(0);
  channel.ack(a);
  channel.nack(b);
  expect(await contents(channel, 'q')).toEqual({ q: ['b*'] });
});

test('messages of a deleted queue can be settled, and never reach its successor', async ({ channel }) => {
  await stock(channel, 'q', 'abc');
  const [a, b] = await hold(channel, 'q');
  await channel.deleteQueue('q');
  await channel.assertQueue('q');
  channel.ack(a);
  channel.nack(b);
  await channel.recover();
  expect(await depth(channel, 'q')).toBe(0);
});

test('recover redelivers to the consumer under new tags', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  const consumer = await collect(channel, 'q');
  await consumer.take(2);
  await channel.recover();
  const again = await consumer.take(2);
  expect(bodies(again)).toEqual(['a*', 'b*']);
  expect(again.map((message) => message.fields.deliveryTag)).toEqual([3, 4]);
});

test.for([
  ['closes its channel', (_, worker) => worker.close()],
  ['closes its connection', (connection) => connection.close()],
  ['is refused something', (_, worker) => worker.checkQueue('absent').catch(ignore)],
  ['loses its socket', (connection) => connection.connection.stream.destroy(new Error('cut'))],
])('the next consumer gets what a consumer held when it %s', async ([, leave], { connect, channel }) => {
  await stock(channel, 'q', 'abc');
  const connection = await connect();
  const worker = (await connection.createChannel()).on('error', ignore);
  const [, b] = await (await collect(worker, 'q')).take(3);
  worker.ack(b);
  await roundTrip(worker);
  const heir = await collect(channel, 'q');
  await leave(connection, worker);
  expect(bodies(await heir.take(2))).toEqual(['a*', 'c*']);
  await fill(channel, 'q', 'd');
  expect(bodies(await heir.rest())).toEqual(['d']);
});
