import { expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { bodies, collect, depth, fill, stock } from '../helpers.js';

// 4.3 has a limit for the whole channel only where it is permitted.
const test = base.extend({ permitDeprecated: { global_qos: true } });

const received = async (consumer) => bodies(await consumer.rest()).join(' ');

test('an ack, a reject or a nack each free one place', async ({ channel }) => {
  await stock(channel, 'q', 'abcdefgh');
  await channel.prefetch(2);
  const consumer = await collect(channel, 'q');
  const [a, b] = await consumer.take(2);
  expect(await received(consumer)).toBe('');
  channel.ack(b);
  expect(await received(consumer)).toBe('c');
  channel.reject(a, false);
  expect(await received(consumer)).toBe('d');
  channel.nackAll(true);
  expect(await received(consumer)).toBe('c* d*');
  channel.ackAll();
  expect(await received(consumer)).toBe('e f');
});

test('each consumer keeps the limit that was set when it started', async ({ channel }) => {
  await stock(channel, 'q', 'abcdefg');
  await channel.prefetch(1);
  const first = await collect(channel, 'q');
  await channel.prefetch(2);
  const second = await collect(channel, 'q');
  await channel.prefetch(0);
  expect([await received(first), await received(second)]).toEqual(['a', 'b c']);
  expect(await received(await collect(channel, 'q'))).toBe('d e f g');
});

test('a consumer limit holds back neither get nor a consumer without acks', async ({ channel }) => {
  await stock(channel, 'q', 'abcde');
  await channel.prefetch(1);
  expect(bodies([await channel.get('q'), await channel.get('q')])).toEqual(['a', 'b']);
  expect(await received(await collect(channel, 'q', { noAck: true }))).toBe('c d e');
});

test('a channel limit ignores get, but while it is reached even a consumer without acks waits', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  await stock(channel, 'other', 'cde');
  await channel.prefetch(1, true);
  await channel.get('q');
  const [b] = await (await collect(channel, 'q')).take(1);
  expect(bodies([await channel.get('other')])).toEqual(['c']);
  const consumer = await collect(channel, 'other', { noAck: true });
  expect(await received(consumer)).toBe('');
  channel.ack(b);
  expect(bodies(await consumer.take(2))).toEqual(['d', 'e']);
});

test('a channel limit is shared between queues, and can be changed at any time', async ({ channel }) => {
  await stock(channel, 'first', 'a');
  await stock(channel, 'second', 'bcdefg');
  await channel.prefetch(2, true);
  const [a] = await (await collect(channel, 'first')).take(1);
  const consumer = await collect(channel, 'second');
  expect(await received(consumer)).toBe('b');
  channel.ack(a);
  expect(bodies(await consumer.take(1))).toEqual(['c']);
  await channel.prefetch(3, true);
  expect(bodies(await consumer.take(1))).toEqual(['d']);
  expect(await depth(channel, 'second')).toBe(3);
  await channel.prefetch(0, true);
  expect(bodies(await consumer.take(3))).toEqual(['e', 'f', 'g']);
});

test('a new channel limit counts what is already unacknowledged', async ({ channel }) => {
  await stock(channel, 'q', 'ab');
  const consumer = await collect(channel, 'q');
  await consumer.take(2);
  await channel.prefetch(3, true);
  await fill(channel, 'q', 'cde');
  expect(await received(consumer)).toBe('c');
});

test('a new channel limit counts unacknowledged gets too', async ({ channel }) => {
  await stock(channel, 'q', 'a');
  await channel.get('q');
  const consumer = await collect(channel, 'q');
  await channel.prefetch(2, true);
  await fill(channel, 'q', 'bc');
  expect(await received(consumer)).toBe('b');
});

test('both limits apply if the channel limit is set last', async ({ channel }) => {
  await stock(channel, 'q', 'abcdef');
  await channel.prefetch(2);
  await channel.prefetch(3, true);
  expect(await received(await collect(channel, 'q'))).toBe('a b');
  expect(await received(await collect(channel, 'q'))).toBe('c');
});

test('setting a consumer limit lifts the channel limit', async ({ channel }) => {
  await stock(channel, 'q', 'abcdef');
  await channel.prefetch(3, true);
  await channel.prefetch(2);
  expect(await received(await collect(channel, 'q'))).toBe('a b');
  expect(await received(await collect(channel, 'q'))).toBe('c d');
});
