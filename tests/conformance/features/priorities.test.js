import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, depth, drain, fill } from '../helpers.js';
import { byRelease, RELEASE, since } from '../release.js';
import { contents, declare, fillByPriority, offer, TO_DLX, watchDeadLetters } from './helpers.js';

describe('a classic priority queue', () => {
  test('orders by priority up to its maximum, then by arrival', async ({ channel }) => {
    const orders = [
      [undefined, ['a0', 'b', 'c1', 'd9', 'e5', 'f255', 'g0']],
      [0, ['c1', 'd9', 'e5', 'f255', 'a0', 'b', 'g0']],
      [5, ['d9', 'e5', 'f255', 'c1', 'a0', 'b', 'g0']],
      [255, ['f255', 'd9', 'e5', 'c1', 'a0', 'b', 'g0']],
    ];
    for (const [maxPriority, order] of orders) {
      const { queue } = await channel.assertQueue('', { exclusive: true, maxPriority });
      await fillByPriority(channel, queue, order.toSorted());
      expect(await contents(channel, queue), `maximum ${maxPriority}`).toEqual(order);
    }
  });

  test('delivers the priority property as published', async ({ channel }) => {
    await channel.assertQueue('q', { maxPriority: 2 });
    await fillByPriority(channel, 'q', ['a', 'b9']);
    expect((await drain(channel, 'q')).map(({ properties }) => properties.priority)).toEqual([9, undefined]);
  });

  test('reorders only what is waiting', async ({ channel }) => {
    await channel.assertQueue('q', { maxPriority: 5 });
    await channel.prefetch(2);
    const consumer = await collect(channel, 'q');
    await fillByPriority(channel, 'q', ['a1', 'b2', 'c3', 'd4']);
    expect(bodies(await consumer.take(2))).toEqual(['a1', 'b2']);
    channel.ackAll();
    expect(bodies(await consumer.take(2))).toEqual(['d4', 'c3']);
  });

  test('requeues a message to its old place in its own level', async ({ channel }) => {
    await channel.assertQueue('q', { maxPriority: 5 });
    await fillByPriority(channel, 'q', ['a1', 'b1']);
    const held = await drain(channel, 'q', { noAck: false });
    await fillByPriority(channel, 'q', ['c1', 'd2']);
    for (const message of held.reverse()) channel.nack(message);
    expect(await contents(channel, 'q')).toEqual(['d2', 'a1*', 'b1*', 'c1']);
  });

  test('counts and purges all levels together', async ({ channel }) => {
    await channel.assertQueue('q', { maxPriority: 5 });
    await fillByPriority(channel, 'q', ['a1', 'b2', 'c3']);
    expect((await channel.get('q')).fields.messageCount).toBe(2);
    expect(await channel.purgeQueue('q')).toEqual({ messageCount: 2 });
  });

  test('overflows from the head, so the most urgent message goes first', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertQueue('q', { maxPriority: 5, maxLength: 2, arguments: TO_DLX });
    await fillByPriority(channel, 'q', ['a1', 'b3', 'c2', 'd5']);
    expect(bodies(await dead.take(2))).toEqual(['b3', 'd5']);
    expect(await contents(channel, 'q')).toEqual(['c2', 'a1']);
  });

  test('makes no room for an urgent message under reject-publish', async ({ channel }) => {
    await channel.assertQueue('q', { maxPriority: 5, maxLength: 1, overflow: 'reject-publish' });
    await fillByPriority(channel, 'q', ['a1']);
    expect(await offer(channel, 'q', ['b5'], { priority: 5 })).toEqual([]);
  });

  test('keeps an expired message while a live one outranks it', async ({ channel, target }) => {
    await channel.assertQueue('q', { maxPriority: 5 });
    await fillByPriority(channel, 'q', ['a5']);
    await fill(channel, 'q', ['stale'], { priority: 1, expiration: 20 });
    await target.pass(100);
    expect(await depth(channel, 'q')).toBe(2);
    expect(await contents(channel, 'q')).toEqual(['a5']);
  });
});

describe.runIf(RELEASE === '4.2')('the two priority levels of a quorum queue', () => {
  test('divide at 5, and give normal messages every third turn', async ({ channel }) => {
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', ['a', 'b4', 'c0', 'd5', 'e9', 'f5', 'g255', 'h6']);
    expect(await contents(channel, 'q')).toEqual(['d5', 'e9', 'a', 'f5', 'g255', 'b4', 'h6', 'c0']);
  });

  test('never let a normal message overtake an older high one', async ({ channel }) => {
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', ['a5', 'b5', 'c5', 'd0', 'e5', 'f5', 'g5']);
    expect(await contents(channel, 'q')).toEqual(['a5', 'b5', 'c5', 'e5', 'f5', 'd0', 'g5']);
  });

  test('count turns afresh after a purge', async ({ channel }) => {
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', ['a0', 'b0']);
    await channel.purgeQueue('q');
    await fillByPriority(channel, 'q', ['c0', 'd5']);
    expect(await contents(channel, 'q')).toEqual(['d5', 'c0']);
  });

  test('count turns even while one level is empty', async ({ channel }) => {
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', ['a0', 'b0']);
    await drain(channel, 'q');
    await fillByPriority(channel, 'q', ['c0', 'd5']);
    expect(await contents(channel, 'q')).toEqual(['c0', 'd5']);
  });
});

describe('a quorum queue', () => {
  test('ignores priorities in 3.13, has two levels in 4.2, and 32 in 4.3, where none is 4', async ({ channel }) => {
    const sent = ['a3', 'b', 'c4', 'd5', 'e31', 'f255', 'g0', 'h9'];
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', sent);
    expect(await contents(channel, 'q')).toEqual(
      byRelease({
        3.13: sent,
        4.2: ['d5', 'e31', 'a3', 'f255', 'h9', 'b', 'c4', 'g0'],
        4.3: ['e31', 'f255', 'h9', 'd5', 'b', 'c4', 'a3', 'g0'],
      }),
    );
  });

  test('serves a requeued message before any priority', async ({ channel }) => {
    await declare(channel, 'q', 'quorum', { 'x-delivery-limit': 20 });
    await fillByPriority(channel, 'q', ['a0']);
    const held = await channel.get('q');
    await fillByPriority(channel, 'q', ['b9']);
    channel.nack(held);
    expect(await contents(channel, 'q')).toEqual(['a0*', 'b9']);
  });

  test('overflows in delivery order', async ({ channel }) => {
    await declare(channel, 'q', 'quorum', { 'x-max-length': 2 });
    await fillByPriority(channel, 'q', ['a0', 'b9', 'c0']);
    expect(await contents(channel, 'q')).toEqual([since('4.0') ? 'a0' : 'b9', 'c0']);
  });

  test('expires the head of every priority, since 4.3', async ({ channel, target }) => {
    await declare(channel, 'q', 'quorum');
    await fillByPriority(channel, 'q', ['a9']);
    await fill(channel, 'q', ['stale'], { priority: 1, expiration: 20 });
    await target.pass(100);
    expect(await depth(channel, 'q')).toBe(since('4.3') ? 1 : 2);
  });
});
