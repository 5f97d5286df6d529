import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, depth, drain, fill, roundTrip } from '../helpers.js';
import {
  contents,
  deaths,
  declare,
  failed,
  HOUR,
  reachesDepth,
  TO_DLX,
  WORK_QUEUES,
  watchDeadLetters,
} from './helpers.js';

describe.each(WORK_QUEUES)('message TTL on a %s queue', (type) => {
  test('removes messages in order, with nobody polling', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-message-ttl': 600 });
    await fill(channel, 'q', ['a', 'b']);
    await target.pass(50);
    expect(await depth(channel, 'q')).toBe(2);
    await target.pass(600);
    expect(bodies(await dead.take(2))).toEqual(['a', 'b']);
    expect(await depth(channel, 'q')).toBe(0);
  });

  test("is the lower of the queue's and the message's", async ({ channel, target }) => {
    await declare(channel, 'short', type, { 'x-message-ttl': 50 });
    await declare(channel, 'long', type, { 'x-message-ttl': HOUR });
    await fill(channel, 'short', ['a'], { expiration: HOUR });
    await fill(channel, 'long', ['b'], { expiration: 50 });
    await fill(channel, 'long', ['c']);
    await target.pass(150);
    expect(await contents(channel, 'short')).toEqual([]);
    expect(await contents(channel, 'long')).toEqual(['c']);
  });

  test('is looked at only at the head, so expired messages behind it still count', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, TO_DLX);
    await fill(channel, 'q', ['head']);
    await fill(channel, 'q', ['stale'], { expiration: 20 });
    await fill(channel, 'q', ['tail']);
    await target.pass(100);
    expect(await depth(channel, 'q')).toBe(3);
    expect(await dead.rest()).toEqual([]);
    expect(await contents(channel, 'q')).toEqual(['head', 'tail']);
    expect(bodies(await dead.take(1))).toEqual(['stale']);
  });

  test('spares an unacknowledged message, but is not restarted by its requeue', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-message-ttl': 300 });
    const consumer = await collect(channel, 'q');
    await fill(channel, 'q', ['a']);
    const [held] = await consumer.take(1);
    await target.pass(400);
    expect(await dead.rest()).toEqual([]);
    channel.nack(held);
    expect((await dead.take(1)).map(deaths)).toEqual([['q expired 1']]);
    expect(await consumer.rest()).toEqual([]);
  });

  test('of zero lets through only what a consumer can take at once', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-message-ttl': 0 });
    await channel.prefetch(1);
    const consumer = await collect(channel, 'q');
    await fill(channel, 'q', ['taken', 'late']);
    await target.pass(20);
    expect(bodies(await consumer.take(1))).toEqual(['taken']);
    expect(bodies(await dead.take(1))).toEqual(['late']);
  });

  test('of zero on a message still confirms it', async ({ channel, target }) => {
    await declare(channel, 'q', type);
    await fill(channel, 'q', ['a'], { expiration: 0 });
    await target.pass(20);
    expect(await contents(channel, 'q')).toEqual([]);
  });
});

describe('message TTL', () => {
  test('runs separately in each queue that a message reaches', async ({ channel, target }) => {
    await channel.assertQueue('short', { messageTtl: 20 });
    await channel.assertQueue('plain');
    await fill(channel, 'short', ['a'], { CC: 'plain' });
    await target.pass(100);
    expect(await contents(channel, 'short')).toEqual([]);
    expect(await contents(channel, 'plain')).toEqual(['a']);
  });

  test("leaves expired messages out of a get's count", async ({ channel, target }) => {
    await channel.assertQueue('q');
    await fill(channel, 'q', ['head']);
    await fill(channel, 'q', ['stale', 'stale'], { expiration: 20 });
    await fill(channel, 'q', ['tail']);
    await target.pass(100);
    expect((await channel.get('q')).fields.messageCount).toBe(1);
  });

  test('comes due for a message requeued in time', async ({ channel, target }) => {
    await channel.assertQueue('q', { messageTtl: 400 });
    await fill(channel, 'q', ['a']);
    channel.nack(await channel.get('q'));
    await roundTrip(channel);
    expect(await depth(channel, 'q')).toBe(1);
    await target.pass(450);
    await reachesDepth(channel, 'q', 0);
  });
});

describe('the expiration property', () => {
  test('is delivered in its plain form, and never comes from the queue', async ({ channel }) => {
    await channel.assertQueue('q', { messageTtl: HOUR });
    for (const expiration of ['60000', '+60000', '060000', undefined]) await fill(channel, 'q', ['a'], { expiration });
    const delivered = (await drain(channel, 'q')).map(({ properties }) => properties.expiration);
    expect(delivered).toEqual(['60000', '60000', '60000', undefined]);
  });

  test('must be a whole number of at most ten years, even if the message goes nowhere', async ({ attempt }) => {
    const reasons = [
      ['', 'no_integer'],
      ['soon', 'no_integer'],
      [' 1', 'no_integer'],
      ['1 ', '{leftover_string," "}'],
      ['1.5', '{leftover_string,".5"}'],
      ['1e3', '{leftover_string,"e3"}'],
      ['-1', '{value_negative,-1}'],
      ['315360000001', '{value_too_large,315360000001}'],
    ];
    for (const [expiration, reason] of reasons) {
      expect(await attempt((channel) => fill(channel, 'nowhere', ['a'], { expiration }))).toBe(
        failed('basic.publish', `invalid expiration '${expiration}': ${reason}`),
      );
    }
  });
});
