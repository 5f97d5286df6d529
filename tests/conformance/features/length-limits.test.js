import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, depth, fill, settle } from '../helpers.js';
import {
  contents,
  deaths,
  declare,
  inDropOrder,
  next,
  offer,
  TO_DLX,
  WORK_QUEUES,
  watchDeadLetters,
} from './helpers.js';

const REJECT = { 'x-overflow': 'reject-publish' };

describe.each(WORK_QUEUES)('drop-head on a %s queue', (type) => {
  // With a delivery limit, a quorum queue of any release requeues to the front.
  const toFront = type === 'quorum' ? { 'x-delivery-limit': 20 } : {};

  test('is the default, confirms everything and dead-letters the oldest', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-max-length': 2 });
    expect(await offer(channel, 'q', [...'abcd'])).toEqual([...'abcd']);
    expect(await contents(channel, 'q')).toEqual(['c', 'd']);
    expect(bodies(await dead.take(2))).toEqual(['a', 'b']);
  });

  test('counts body bytes only, and obeys whichever limit is hit first', async ({ channel }) => {
    await declare(channel, 'q', type, { 'x-max-length': 3, 'x-max-length-bytes': 6 });
    await fill(channel, 'q', ['aa', 'bb', 'cccc'], { headers: { padding: 'x'.repeat(100) } });
    expect(await contents(channel, 'q')).toEqual(['bb', 'cccc']);
    await fill(channel, 'q', [...'abcd']);
    expect(await contents(channel, 'q')).toEqual([...'bcd']);
  });

  test('empties the queue for a message that is too big by itself', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, 'x-max-length-bytes': 4 });
    await fill(channel, 'q', ['a', 'b', 'too big']);
    expect(bodies(await dead.take(3))).toEqual(inDropOrder(type, ['a', 'b', 'too big']));
    expect(await depth(channel, 'q')).toBe(0);
  });

  test('with a limit of zero serves only a consumer that is ready', async ({ channel }) => {
    await declare(channel, 'q', type, { 'x-max-length': 0 });
    await fill(channel, 'q', ['early']);
    await channel.prefetch(1);
    const consumer = await collect(channel, 'q');
    await fill(channel, 'q', ['taken', 'late']);
    expect(bodies(await consumer.take(1))).toEqual(['taken']);
    expect(await depth(channel, 'q')).toBe(0);
  });

  test('with a byte limit of zero keeps empty messages', async ({ channel }) => {
    await declare(channel, 'q', type, { 'x-max-length-bytes': 0 });
    await fill(channel, 'q', ['a', '', '']);
    expect(await contents(channel, 'q')).toEqual(['', '']);
  });

  test('does not count unacknowledged messages, and drops one requeued over the limit', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, { ...TO_DLX, ...toFront, 'x-max-length': 2 });
    await fill(channel, 'q', ['a']);
    const held = await channel.get('q');
    await fill(channel, 'q', ['b', 'c']);
    expect(await depth(channel, 'q')).toBe(2);
    channel.nack(held);
    expect(bodies(await dead.take(1))).toEqual(['a']);
    expect(await contents(channel, 'q')).toEqual(['b', 'c']);
  });

  const redelivery = { classic: 'b', quorum: 'a*' }[type];
  test(`gives ${redelivery} to a consumer that requeues a into a full queue`, async ({ channel }) => {
    await declare(channel, 'q', type, { ...toFront, 'x-max-length': 1 });
    await channel.prefetch(1);
    const consumer = await collect(channel, 'q');
    await fill(channel, 'q', ['a', 'b']);
    channel.nack(...(await consumer.take(1)));
    expect(bodies(await consumer.take(1))).toEqual([redelivery]);
  });
});

describe('reject-publish on a classic queue', () => {
  test('nacks while full, and neither returns nor dead-letters', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    const returned = [];
    channel.on('return', (message) => returned.push(message));
    await declare(channel, 'q', 'classic', { ...REJECT, ...TO_DLX, 'x-max-length': 2 });
    expect(await offer(channel, 'q', [...'abc'], { mandatory: true })).toEqual(['a', 'b']);
    await channel.get('q');
    expect(await offer(channel, 'q', [...'de'])).toEqual(['d']);
    expect(await contents(channel, 'q')).toEqual(['b', 'd']);
    expect([...returned, ...(await dead.rest())]).toEqual([]);
  });

  test('takes any message that still fits the byte limit', async ({ channel }) => {
    await declare(channel, 'q', 'classic', { ...REJECT, 'x-max-length-bytes': 4 });
    expect(await offer(channel, 'q', ['aaa', 'bb', 'c', 'd', ''])).toEqual(['aaa', 'c', '']);
  });

  test('with a limit of zero refuses even when a consumer is ready', async ({ channel }) => {
    await declare(channel, 'q', 'classic', { ...REJECT, 'x-max-length': 0 });
    const consumer = await collect(channel, 'q');
    expect(await offer(channel, 'q', ['a'])).toEqual([]);
    expect(await consumer.rest()).toEqual([]);
  });

  test('nacks a message that other queues keep', async ({ channel }) => {
    await declare(channel, 'full', 'classic', { ...REJECT, 'x-max-length': 0 });
    await channel.assertQueue('roomy');
    expect(await offer(channel, 'roomy', ['a'], { CC: 'full' })).toEqual([]);
    expect(await contents(channel, 'roomy')).toEqual(['a']);
  });

  test('drops silently without confirms', async ({ connection }) => {
    const channel = await connection.createChannel();
    await declare(channel, 'q', 'classic', { ...REJECT, 'x-max-length': 1 });
    for (const body of 'ab') channel.sendToQueue('q', Buffer.from(body));
    await settle(channel, 'q');
    expect(await contents(channel, 'q')).toEqual(['a']);
  });

  test('keeps a message requeued over the limit', async ({ channel }) => {
    await declare(channel, 'q', 'classic', { ...REJECT, 'x-max-length': 1 });
    await fill(channel, 'q', ['a']);
    const held = await channel.get('q');
    await fill(channel, 'q', ['b']);
    channel.nack(held);
    expect(await contents(channel, 'q')).toEqual(['a*', 'b']);
  });
});

describe('reject-publish on a quorum queue', () => {
  test('refuses only once it is over the limit', async ({ channel }) => {
    const cases = [
      [{ 'x-max-length': 2 }, ['a', 'b', 'c']],
      [{ 'x-max-length': 0 }, ['a']],
      [{ 'x-max-length-bytes': 1 }, ['a', 'b']],
    ];
    for (const [index, [limit, kept]] of cases.entries()) {
      await declare(channel, `q${index}`, 'quorum', { ...REJECT, ...limit });
      expect(await offer(channel, `q${index}`, [...'abcde'])).toEqual(kept);
      expect(await contents(channel, `q${index}`)).toEqual(kept);
    }
  });

  test('lets a refused channel back in at four fifths of the limit', async ({ channel, connection }) => {
    await declare(channel, 'q', 'quorum', { ...REJECT, 'x-max-length': 10 });
    expect(await offer(channel, 'q', [...'abcdefghijkl'])).toHaveLength(11);
    const refused = await connection.createConfirmChannel();
    expect(await offer(refused, 'q', ['at 11'])).toEqual([]);

    for (let i = 0; i < 2; i++) await channel.get('q');
    expect(await offer(channel, 'q', ['at 9'])).toEqual([]);
    const newcomer = await connection.createConfirmChannel();
    expect(await offer(newcomer, 'q', ['at 9'])).toEqual(['at 9']);

    for (let i = 0; i < 2; i++) await channel.get('q');
    await settle(channel, 'q');
    expect(await offer(channel, 'q', ['at 8'])).toEqual(['at 8']);
  });
});

describe('reject-publish-dlx', () => {
  const args = { ...TO_DLX, 'x-overflow': 'reject-publish-dlx', 'x-max-length': 1 };

  test('on a classic queue nacks the newcomer and dead-letters it', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', 'classic', args);
    expect(await offer(channel, 'q', ['a', 'b'])).toEqual(['a']);
    const letters = await dead.take(1);
    expect([bodies(letters), deaths(letters[0])]).toEqual([['b'], ['q maxlen 1']]);
    expect(await contents(channel, 'q')).toEqual(['a']);
  });

  test('passes on a dead letter that it has no room for', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'full', 'classic', { ...args, 'x-max-length': 0 });
    await channel.assertQueue('q', { deadLetterExchange: '', deadLetterRoutingKey: 'full' });
    await fill(channel, 'q', ['a']);
    channel.reject(await next(channel, 'q'), false);
    expect((await dead.take(1)).map(deaths)).toEqual([['full maxlen 1', 'q rejected 1']]);
  });

  test('on a quorum queue means drop-head', async ({ channel }) => {
    await declare(channel, 'q', 'quorum', args);
    expect(await offer(channel, 'q', [...'abc'])).toEqual([...'abc']);
    expect(await contents(channel, 'q')).toEqual(['c']);
  });
});
