import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, drain, fill, ignore } from '../helpers.js';
import { byRelease, since } from '../release.js';
import {
  contents,
  deaths,
  declare,
  eventually,
  header,
  named,
  next,
  offer,
  reachesDepth,
  rejectNext,
  TO_DLX,
  unsupported,
  watchDeadLetters,
  watchFieldTypes,
} from './helpers.js';

const quorum = (channel, args) => declare(channel, 'q', 'quorum', args);
const deliveryCount = header('x-delivery-count');
const acquiredCount = header('x-acquired-count');
const LIMITED = { 'x-delivery-limit': 20 };
const UNLIMITED = since('4.0') ? { 'x-delivery-limit': -1 } : {};
const to = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });
const consumerCount = async (channel) => (await channel.checkQueue('q')).consumerCount;

test('with no delivery limit, a closed channel goes to the front, and until 4.3 a nack to the back', async ({
  channel,
  connection,
}) => {
  await quorum(channel, UNLIMITED);
  await fill(channel, 'q', [...'abc']);
  const other = await connection.createChannel();
  other.nack(await other.get('q'));
  await reachesDepth(channel, 'q', 3);
  await other.get('q');
  await other.close();
  await reachesDepth(channel, 'q', 3);
  expect(await contents(channel, 'q')).toEqual(since('4.3') ? ['a*', 'b', 'c'] : ['b*', 'c', 'a*']);
});

test("a closed channel gives back its consumers' messages by age before those it got, or in 3.13 by tag", async ({
  channel,
  connection,
}) => {
  await quorum(channel);
  await fill(channel, 'q', [...'abc']);
  const other = await connection.createChannel();
  await other.prefetch(1);
  await other.get('q');
  for (const consumerTag of ['z', 'y']) await (await collect(other, 'q', { consumerTag })).take(1);
  await other.close();
  await reachesDepth(channel, 'q', 3);
  expect(await contents(channel, 'q')).toEqual(since('4.0') ? ['b*', 'c*', 'a*'] : ['a*', 'c*', 'b*']);
});

describe('x-delivery-count', () => {
  test('goes with a dead letter whose channel closed on it, since 4.0', async ({ channel, connection }) => {
    await declare(channel, 'first', 'quorum', { ...to('q'), 'x-delivery-limit': 0 });
    await quorum(channel);
    await fill(channel, 'first', ['a']);
    const other = await connection.createChannel();
    await other.get('first');
    await other.close();
    expect(deliveryCount(await next(channel, 'q'))).toBe(since('4.0') ? 1 : undefined);
  });

  test('starts from the rejections in other quorum queues, since 4.0', async ({ channel }) => {
    await declare(channel, 'first', 'quorum', to('second'));
    await declare(channel, 'second', 'quorum', to('q'));
    await quorum(channel);
    await fill(channel, 'first', ['a']);
    await rejectNext(channel, 'first');
    await rejectNext(channel, 'second');
    const arrived = await next(channel, 'q');
    expect([bodies([arrived]), deliveryCount(arrived)]).toEqual(since('4.0') ? [['a*'], 2] : [['a'], undefined]);
    expect(acquiredCount(arrived)).toBe(since('4.3') ? 2 : undefined);
    channel.reject(arrived);
    const again = await next(channel, 'q');
    expect([deliveryCount(again), acquiredCount(again)]).toEqual(since('4.3') ? [3, 1] : [1, undefined]);
  });

  test.for([
    ['reject', 'classic', { 3.13: undefined, 4.3: 1 }],
    ['nack', 'classic', { 3.13: undefined }],
    ['nack', 'quorum', { 3.13: undefined, 4.2: 1, 4.3: undefined }],
  ])('of a dead letter after a %s in a %s queue', async ([verb, type, counts], { channel }) => {
    await declare(channel, 'first', type, to('q'));
    await quorum(channel);
    await fill(channel, 'first', ['a']);
    const message = await channel.get('first');
    if (verb === 'nack') channel.nack(message, false, false);
    else channel.reject(message, false);
    expect(deliveryCount(await next(channel, 'q'))).toBe(byRelease(counts));
  });

  test('is absent at first, and grows with each return, or in 4.3 with each failure', async ({
    channel,
    connection,
  }) => {
    await quorum(channel);
    await fill(channel, 'q', ['a']);
    const typeOf = watchFieldTypes(connection);
    const other = await connection.createChannel();
    const ways = [(message) => other.nack(message), (message) => other.reject(message), () => other.recover()];
    const seen = [];
    for (const giveBack of [...ways, () => other.close()]) {
      seen.push(await next(other, 'q'));
      await giveBack(seen.at(-1));
    }
    seen.push(await next(channel, 'q'));
    const returns = [undefined, 1, 2, 3, 4];
    expect(seen.map(deliveryCount)).toEqual(since('4.3') ? [undefined, undefined, 1, 1, 2] : returns);
    expect(seen.map(acquiredCount)).toEqual(since('4.3') ? returns : Array(5).fill(undefined));
    expect(bodies(seen)).toEqual(['a', 'a*', 'a*', 'a*', 'a*']);
    expect(typeOf('x-delivery-count')).toBe('l');
  });

  test('from a publisher is passed on once, and not counted from', async ({ channel }) => {
    await quorum(channel);
    await fill(channel, 'q', ['a'], { headers: { 'x-delivery-count': 50 } });
    const first = await channel.get('q');
    channel.reject(first);
    expect([first, await next(channel, 'q')].map(deliveryCount)).toEqual([50, 1]);
  });

  test('does not follow a dead letter', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await quorum(channel, TO_DLX);
    await fill(channel, 'q', ['a']);
    channel.nack(await channel.get('q'));
    await rejectNext(channel, 'q');
    expect((await dead.take(1)).map(deliveryCount)).toEqual([undefined]);
  });
});

describe('the delivery limit', () => {
  test('allows that many redeliveries: since 4.0, 20 by default and any number if negative', async ({ channel }) => {
    const patience = 30;
    const deliveries = [
      [0, 1],
      [2, 3],
      [undefined, since('4.0') ? 21 : patience],
      ['2', since('4.0') ? 21 : patience],
      [-1, since('4.0') ? patience : 1],
    ];
    for (const [limit, expected] of deliveries) {
      const queue = `${typeof limit} ${limit}`;
      await declare(channel, queue, 'quorum', { 'x-delivery-limit': limit });
      await fill(channel, queue, ['a']);
      let count = 0;
      for (; count < patience; count++) {
        const message = await channel.get(queue);
        if (!message) break;
        channel.reject(message);
      }
      expect(count, queue).toBe(expected);
    }
  });

  test('is not reached by a nack or a recover, since 4.3', async ({ channel }) => {
    await quorum(channel, { 'x-delivery-limit': 0 });
    await fill(channel, 'q', ['a', 'b']);
    const [a] = await drain(channel, 'q', { noAck: false });
    channel.nack(a);
    await channel.recover();
    expect(await contents(channel, 'q')).toEqual(since('4.3') ? ['a*', 'b*'] : []);
  });

  test('is also reached by closing a channel', async ({ channel, connection }) => {
    const dead = await watchDeadLetters(channel);
    await quorum(channel, { ...TO_DLX, 'x-delivery-limit': 0 });
    await fill(channel, 'q', ['a']);
    const other = await connection.createChannel();
    await other.get('q');
    await other.close();
    expect((await dead.take(1)).map(deaths)).toEqual([['q delivery_limit 1']]);
  });
});

describe('requeued messages on a quorum queue', () => {
  test('go first, in the order they came back', async ({ channel }) => {
    await quorum(channel, LIMITED);
    await fill(channel, 'q', [...'abc']);
    const [a, b, c] = await drain(channel, 'q', { noAck: false });
    await fill(channel, 'q', ['d']);
    for (const message of [c, a, b]) channel.nack(message);
    expect(await contents(channel, 'q')).toEqual(['c*', 'a*', 'b*', 'd']);
  });

  test('keep their order through a multiple nack and a closed channel', async ({ channel, connection }) => {
    await quorum(channel, LIMITED);
    await fill(channel, 'q', [...'abcd']);
    const other = await connection.createChannel();
    await other.prefetch(3);
    const consumer = await collect(other, 'q');
    await consumer.take(3);
    other.nackAll();
    expect(bodies(await consumer.take(3))).toEqual(['a*', 'b*', 'c*']);
    await other.close();
    await reachesDepth(channel, 'q', 4);
    expect(await contents(channel, 'q')).toEqual(['a*', 'b*', 'c*', 'd']);
  });
});

describe('consumers of a quorum queue', () => {
  test('take turns, even if they ask to be exclusive', async ({ channel }) => {
    await quorum(channel);
    const first = await collect(channel, 'q', { exclusive: true });
    const second = await collect(channel, 'q', { exclusive: true });
    await fill(channel, 'q', [...'abcd']);
    expect(bodies(await first.take(2))).toEqual(['a', 'c']);
    expect(bodies(await second.take(2))).toEqual(['b', 'd']);
  });

  test('are served by priority while they have room', async ({ channel }) => {
    await quorum(channel);
    await channel.prefetch(2);
    const low = await collect(channel, 'q', { priority: -1 });
    const plain = await collect(channel, 'q');
    const high = await collect(channel, 'q', { priority: 1 });
    await fill(channel, 'q', [...'abcde']);
    expect(bodies([...(await high.take(2)), ...(await plain.take(2)), ...(await low.take(1))])).toEqual([...'abcde']);
  });

  test('are counted for as long as they hold a message', async ({ channel }) => {
    await quorum(channel);
    await fill(channel, 'q', ['a', 'b']);
    await channel.get('q');
    const consumer = await collect(channel, 'q');
    await consumer.take(1);
    await channel.cancel(consumer.consumerTag);
    expect(await consumerCount(channel)).toBe(2);
    channel.ackAll();
    await eventually(() => consumerCount(channel)).toBe(0);
  });

  test('are counted once for each get', async ({ channel }) => {
    await quorum(channel);
    await fill(channel, 'q', ['a', 'b']);
    await channel.get('q');
    await channel.get('q');
    expect(await consumerCount(channel)).toBe(2);
  });

  test('are told when it is deleted', async ({ channel }) => {
    await quorum(channel);
    await channel.prefetch(1);
    const consumer = await collect(channel, 'q');
    await fill(channel, 'q', [...'abc']);
    expect(await channel.deleteQueue('q')).toEqual({ messageCount: 2 });
    expect(await consumer.cancelled).toBe(true);
  });
});

describe('the single active consumer of a quorum queue', () => {
  const SINGLE = { 'x-single-active-consumer': true };

  test('gets everything, is the only one counted, and hands over when cancelled', async ({ channel }) => {
    await quorum(channel, SINGLE);
    const first = await collect(channel, 'q');
    const second = await collect(channel, 'q');
    await fill(channel, 'q', ['a', 'b']);
    expect(bodies(await first.take(2))).toEqual(['a', 'b']);
    expect(await consumerCount(channel)).toBe(1);
    await channel.cancel(first.consumerTag);
    await fill(channel, 'q', ['c']);
    expect(bodies(await second.take(1))).toEqual(['c']);
  });

  test.runIf(!since('4.0'))('is the first to come, whatever the priorities', async ({ channel }) => {
    await quorum(channel, SINGLE);
    const [first, second] = [await collect(channel, 'q'), await collect(channel, 'q', { priority: 1 })];
    await collect(channel, 'q', { priority: 2 });
    await fill(channel, 'q', ['a']);
    expect(bodies(await first.take(1))).toEqual(['a']);
    await channel.cancel(first.consumerTag);
    await fill(channel, 'q', ['b']);
    expect(bodies(await second.take(1))).toEqual(['b']);
  });

  test.runIf(since('4.0'))('yields to a higher priority once it has acknowledged all it holds', async ({ channel }) => {
    await quorum(channel, SINGLE);
    const low = await collect(channel, 'q');
    await fill(channel, 'q', ['a']);
    const [held] = await low.take(1);
    const high = await collect(channel, 'q', { priority: 1 });
    await fill(channel, 'q', ['b']);
    await reachesDepth(channel, 'q', 1);
    channel.ack(held);
    expect(bodies(await high.take(1))).toEqual(['b']);
  });

  test.runIf(since('4.0'))(
    'stays stood down until it has acknowledged, though the higher priority has left',
    async ({ channel }) => {
      await quorum(channel, SINGLE);
      const low = await collect(channel, 'q');
      await fill(channel, 'q', ['a']);
      const [held] = await low.take(1);
      await channel.cancel((await collect(channel, 'q', { priority: 1 })).consumerTag);
      await fill(channel, 'q', ['b']);
      await reachesDepth(channel, 'q', 1);
      channel.ack(held);
      expect(bodies(await low.take(1))).toEqual(['b']);
    },
  );

  test('rules out basic.get', async ({ channel, attempt }) => {
    await quorum(channel, SINGLE);
    expect(await attempt((other) => other.get('q'))).toBe(
      `channel 405 basic.get: RESOURCE_LOCKED - cannot obtain access to locked ${named('q')}. ` +
        `basic.get operations are not supported by ${since('4.0') ? '<<"quorum">>' : 'quorum'} queues with single active consumer`,
    );
  });
});

describe('a quorum queue', () => {
  test('purges ready and requeued messages, but not unacknowledged ones', async ({ channel }) => {
    await quorum(channel);
    await fill(channel, 'q', [...'abc']);
    const held = await channel.get('q');
    channel.nack(await channel.get('q'));
    expect(await channel.purgeQueue('q')).toEqual({ messageCount: 2 });
    channel.nack(held);
    expect(await contents(channel, 'q')).toEqual(['a*']);
  });

  test('refuses conditional deletes and a global prefetch', async ({ channel, attempt }) => {
    await quorum(channel);
    const flagRefused = (flag) =>
      unsupported(
        'queue.delete',
        `cannot delete ${named('q')}. queue.delete operations with ${flag} flag set are not supported by quorum queues`,
      );
    const deleting = (options) => attempt((other) => other.deleteQueue('q', options));
    expect(await deleting({ ifUnused: true, ifEmpty: true })).toBe(flagRefused('if-unused'));
    expect(await deleting({ ifEmpty: true })).toBe(flagRefused('if-empty'));
    expect(await attempt((other) => other.prefetch(1, true).then(() => other.consume('q', ignore)))).toBe(
      since('4.3') ? 'accepted' : unsupported('basic.consume', `${named('q')} does not support global qos`),
    );
  });

  describe('that dead-letters at least once', () => {
    const args = { ...TO_DLX, 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };

    test('writes the same history', async ({ channel }) => {
      const dead = await watchDeadLetters(channel);
      await quorum(channel, args);
      await fill(channel, 'q', ['a']);
      await rejectNext(channel, 'q');
      expect((await dead.take(1)).map(deaths)).toEqual([['q rejected 1']]);
    });

    test('holds a dead letter with nowhere to go, against its limit', async ({ channel }) => {
      await quorum(channel, { ...args, 'x-max-length': 2 });
      await fill(channel, 'q', ['a']);
      await rejectNext(channel, 'q');
      expect(await contents(channel, 'q')).toEqual([]);
      expect(await offer(channel, 'q', [...'bcd'])).toEqual(['b', 'c']);
    });

    test('loses such a dead letter to a purge, since 4.3', async ({ channel }) => {
      await quorum(channel, args);
      await fill(channel, 'q', ['a', 'b']);
      await rejectNext(channel, 'q');
      await reachesDepth(channel, 'q', 1);
      expect(await channel.purgeQueue('q')).toEqual({ messageCount: since('4.3') ? 2 : 1 });
    });
  });
});
