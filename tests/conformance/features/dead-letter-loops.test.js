import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, fill, settle } from '../helpers.js';
import {
  contents,
  deaths,
  declare,
  HOUR,
  header,
  next,
  rejectNext,
  TO_DLX,
  WORK_QUEUES,
  watchDeadLetters,
} from './helpers.js';

const toQueue = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });

/** A queue with this limit dead-letters whatever it is given, at once. */
const NO_ROOM = { 'x-max-length': 0 };

describe.each(WORK_QUEUES)('dead-lettering in a circle of %s queues', (type) => {
  test('counts each round of a retry loop', async ({ channel, target }) => {
    await declare(channel, 'work', type, toQueue('wait'));
    await declare(channel, 'wait', type, { ...toQueue('work'), 'x-message-ttl': 20 });
    const worker = await collect(channel, 'work');
    await fill(channel, 'work', ['a']);
    let [message] = await worker.take(1);
    for (const round of [1, 2, 3]) {
      channel.reject(message, false);
      await settle(channel, 'work', 'wait');
      await target.pass(30);
      [message] = await worker.take(1);
      expect(deaths(message)).toEqual([`wait expired ${round}`, `work rejected ${round}`]);
    }
    expect(message.properties.headers).toMatchObject({
      'x-first-death-queue': 'work',
      'x-first-death-reason': 'rejected',
      'x-last-death-queue': 'wait',
      'x-last-death-reason': 'expired',
    });
  });

  test('changes only the count of an entry that repeats', async ({ channel, target }) => {
    await declare(channel, 'q', type, { 'x-dead-letter-exchange': 'amq.fanout', 'x-dead-letter-routing-key': 'again' });
    await channel.bindQueue('q', 'amq.fanout', '');
    await fill(channel, 'q', ['a'], { expiration: HOUR });
    await rejectNext(channel, 'q');
    const once = await next(channel, 'q');
    await target.pass(1000);
    channel.reject(once, false);
    const twice = await next(channel, 'q');
    expect(header('x-death')(twice)).toEqual([{ ...header('x-death')(once)[0], count: 2 }]);
    expect(twice.properties.headers).toMatchObject({
      'x-first-death-exchange': '',
      'x-last-death-exchange': 'amq.fanout',
    });
  });

  test('keeps an entry for each reason in the same queue', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-max-length': 1 });
    await channel.bindQueue('q', 'dlx', '');
    await fill(channel, 'q', ['a']);
    await rejectNext(channel, 'q');
    await dead.take(1);
    await fill(channel, 'q', ['b']);
    expect((await dead.take(1)).map(deaths)).toEqual([['q maxlen 1', 'q rejected 1']]);
    expect(await contents(channel, 'q')).toEqual(['b']);
  });

  test('stops where no rejection took part, for that queue only', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'first', type, { ...NO_ROOM, ...toQueue('second') });
    await declare(channel, 'second', type, { ...NO_ROOM, ...TO_DLX });
    await channel.bindQueue('first', 'dlx', '');
    for (const body of ['a', 'b', 'c']) {
      await fill(channel, 'first', [body]);
      expect((await dead.take(1)).map(deaths)).toEqual([['second maxlen 1', 'first maxlen 1']]);
    }
    expect(await dead.rest()).toEqual([]);
  });
});

test('a message that expires back into its own queue is dropped', async ({ channel, target }) => {
  const dead = await watchDeadLetters(channel);
  await channel.assertQueue('q', { arguments: TO_DLX });
  await channel.bindQueue('q', 'dlx', '');
  await fill(channel, 'q', ['a'], { expiration: 10 });
  await target.pass(20);
  await dead.take(1);
  expect(await contents(channel, 'q')).toEqual([]);
});

test('a delivery limit is no rejection, so its cycle is dropped', async ({ channel }) => {
  const dead = await watchDeadLetters(channel);
  await declare(channel, 'q', 'quorum', { ...TO_DLX, 'x-delivery-limit': 0 });
  await channel.bindQueue('q', 'dlx', '');
  await fill(channel, 'q', ['a']);
  channel.reject(await channel.get('q'));
  await dead.take(1);
  await fill(channel, 'q', ['marker']);
  expect(await contents(channel, 'q')).toEqual(['marker']);
});

test('a published x-death is no evidence of a cycle', async ({ channel }) => {
  await channel.assertQueue('end');
  await declare(channel, 'q', 'classic', { ...NO_ROOM, ...toQueue('end') });
  await fill(channel, 'q', ['a'], { headers: { 'x-death': [{ count: 1, reason: 'expired', queue: 'end' }] } });
  expect(deaths(await next(channel, 'end'))).toEqual(['q maxlen 1']);
});

test('a rejected message comes round only after its place has gone to the next', async ({ channel }) => {
  await declare(channel, 'q', 'classic', { 'x-dead-letter-exchange': '', 'x-max-priority': 5 });
  await fill(channel, 'q', ['urgent'], { priority: 5 });
  await fill(channel, 'q', ['ordinary']);
  await channel.prefetch(1);
  const consumer = await collect(channel, 'q');
  channel.reject((await consumer.take(1))[0], false);
  expect(bodies(await consumer.take(1))).toEqual(['ordinary']);
});

test('a message that is both expired and over the limit dies of the limit', async ({ channel }) => {
  const toDead = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };
  await declare(channel, 'dead', 'classic');
  await declare(channel, 'q', 'classic', { ...toDead, 'x-message-ttl': 0, 'x-max-length': 0 });
  const dead = await collect(channel, 'dead');
  await fill(channel, 'q', ['a']);
  expect((await dead.take(1))[0].properties.headers['x-first-death-reason']).toBe('maxlen');
});
