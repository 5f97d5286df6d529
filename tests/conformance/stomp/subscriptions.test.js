import { expect } from 'vitest';
import { depth, publish } from '../helpers.js';
import { since } from '../release.js';
import { bodies } from './client.js';
import { test, UNUSABLE } from './fixtures.js';

const destination = '/queue/q';
const DURABLE = { destination: '/topic/news', id: 'reader', durable: true, 'auto-delete': false };
/** RabbitMQ makes it from the destination and the id. */
const DURABLE_QUEUE = 'stomp-subscription-4nVvzVGvGXmuH5JXuuSbkA';

test('UNSUBSCRIBE goes by id, or by destination if there was none', async ({ client, channel }) => {
  await client.call('SUBSCRIBE', { destination, id: 'a' });
  await client.call('SUBSCRIBE', { destination });
  await client.sendAll(destination, ['', '']);
  expect((await client.take(2)).map(({ headers }) => headers.subscription)).toEqual(['a', undefined]);
  await client.call('UNSUBSCRIBE', { id: 'a' });
  await client.call('UNSUBSCRIBE', { destination });
  await client.sendAll(destination, ['stays']);
  expect(await channel.checkQueue('q')).toMatchObject({ messageCount: 1, consumerCount: 0 });
});

test("a subscription's queue goes with it, or with its connection", async ({ client, exists }) => {
  for (const id of ['a', 'b']) await client.call('SUBSCRIBE', { destination: '/topic/k', id, 'x-queue-name': id });
  await client.call('UNSUBSCRIBE', { id: 'a' });
  await expect.poll(() => exists('a')).toBe(false);
  expect(await exists('b')).toBe(true);
  client.socket.destroy();
  await expect.poll(() => exists('b')).toBe(false);
});

test('a durable subscription keeps what comes while its client is away', async ({ open, channel, exists }) => {
  const first = await open();
  await first.call('SUBSCRIBE', DURABLE);
  await first.call('UNSUBSCRIBE', { id: DURABLE.id });
  await first.disconnect();
  await publish(channel, 'amq.topic', 'news', 'missed');
  expect(await depth(channel, DURABLE_QUEUE)).toBe(1);

  const second = await open();
  await second.call('SUBSCRIBE', { ...DURABLE, durable: undefined, persistent: true });
  expect(bodies(await second.take(1))).toEqual(['missed']);
  await second.call('UNSUBSCRIBE', DURABLE);
  expect(await exists(DURABLE_QUEUE)).toBe(false);
});

test('a queue that was given a name is deleted only by that name, and only behind a topic', async ({
  client,
  exists,
}) => {
  const named = { ...DURABLE, 'x-queue-name': 'named' };
  for (const [subscribe, unsubscribe, stays] of [
    [named, DURABLE, true],
    [{ ...named, destination: '/exchange/amq.topic/news', exclusive: false }, named, true],
    [named, named, false],
  ]) {
    await client.call('SUBSCRIBE', subscribe);
    await client.call('UNSUBSCRIBE', unsubscribe);
    expect(await exists('named')).toBe(stays);
  }
});

test('a repeated id ends the connection', async ({ client }) => {
  await client.call('SUBSCRIBE', { destination, id: 'a' });
  client.write('SUBSCRIBE', { destination: '/topic/k', id: 'a' });
  expect(await client.error()).toBe(
    "Duplicated subscription identifier: A subscription identified by 'T_a' already exists. (closed)",
  );
});

test('other mistakes do not', async ({ errors }) => {
  const noId = "Missing Header: Header 'id' is required for durable subscriptions";
  const notFound = (what) =>
    `No subscription found: UNSUBSCRIBE must refer to an existing subscription.\nSubscription to "${what}" not found.`;
  await errors([
    ['SUBSCRIBE', { ...DURABLE, id: undefined }, noId],
    ['SUBSCRIBE', { destination, ack: 'manual' }, UNUSABLE],
    ['SUBSCRIBE', { destination, 'prefetch-count': 'few' }, UNUSABLE],
    ['SUBSCRIBE', { destination, id: '/temp-queue/t' }, UNUSABLE],
    ['UNSUBSCRIBE', { persistent: true }, noId],
    ['UNSUBSCRIBE', {}, "Missing destination or id: UNSUBSCRIBE must include a 'destination' or 'id' header"],
    ['UNSUBSCRIBE', { id: '/temp-queue/t' }, "Invalid id: UNSUBSCRIBE 'id' may not start with /temp-queue/"],
    ['UNSUBSCRIBE', { id: 'a' }, notFound("id='a'")],
    ['UNSUBSCRIBE', { destination }, notFound("destination='/queue/q'")],
  ]);
});

test('a subscription whose queue is deleted is cancelled, and its id is free again', async ({ client, channel }) => {
  await client.call('SUBSCRIBE', { destination, id: 'a' });
  await channel.deleteQueue('q');
  expect(await client.next()).toMatchObject({
    headers: { message: 'Server cancelled subscription', subscription: 'a' },
    body: `The server has canceled a subscription.\nNo more messages will be delivered for "id='a'".\n`,
  });
  await client.call('SUBSCRIBE', { destination: '/queue/other', id: 'a' });
});

test('x-priority prefers a subscription, from 4.0 on', async ({ client }) => {
  await client.call('SUBSCRIBE', { destination, id: 'low' });
  await client.call('SUBSCRIBE', { destination, id: 'high', 'x-priority': 5 });
  await client.sendAll(destination, ['', '']);
  const served = (await client.take(2)).map(({ headers }) => headers.subscription);
  expect(served).toEqual([since('4.0') ? 'high' : 'low', 'high']);
});

const STREAM = { 'x-queue-type': 'stream', 'x-max-age': '1h', 'x-stream-max-segment-size-bytes': 1_000_000 };
const READER = { destination: '/amq/queue/q', ack: 'client', 'prefetch-count': 10 };

test('a stream is read from an offset', async ({ client, open, target }) => {
  await client.sendAll(destination, ['a', 'b', 'c'], STREAM);
  const seconds = Math.floor(target.now() / 1000);
  const readers = [];
  for (const offset of ['first', 'offset=1', 'last', 'next', undefined, `timestamp=${seconds - 60}`]) {
    readers.push(await open());
    await readers.at(-1).call('SUBSCRIBE', { ...READER, 'x-stream-offset': offset });
  }
  await client.sendAll(destination, ['d']);
  const firsts = await Promise.all(readers.map(async (reader) => (await reader.take(1))[0]));
  expect(firsts.map(({ body, headers }) => body + headers['x-stream-offset'])).toEqual('a0 b1 c2 d3 d3 a0'.split(' '));
});

test('a stream is filtered', async ({ client, open }) => {
  for (const value of ['red', 'green', undefined, 'blue']) {
    await client.sendAll(destination, [value ?? 'plain'], { ...STREAM, 'x-stream-filter-value': value });
  }
  const read = async (count, headers) => {
    const reader = await open();
    await reader.call('SUBSCRIBE', { ...READER, 'x-stream-offset': 'first', ...headers });
    return bodies(await reader.take(count));
  };
  expect(await read(2, { 'x-stream-filter': 'red,blue' })).toEqual(['red', 'blue']);
  expect(await read(2, { 'x-stream-filter': 'green', 'x-stream-match-unfiltered': true })).toEqual(['green', 'plain']);
});

test('a stream needs acks and a prefetch', async ({ client, errors }) => {
  await client.sendAll(destination, [''], STREAM);
  await errors([
    [
      'SUBSCRIBE',
      { ...READER, 'prefetch-count': undefined },
      expect.stringMatching(/prefetch count is not set.*closed/),
    ],
    ['SUBSCRIBE', { ...READER, ack: 'auto' }, expect.stringMatching(/\(closed\)$/)],
    ['SUBSCRIBE', { ...READER, 'x-stream-offset': 'offset=one' }, UNUSABLE],
  ]);
});
