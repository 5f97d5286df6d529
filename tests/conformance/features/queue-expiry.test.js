import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { collect, fill, ignore } from '../helpers.js';
import { declare, passUntil, TO_DLX, watchDeadLetters } from './helpers.js';

const test = base.extend({
  /** Asks with a mandatory publish, because a passive declare would renew the queue. */
  exists: async ({ channel }, use) =>
    use(async (queue) => {
      let returned = false;
      channel.removeAllListeners('return').on('return', () => {
        returned = true;
      });
      // A queue that goes while the message is on its way nacks it.
      await fill(channel, queue, ['probe'], { mandatory: true }).catch(ignore);
      return !returned;
    }),
});

describe('a classic queue with x-expires', () => {
  test('goes with its bindings, and dead-letters nothing', async ({ channel, target, exists }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertExchange('x', 'fanout');
    await declare(channel, 'q', 'classic', { ...TO_DLX, 'x-expires': 500 });
    await channel.bindQueue('q', 'x', '');
    expect(await exists('q')).toBe(true);
    await passUntil(target, 3000, async () => !(await exists('q')));
    expect(await dead.rest()).toEqual([]);
    await channel.deleteExchange('x', { ifUnused: true });
  });

  test('is renewed by a declare or a get, and by nothing else', async ({ channel, target, exists }) => {
    const options = { expires: 1500 };
    const uses = {
      declare: (queue) => channel.assertQueue(queue, options),
      check: (queue) => channel.checkQueue(queue),
      get: (queue) => channel.get(queue),
      publish: (queue) => fill(channel, queue, ['a']),
      bind: (queue) => channel.bindQueue(queue, 'amq.direct', ''),
      purge: (queue) => channel.purgeQueue(queue),
    };
    for (const queue of Object.keys(uses)) await channel.assertQueue(queue, options);
    await target.pass(900);
    for (const [queue, use] of Object.entries(uses)) await use(queue);
    await target.pass(850);
    const survivors = [];
    for (const queue of Object.keys(uses)) if (await exists(queue)) survivors.push(queue);
    expect(survivors).toEqual(['declare', 'check', 'get']);
  });

  test('lasts while it has a consumer, and a full term after', async ({ channel, target, exists }) => {
    await channel.assertQueue('q', { expires: 500 });
    const { consumerTag } = await collect(channel, 'q');
    await target.pass(700);
    await channel.cancel(consumerTag);
    await target.pass(50);
    expect(await exists('q')).toBe(true);
    await passUntil(target, 3000, async () => !(await exists('q')));
  });

  test('is not kept by an unacknowledged get', async ({ channel, target, exists }) => {
    await channel.assertQueue('q', { expires: 400 });
    await fill(channel, 'q', ['a']);
    expect(await channel.get('q')).toBeTruthy();
    await passUntil(target, 3000, async () => !(await exists('q')));
  });
});

describe('a quorum queue with x-expires', () => {
  test('is kept by a consumer, a get or a held message, but not by a declare', async ({ channel, target, attempt }) => {
    const check = (queue) => attempt((other) => other.checkQueue(queue));
    const kept = ['consumed', 'held', 'polled'];
    for (const queue of [...kept, 'checked']) await declare(channel, queue, 'quorum', { 'x-expires': 2000 });
    await collect(channel, 'consumed');
    await fill(channel, 'held', ['a']);
    await channel.get('held');
    await passUntil(target, 15_000, async () => {
      await channel.get('polled', { noAck: true });
      return (await check('checked')).startsWith('channel 404');
    });
    for (const queue of kept) expect(await check(queue), queue).toBe('accepted');
  });
});
