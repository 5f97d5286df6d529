import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, depth, fill, settle } from '../helpers.js';
import { since } from '../release.js';
import { contents, deaths, declare, next, offer, TO_DLX, watchDeadLetters } from './helpers.js';

const retry = (type, min, max) => ({ 'delayed-retry-type': type, 'delayed-retry-min': min, 'delayed-retry-max': max });
const asArguments = (keys) => Object.fromEntries(Object.entries(keys).map(([key, value]) => [`x-${key}`, value]));
const quorum = (channel, keys, more) => declare(channel, 'q', 'quorum', { ...asArguments(keys), ...more });

const STEP = 100;

/** Gives the head of `q` back by `verb`, and tells how long it is away, to the next hundred milliseconds. */
async function absence({ channel, target }, verb) {
  channel[verb](await next(channel, 'q'));
  await settle(channel, 'q');
  let waited = 0;
  for (; (await depth(channel, 'q')) === 0; waited += STEP) await target.pass(STEP);
  return waited;
}

async function absences(context, verbs) {
  await fill(context.channel, 'q', ['a']);
  const found = [];
  for (const verb of verbs) found.push(await absence(context, verb));
  await context.channel.purgeQueue('q');
  return found;
}

test.runIf(!since('4.3'))('the arguments of delayed retry mean nothing before 4.3', async ({ channel }) => {
  await quorum(channel, retry('all', 60_000));
  await fill(channel, 'q', ['a']);
  channel.reject(await channel.get('q'));
  expect(bodies([await next(channel, 'q')])).toEqual(['a*']);
});

describe.runIf(since('4.3'))('delayed retry', () => {
  test('grows with each failure, up to the most', async ({ channel, target }) => {
    await quorum(channel, retry('all', 300, 1000));
    expect(await absences({ channel, target }, Array(5).fill('reject'))).toEqual([300, 600, 900, 1000, 1000]);
    const mixed = ['nack', 'nack', 'reject', 'reject', 'nack'];
    expect(await absences({ channel, target }, mixed)).toEqual([300, 300, 300, 600, 600]);
  });

  test.for([
    [retry('failed', 300), [0, 300, 300]],
    [retry('returned', 300), [300, 0, 0]],
    [retry('all', 300, 200), [200, 200, 200]],
    [retry('all', 300, 0), [300, 300, 300]],
    [retry('disabled', 300), [0, 0, 0]],
    [retry('other', 300), [0, 0, 0]],
    [retry('all', undefined, 300), [0, 0, 0]],
    [retry('all', 0), [0, 0, 0]],
  ])('with %j holds a nack and two rejects for %j', async ([keys, expected], { channel, target }) => {
    await quorum(channel, keys);
    expect(await absences({ channel, target }, ['nack', 'reject', 'reject'])).toEqual(expected);
  });

  test("takes a policy's type, and the lower of each delay", async ({ channel, target }) => {
    await target.setPolicy('p', { pattern: 'q', definition: retry('failed', 200, 900) });
    await quorum(channel, retry('returned', 300, 300));
    expect(await absences({ channel, target }, ['nack', 'reject', 'reject'])).toEqual([0, 200, 300]);
  });

  test("takes an operator policy's type, and the narrower of the two ranges", async ({ channel, target }) => {
    await target.setPolicy('p', { pattern: 'q', definition: retry('returned', 200, 500) });
    await target.setPolicy('o', { pattern: 'q', definition: retry('failed', 300, 900), operator: true });
    await quorum(channel, {});
    expect(await absences({ channel, target }, ['nack', 'reject', 'reject'])).toEqual([0, 300, 500]);
  });

  test('lets the next message go ahead, and then comes before all that are fresh', async ({ channel, target }) => {
    await quorum(channel, retry('all', 300));
    await fill(channel, 'q', [...'abc']);
    await channel.prefetch(1);
    const consumer = await collect(channel, 'q');
    channel.nack(...(await consumer.take(1)));
    const [b] = await consumer.take(1);
    expect([bodies([b]), await depth(channel, 'q')]).toEqual([['b'], 1]);
    await target.pass(400);
    channel.ack(b);
    expect(bodies(await consumer.take(1))).toEqual(['a*']);
  });

  test('counts a closed channel as a failure, and delivers when the wait is over', async ({
    channel,
    connection,
    target,
  }) => {
    await quorum(channel, retry('failed', 300));
    await fill(channel, 'q', ['a']);
    const other = await connection.createChannel();
    await other.get('q');
    const consumer = await collect(channel, 'q');
    await other.close();
    expect(await consumer.rest()).toEqual([]);
    await target.pass(400);
    expect(bodies(await consumer.take(1))).toEqual(['a*']);
  });

  test('does not hold up a dead letter', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await quorum(channel, retry('all', 60_000), { ...TO_DLX, 'x-delivery-limit': 0 });
    await fill(channel, 'q', ['a']);
    channel.reject(await channel.get('q'));
    expect((await dead.take(1)).map(deaths)).toEqual([['q delivery_limit 1']]);
  });

  describe('keeps a waiting message', () => {
    async function holdBack(channel, args, options) {
      await quorum(channel, retry('all', 300), args);
      await fill(channel, 'q', ['a'], options);
      channel.nack(await channel.get('q'));
      await settle(channel, 'q');
    }

    test('within reach of a purge', async ({ channel, target }) => {
      await holdBack(channel);
      expect(await channel.purgeQueue('q')).toEqual({ messageCount: 1 });
      await target.pass(400);
      expect(await contents(channel, 'q')).toEqual([]);
    });

    test('against a length limit, while drop-head takes the ready ones', async ({ channel, target }) => {
      await holdBack(channel, { 'x-max-length': 2 });
      await fill(channel, 'q', ['b', 'c']);
      await target.pass(400);
      expect(await contents(channel, 'q')).toEqual(['a*', 'c']);
    });

    test('against a byte limit under reject-publish', async ({ channel }) => {
      await holdBack(channel, { 'x-max-length-bytes': 1, 'x-overflow': 'reject-publish' });
      expect(await offer(channel, 'q', ['b', 'c'])).toEqual(['b']);
    });

    test('past its expiry, until the wait is over', async ({ channel, target }) => {
      const dead = await watchDeadLetters(channel);
      await holdBack(channel, TO_DLX, { expiration: 100 });
      await target.pass(200);
      expect(await dead.rest()).toEqual([]);
      await target.pass(200);
      expect((await dead.take(1)).map(deaths)).toEqual([['q expired 1']]);
    });
  });
});
