import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { since } from '../release.js';
import { contents, failed } from './helpers.js';

const KEYS = Array.from({ length: 200 }, (_, index) => String(1000 + index));

const hashExchange = (channel, args) => channel.assertExchange('x', 'x-consistent-hash', { arguments: args });

async function bind(channel, weights) {
  for (const [queue, weight] of Object.entries(weights)) {
    await channel.assertQueue(queue);
    await channel.bindQueue(queue, 'x', String(weight));
  }
}

/** Publishes every key as `[routingKey, options]`, and gives the keys that each queue received. */
async function spread(channel, queues, address = (key) => [key]) {
  for (const key of KEYS) {
    const [routingKey, options] = address(key);
    channel.publish('x', routingKey, Buffer.from(key), options);
  }
  await channel.waitForConfirms();
  const shares = [];
  for (const queue of queues) shares.push(await contents(channel, queue));
  return shares;
}

const sizes = (shares) => shares.map((share) => share.length);

describe('a consistent-hash exchange', () => {
  test('sends each key to one queue, always the same, and spreads the keys', async ({ channel }) => {
    await hashExchange(channel);
    await bind(channel, { a: 1, b: 1, c: 1 });
    const shares = await spread(channel, 'abc');
    expect(shares.flat().sort()).toEqual(KEYS);
    expect(Math.min(...sizes(shares))).toBeGreaterThan(40);
    expect(await spread(channel, 'abc', (key) => [key, { CC: 'ignored' }])).toEqual(shares);
  });

  test('weighs a queue by the key of its first binding', async ({ channel }) => {
    await hashExchange(channel);
    await bind(channel, { a: 1, b: 4 });
    const shares = await spread(channel, 'ab');
    expect(shares[0].length).toBeGreaterThan(20);
    expect(shares[0].length).toBeLessThan(65);
    await bind(channel, { a: 100 });
    expect(await spread(channel, 'ab')).toEqual(shares);
  });

  test('moves keys only to a queue that joins, and back when it leaves', async ({ channel }) => {
    await hashExchange(channel);
    await bind(channel, { a: 1, b: 1 });
    const before = await spread(channel, 'ab');
    await bind(channel, { c: 1 });
    const [a, b, c] = await spread(channel, 'abc');
    expect(c).not.toEqual([]);
    expect([a, b]).toEqual(before.map((share) => share.filter((key) => !c.includes(key))));
    await channel.unbindQueue('c', 'x', '1');
    expect(await spread(channel, 'ab')).toEqual(before);
    await channel.deleteQueue('a');
    expect(await spread(channel, 'b')).toEqual([KEYS]);
  });

  test('takes a queue out when any one of its bindings goes', async ({ channel }) => {
    await hashExchange(channel);
    await bind(channel, { a: 1, b: 1 });
    await bind(channel, { a: 2 });
    await channel.unbindQueue('a', 'x', '2');
    expect(sizes(await spread(channel, 'ab'))).toEqual([0, KEYS.length]);
  });

  test('routes nowhere without bindings, and on through a bound exchange', async ({ channel }) => {
    await channel.assertQueue('q');
    await channel.bindQueue('q', 'amq.fanout', '');
    await hashExchange(channel);
    expect(await spread(channel, 'q')).toEqual([[]]);
    await channel.bindExchange('amq.fanout', 'x', '1');
    expect(await spread(channel, 'q')).toEqual([KEYS]);
  });

  test.for([
    ['a header', { 'hash-header': 'user' }, (key) => ({ headers: { user: key } })],
    ['the message id', { 'hash-property': 'message_id' }, (key) => ({ messageId: key })],
    ['the correlation id', { 'hash-property': 'correlation_id' }, (key) => ({ correlationId: key })],
    ['the timestamp', { 'hash-property': 'timestamp' }, (key) => ({ timestamp: Number(key) })],
  ])('can hash %s instead, and keeps messages without it together', async ([, args, carrying], { channel }) => {
    await hashExchange(channel, args);
    await bind(channel, { a: 1, b: 1 });
    const shares = await spread(channel, 'ab', (key) => ['same', carrying(key)]);
    expect(Math.min(...sizes(shares))).toBeGreaterThan(65);
    expect(await spread(channel, 'ab', (key) => [key, carrying(key)])).toEqual(shares);
    expect(sizes(await spread(channel, 'ab')).sort()).toEqual([0, KEYS.length]);
  });

  test('takes only a positive integer as a binding key', async ({ channel, attempt }) => {
    await hashExchange(channel);
    await channel.assertQueue('q');
    const binding = (key) => attempt((other) => other.bindQueue('q', 'x', key));
    for (const key of ['a', '1.5', ' 1']) {
      expect(await binding(key)).toBe(failed('queue.bind', `The binding key must be an integer: <<"${key}">>`));
    }
    expect(await binding('')).toBe(failed('queue.bind', 'The binding key must be an integer: <<>>'));
    for (const key of ['0', '-1']) {
      expect(await binding(key)).toBe(failed('queue.bind', 'The binding key must be greater than 0'));
    }
    expect(await binding('+02')).toBe('accepted');
    expect(await binding('10001')).toBe(
      since('4.2.6') ? failed('queue.bind', 'The binding key must not exceed 10000') : 'accepted',
    );
  });

  test('checks what it is to hash, but not on a redeclare', async ({ attempt }) => {
    const declaring = (args) => attempt((channel) => hashExchange(channel, args));
    expect(await declaring({ 'hash-property': 'app_id' })).toBe(
      failed('exchange.declare', 'Unsupported property: app_id'),
    );
    expect(await declaring({ 'hash-header': 'h', 'hash-property': 'message_id' })).toBe(
      failed('exchange.declare', 'hash-header and hash-property are mutually exclusive'),
    );
    expect(await declaring({ 'hash-header': 'h' })).toBe('accepted');
    expect(await declaring({ 'hash-property': 'app_id' })).toBe('accepted');
  });
});
