import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, fill, publish } from '../helpers.js';
import { since } from '../release.js';
import {
  contents,
  declare,
  HOUR,
  inDropOrder,
  next,
  offer,
  reachesDepth,
  rejectNext,
  WORK_QUEUES,
  watchDeadLetters,
} from './helpers.js';

/** A policy for the queues whose names start with `q`. */
const onQueues = (definition, options) => ({ pattern: '^q', definition, ...options });
const limit = (length, options) => onQueues({ 'max-length': length }, options);
const OPERATOR = { operator: true };

test('a TTL of zero drops a new message at once, though an older one is ahead of it', async ({ channel, target }) => {
  await declare(channel, 'q', 'classic');
  await fill(channel, 'q', ['old']);
  await target.setPolicy('p', onQueues({ 'message-ttl': 0 }));
  await fill(channel, 'q', ['new']);
  expect((await channel.checkQueue('q')).messageCount).toBe(1);
});

/** How many of five messages a queue keeps. */
async function capacity(channel, queue) {
  await offer(channel, queue, [...'abcde']);
  return (await contents(channel, queue)).length;
}

describe('the policy of a queue', () => {
  test('matches anywhere in the name, unless anchored', async ({ channel, target }) => {
    await target.setPolicy('inside', limit(1, { pattern: 'job' }));
    await target.setPolicy('look-ahead', limit(2, { pattern: '^(?!keep\\.).*\\.log$' }));
    for (const [queue, expected] of Object.entries({ 'my.jobs': 1, JOBS: 5, 'app.log': 2, 'keep.log': 5 })) {
      await channel.assertQueue(queue);
      expect(await capacity(channel, queue), queue).toBe(expected);
    }
  });

  test('is the one of highest priority, with nothing from the rest', async ({ channel, target }) => {
    await channel.assertQueue('q');
    await target.setPolicy('default', limit(2));
    await target.setPolicy('below', limit(1, { priority: -1 }));
    expect(await capacity(channel, 'q')).toBe(2);
    await target.setPolicy('above', onQueues({ 'message-ttl': HOUR }, { priority: 1 }));
    expect(await capacity(channel, 'q')).toBe(5);
    await target.clearPolicy('above');
    await target.clearPolicy('default');
    expect(await capacity(channel, 'q')).toBe(1);
  });

  test('must apply to its type', async ({ channel, target }) => {
    for (const type of WORK_QUEUES) await declare(channel, `q ${type}`, type);
    const limited = {
      all: WORK_QUEUES,
      exchanges: [],
      queues: WORK_QUEUES,
      streams: [],
      classic_queues: ['classic'],
      quorum_queues: ['quorum'],
    };
    for (const [applyTo, types] of Object.entries(limited)) {
      await target.setPolicy('p', limit(1, { applyTo }));
      for (const type of WORK_QUEUES) {
        expect(await capacity(channel, `q ${type}`), `${applyTo} on ${type}`).toBe(types.includes(type) ? 1 : 5);
      }
    }
  });

  test('is never one with a key that its type lacks', async ({ channel, target }) => {
    for (const type of WORK_QUEUES) await declare(channel, `q ${type}`, type);
    await target.setPolicy('fallback', limit(3));
    const keys = [
      [{ 'delivery-limit': 5 }, ['quorum']],
      [{ 'dead-letter-strategy': 'at-most-once' }, ['quorum']],
      [{ 'max-in-memory-length': 5 }, ['quorum']],
      [{ 'queue-mode': 'lazy' }, ['classic']],
      [{ 'max-age': '1D' }, []],
      [{ 'alternate-exchange': 'x', 'queue-version': 2 }, WORK_QUEUES],
    ];
    for (const [extra, types] of keys) {
      await target.setPolicy('p', onQueues({ 'max-length': 1, ...extra }, { priority: 1 }));
      for (const type of WORK_QUEUES) {
        const label = `${Object.keys(extra)} on ${type}`;
        expect(await capacity(channel, `q ${type}`), label).toBe(types.includes(type) ? 1 : 3);
      }
    }
  });

  test('plays no part in a redeclare', async ({ channel, target, attempt }) => {
    await target.setPolicy('p', limit(1));
    await channel.assertQueue('q');
    expect(await attempt((other) => other.assertQueue('q'))).toBe('accepted');
    expect(await attempt((other) => other.assertQueue('q', { maxLength: 1 }))).toContain('inequivalent arg');
  });
});

describe.each(WORK_QUEUES)('a policy against the arguments of a %s queue', (type) => {
  test.for(['max-length', 'max-length-bytes'])('the lowest %s wins', async (key, { channel, target }) => {
    await declare(channel, 'q strict', type, { [`x-${key}`]: 1 });
    await declare(channel, 'q lax', type, { [`x-${key}`]: 4 });
    const capacities = async () => [await capacity(channel, 'q strict'), await capacity(channel, 'q lax')];
    await target.setPolicy('p', onQueues({ [key]: 3 }));
    await target.setPolicy('p', onQueues({ [key]: 4 }, OPERATOR));
    expect(await capacities()).toEqual([1, 3]);
    await target.setPolicy('p', onQueues({ [key]: 2 }, OPERATOR));
    expect(await capacities()).toEqual([1, 2]);
    await target.clearPolicy('p', OPERATOR);
    expect(await capacities()).toEqual([1, 3]);
  });

  test('the lower message-ttl wins', async ({ channel, target }) => {
    for (const [queue, policy, argument] of [
      ['q1', 20, HOUR],
      ['q2', HOUR, 20],
    ]) {
      await target.setPolicy(queue, { pattern: queue, definition: { 'message-ttl': policy } });
      await declare(channel, queue, type, { 'x-message-ttl': argument });
      await fill(channel, queue, ['a']);
      await target.pass(80);
      expect(await contents(channel, queue)).toEqual([]);
    }
  });

  test('each dead-letter argument wins by itself', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await channel.bindQueue('dead', 'amq.fanout', '');
    await target.setPolicy('p', onQueues({ 'dead-letter-exchange': 'dlx', 'dead-letter-routing-key': 'policy' }));
    const own = { 'x-dead-letter-exchange': 'amq.fanout' };
    const routes = [
      [{}, { exchange: 'dlx', routingKey: 'policy' }],
      [own, { exchange: 'amq.fanout', routingKey: 'policy' }],
      [
        { ...own, 'x-dead-letter-routing-key': 'own' },
        { exchange: 'amq.fanout', routingKey: 'own' },
      ],
    ];
    for (const [index, [args, fields]] of routes.entries()) {
      await declare(channel, `q${index}`, type, args);
      await fill(channel, `q${index}`, ['a']);
      await rejectNext(channel, `q${index}`);
      expect(await dead.take(1)).toMatchObject([{ fields }]);
    }
  });

  const [winner, kept] = { classic: ['argument', ['d']], quorum: ['policy', ['a', 'b']] }[type];
  test(`the ${winner} decides on overflow`, async ({ channel, target }) => {
    await target.setPolicy('p', onQueues({ overflow: 'reject-publish' }));
    await declare(channel, 'q', type, { 'x-max-length': 1, 'x-overflow': 'drop-head' });
    await offer(channel, 'q', [...'abcd']);
    expect(await contents(channel, 'q')).toEqual(kept);
  });
});

describe('precedence', () => {
  test("gives an operator's overflow the last word, and keeps the other keys", async ({ channel, target }) => {
    await target.setPolicy('p', onQueues({ 'max-length': 1, overflow: 'drop-head' }));
    await target.setPolicy('p', onQueues({ overflow: 'reject-publish' }, OPERATOR));
    await channel.assertQueue('q');
    expect(await offer(channel, 'q', ['a', 'b'])).toEqual(['a']);
  });

  test('takes the lower delivery-limit, with a negative one as the highest', async ({ channel, target }) => {
    const pairs = [
      [1, 5],
      [5, 1],
      ...(since('4.0')
        ? [
            [-1, 1],
            [1, -1],
          ]
        : []),
    ];
    for (const [index, [policy, argument]] of pairs.entries()) {
      const queue = `q${index}`;
      await target.setPolicy(queue, { pattern: queue, definition: { 'delivery-limit': policy } });
      await declare(channel, queue, 'quorum', { 'x-delivery-limit': argument });
      await fill(channel, queue, ['a']);
      for (let i = 0; i < 2; i++) channel.reject(await next(channel, queue));
      expect(await contents(channel, queue), queue).toEqual([]);
    }
  });
});

describe.each(WORK_QUEUES)('a new policy on a %s queue', (type) => {
  test('trims it at once', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type);
    await fill(channel, 'q', [...'abc']);
    await target.setPolicy('p', onQueues({ 'max-length': 1, 'dead-letter-exchange': 'dlx' }));
    expect(bodies(await dead.take(2))).toEqual(inDropOrder(type, ['a', 'b']));
    await reachesDepth(channel, 'q', 1);
  });

  test('gives a TTL only to later messages, which keep it when the policy goes', async ({ channel, target }) => {
    await declare(channel, 'q', type);
    await fill(channel, 'q', ['before']);
    await target.setPolicy('p', onQueues({ 'message-ttl': 20 }));
    await fill(channel, 'q', ['during']);
    await target.clearPolicy('p');
    await fill(channel, 'q', ['after']);
    await target.pass(80);
    expect(await contents(channel, 'q')).toEqual(['before', 'after']);
  });
});

test('a new expires policy removes an idle queue, whatever its argument', async ({ channel, target, attempt }) => {
  await channel.assertQueue('q', { expires: HOUR });
  await target.setPolicy('p', onQueues({ expires: 50 }));
  await target.pass(500);
  expect(await attempt((other) => other.checkQueue('q'))).toContain('channel 404');
});

test('an alternate-exchange policy serves exchanges that name none', async ({ channel, target }) => {
  const byPolicy = await watchDeadLetters(channel);
  await channel.assertQueue('by argument');
  await channel.bindQueue('by argument', 'amq.fanout', '');
  await channel.assertExchange('x plain', 'direct');
  await channel.assertExchange('x own', 'direct', { alternateExchange: 'amq.fanout' });
  const policy = { pattern: '^x', definition: { 'alternate-exchange': 'dlx' } };

  await target.setPolicy('p', { ...policy, applyTo: 'queues' });
  await publish(channel, 'x plain', '', 'not for exchanges');
  await target.setPolicy('p', { ...policy, applyTo: 'exchanges' });
  await publish(channel, 'x plain', '', 'plain');
  await publish(channel, 'x own', '', 'own');
  await target.clearPolicy('p');
  await publish(channel, 'x plain', '', 'cleared');

  expect(bodies(await byPolicy.rest())).toEqual(['plain']);
  expect(await contents(channel, 'by argument')).toEqual(['own']);
});

test.runIf(!since('4.0')).for([
  ['quorum', { 'ha-mode': 'all' }],
  ['classic', { 'queue-leader-locator': 'balanced' }],
])('in 3.13 a %s queue is passed over by a policy with %o', async ([type, key], { channel, target }) => {
  await target.setPolicy('p', onQueues({ ...key, 'max-length': 0 }));
  await declare(channel, 'q', type);
  await fill(channel, 'q', ['a']);
  expect(await contents(channel, 'q')).toEqual(['a']);
});
