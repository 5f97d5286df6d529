// The exchanges that came into RabbitMQ's core after 3.13, each of which sends a message down one of its bindings.
import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { contents, publish } from '../helpers.js';
import { since } from '../release.js';
import { declare, failed } from './helpers.js';

async function bind(channel, type, queues) {
  await channel.assertExchange('x', type);
  for (const queue of queues) {
    await channel.assertQueue(queue);
    await channel.bindQueue(queue, 'x', '');
  }
}

test.for([
  ['x-local-random', '4.0'],
  ['x-modulus-hash', '4.3'],
])('%s is built in since %s', async ([type, version], { attempt }) => {
  expect(await attempt((channel) => channel.assertExchange('x', type))).toBe(
    since(version) ? 'accepted' : failed('exchange.declare', `unknown exchange type '${type}'`),
  );
});

describe.runIf(since('4.0'))('a local random exchange', () => {
  test('sends each message to one queue, and spreads them', async ({ channel }) => {
    await bind(channel, 'x-local-random', 'ab');
    for (let count = 0; count < 200; count++) channel.publish('x', 'any', Buffer.alloc(0));
    await channel.waitForConfirms();
    const { a, b } = await contents(channel, 'a', 'b');
    expect(a.length + b.length).toBe(200);
    expect(Math.min(a.length, b.length)).toBeGreaterThan(55);
  });

  test('is bound only to classic queues, with no key', async ({ channel, outcomes }) => {
    await bind(channel, 'x-local-random', 'a');
    await declare(channel, 'q', 'quorum');
    await outcomes([
      [(c) => c.bindQueue('a', 'x', 'k'), failed('queue.bind', "Non empty binding 'k' key not permitted")],
      [
        (c) => c.bindQueue('q', 'x', ''),
        failed('queue.bind', 'Queue type rabbit_quorum_queue not valid for this exchange type'),
      ],
      [(c) => c.bindExchange('amq.fanout', 'x', ''), failed('exchange.bind', 'Destination not found')],
    ]);
  });
});

describe.runIf(since('4.3'))('a modulus hash exchange', () => {
  /** From Erlang: `erlang:phash2([Key], 1 bsl 27) rem 3`. */
  const SHARES = {
    a: ['', 'a', 'user.2', 'twelve.bytes'],
    b: ['c', 'user.1', 'a.key.of.more.than.twenty-four.bytes'],
    c: ['eleven.byte'],
  };

  test("takes Erlang's hash of the key, modulo its destinations in the order of their names", async ({ channel }) => {
    await bind(channel, 'x-modulus-hash', 'cab');
    for (const key of Object.values(SHARES).flat()) await publish(channel, 'x', key, key);
    expect(await contents(channel, 'a', 'b', 'c')).toEqual(SHARES);
  });

  test('gives a queue a share for each of its bindings', async ({ channel }) => {
    await bind(channel, 'x-modulus-hash', 'ac');
    await channel.bindQueue('a', 'x', 'again');
    for (const key of Object.values(SHARES).flat()) await publish(channel, 'x', key, key);
    expect(await contents(channel, 'a', 'c')).toEqual({ a: [...SHARES.a, ...SHARES.b], c: SHARES.c });
  });
});
