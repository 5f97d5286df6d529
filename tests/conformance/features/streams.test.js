import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { bodies, collect, depth, fill, ignore, publish, text, typed } from '../helpers.js';
import { since } from '../release.js';
import { declare, failed, header, named, offer, passUntil, replay, unsupported, watchFieldTypes } from './helpers.js';

const test = base.extend({ permitDeprecated: { global_qos: true } });

const offsetOf = header('x-stream-offset');

/** RabbitMQ seeks by batch, so each message is confirmed alone to be a batch of its own. */
async function streamOf(channel, sent, args) {
  await declare(channel, 's', 'stream', args);
  await offer(channel, 's', sent);
}

/** Appends a full stop, and gives what each reader saw before it. */
async function readToEnd(channel, readers, options) {
  await fill(channel, 's', ['.'], options);
  const read = async (reader) => {
    let seen = '';
    while (!seen.endsWith('.')) seen += text(...(await reader.take(1)));
    return seen.slice(0, -1);
  };
  return Promise.all(readers.map(read));
}

describe('x-stream-offset', () => {
  test('starts a reader at a name or a number', async ({ channel, connection }) => {
    await streamOf(channel, [...'abcd']);
    const starts = [
      [undefined, ''],
      ['next', ''],
      ['first', 'abcd'],
      [Buffer.from('first'), 'abcd'],
      ['last', 'd'],
      [0, 'abcd'],
      [2, 'cd'],
      [typed('long', 3), 'd'],
      [4, ''],
      [-1, 'abcd'],
    ];
    const readers = await Promise.all(starts.map(([offset]) => replay(connection, 's', offset)));
    expect(await readToEnd(channel, readers)).toEqual(starts.map(([, seen]) => seen));
  });

  test('past the end waits for that very offset', async ({ channel, connection }) => {
    await streamOf(channel, ['a']);
    const reader = await replay(connection, 's', 3);
    await offer(channel, 's', [...'bcde']);
    expect(await readToEnd(channel, [reader])).toEqual(['de']);
  });

  test('starts a reader at a time, or an interval ago', async ({ channel, connection, target }) => {
    await streamOf(channel, ['a', 'b']);
    await target.pass(2200);
    const between = Math.floor(target.now() / 1000);
    await offer(channel, 's', ['c', 'd']);
    const starts = [
      ['2s', 'cd'],
      ...['1m', '1h', '1D', '1M', '1Y'].map((interval) => [interval, 'abcd']),
      [typed('timestamp', 0), 'abcd'],
      [typed('timestamp', between), 'cd'],
      [typed('timestamp', between + 3600), ''],
    ];
    const readers = await Promise.all(starts.map(([offset]) => replay(connection, 's', offset)));
    expect(await readToEnd(channel, readers)).toEqual(starts.map(([, seen]) => seen));
  });

  test('of any form starts at the beginning of an empty stream', async ({ channel, connection }) => {
    await streamOf(channel, []);
    const offsets = ['first', 'last', 'next', 0, '1h'];
    const readers = await Promise.all(offsets.map((offset) => replay(connection, 's', offset)));
    await fill(channel, 's', ['a']);
    expect(await readToEnd(channel, readers)).toEqual(offsets.map(() => 'a'));
  });

  test("is on every delivery, as a long that replaces the publisher's", async ({ channel, connection }) => {
    await streamOf(channel, ['a', 'b']);
    await fill(channel, 's', ['c'], { headers: { 'x-stream-offset': 77 } });
    const typeOf = watchFieldTypes(connection);
    const reader = await replay(connection, 's', 'first');
    expect((await reader.take(3)).map(offsetOf)).toEqual([0, 1, 2]);
    expect(typeOf('x-stream-offset')).toBe('l');
  });
});

describe('a message read from a stream', () => {
  async function readBack(channel, connection, options) {
    await streamOf(channel, []);
    await channel.bindQueue('s', 'amq.direct', 'key');
    await publish(channel, 'amq.direct', 'key', 'a', options);
    const [message] = await (await replay(connection, 's', 'first')).take(1);
    return message;
  }

  test('keeps its route and properties, and outlives its expiration', async ({ channel, connection }) => {
    const properties = {
      contentType: 'text/plain',
      contentEncoding: 'identity',
      deliveryMode: 2,
      priority: 3,
      correlationId: 'c',
      replyTo: 'a b/c',
      expiration: '0',
      messageId: 'm',
      timestamp: 5,
      type: 't',
      userId: 'guest',
      appId: 'app',
    };
    const fields = { exchange: 'amq.direct', routingKey: 'key', redelivered: false };
    expect(await readBack(channel, connection, properties)).toMatchObject({ fields, properties });
  });

  test('gains a delivery mode if it had none', async ({ channel, connection }) => {
    const { properties } = await readBack(channel, connection);
    expect(properties).toEqual({ deliveryMode: 1, headers: { 'x-stream-offset': 0 } });
  });

  test('keeps simple headers, and nested ones only under an x- name', async ({ channel, connection }) => {
    const simple = { text: 'é', whole: -5, real: 1.5, flag: true, none: null, time: typed('timestamp', 4) };
    const kept = { ...simple, 'x-list': [1, 'a'], 'x-table': { a: 1 }, CC: ['cc'] };
    const lost = { list: [1], table: { a: 1 }, BCC: ['bcc'], 'x-death': [], 'x-exchange': 'e', 'x-basic-any': 1 };
    const { properties } = await readBack(channel, connection, {
      headers: { ...kept, ...lost, bytes: Buffer.from('b') },
    });
    expect(properties.headers).toEqual({
      ...kept,
      ...(!since('4.0') && { 'x-death': [] }),
      bytes: 'b',
      'x-stream-offset': 0,
    });
  });

  test('that is a dead letter keeps its history', async ({ channel, connection }) => {
    await streamOf(channel, []);
    await channel.assertQueue('q', { maxLength: 0, deadLetterExchange: '', deadLetterRoutingKey: 's' });
    await fill(channel, 'q', ['a']);
    const [{ properties }] = await (await replay(connection, 's', 'first')).take(1);
    expect(properties.headers).toMatchObject({
      'x-death': [{ count: 1, reason: 'maxlen', queue: 'q', exchange: '', 'routing-keys': ['q'] }],
      'x-first-death-reason': 'maxlen',
      'x-last-death-queue': 'q',
    });
  });
});

describe('a stream consumer', () => {
  test('moves on however it settles, and removes nothing', async ({ channel, connection }) => {
    await streamOf(channel, [...'abcde']);
    await channel.prefetch(1);
    const reader = await collect(channel, 's', { arguments: { 'x-stream-offset': 'first' } });
    const ways = [
      (message) => channel.ack(message),
      (message) => channel.nack(message),
      (message) => channel.reject(message, false),
      () => channel.recover(),
    ];
    const seen = await reader.take(1);
    for (const settle of ways) {
      expect(await reader.rest()).toEqual([]);
      await settle(seen.at(-1));
      seen.push(...(await reader.take(1)));
    }
    expect(bodies(seen)).toEqual([...'abcde']);
    expect(await readToEnd(channel, [await replay(connection, 's', 'first')])).toEqual(['abcde']);
  });

  test('needs a prefetch of its own, and acknowledgements', async ({ channel, attempt }) => {
    await streamOf(channel, []);
    const consuming = ({ own = 0, global, noAck }) =>
      attempt(async (other) => {
        await other.prefetch(own);
        if (global) await other.prefetch(global, true);
        await other.consume('s', ignore, { noAck });
      });
    const [unlimited, unacknowledged] = since('4.0')
      ? [`stream ${named('s')}`, `stream ${named('s')}`]
      : [`'${named('s')}'`, `stream queues ${named('s')}`];
    const noPrefetch = failed('basic.consume', `consumer prefetch count is not set for ${unlimited}`);
    expect(await consuming({ noAck: true })).toBe(noPrefetch);
    expect(await consuming({ global: 1 })).toBe(noPrefetch);
    expect(await consuming({ own: 1, noAck: true })).toBe(
      unsupported('basic.consume', `automatic acknowledgement not supported by ${unacknowledged}`),
    );
    expect(await consuming({ own: 1, global: 1 })).toBe(
      unsupported('basic.consume', `${named('s')} does not support global qos`),
    );
  });

  test('can filter by x-stream-filter-value', async ({ channel, connection }) => {
    await streamOf(channel, ['-']);
    const tagged = (value) => ({ headers: { 'x-stream-filter-value': value } });
    for (const value of 'abca') await fill(channel, 's', [value], tagged(value));
    const filters = [
      { 'x-stream-filter': 'a' },
      { 'x-stream-filter': ['a', 'c'] },
      { 'x-stream-filter': 'a', 'x-stream-match-unfiltered': true },
    ];
    const readers = await Promise.all(filters.map((filter) => replay(connection, 's', 'first', filter)));
    expect(await readToEnd(channel, readers, tagged('a'))).toEqual(['aa', 'aca', '-aa']);
  });
});

describe('a stream', () => {
  test('refuses get and purge', async ({ channel, attempt }) => {
    await streamOf(channel, []);
    expect(await attempt((other) => other.get('s'))).toBe(
      unsupported('basic.get', `basic.get not supported by stream queues ${named('s')}`),
    );
    expect(await attempt((other) => other.purgeQueue('s'))).toBe(
      unsupported('queue.purge', `queue.purge not supported by stream queues ${named('s')}`),
    );
  });

  test('counts its messages, read or not, but never its consumers', async ({ channel, connection, target }) => {
    await streamOf(channel, [...'abc']);
    await (await replay(connection, 's', 'first')).take(3);
    await passUntil(target, 15_000, async () => (await depth(channel, 's')) === 3);
    expect(await channel.checkQueue('s')).toMatchObject({ messageCount: 3, consumerCount: 0 });
  });

  test('is deleted whatever the conditions, and reports no messages', async ({ channel, connection }) => {
    await streamOf(channel, ['a']);
    const reader = await replay(connection, 's', 'next');
    expect(await channel.deleteQueue('s', { ifEmpty: true, ifUnused: true })).toEqual({ messageCount: 0 });
    expect(await reader.cancelled).toBe(true);
  });
});
