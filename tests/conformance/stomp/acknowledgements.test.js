import { expect } from 'vitest';
import { contents, depth } from '../helpers.js';
import { bodies } from './client.js';
import { test, UNUSABLE } from './fixtures.js';

const destination = '/queue/q';
const idOf = ({ headers }) => ({ id: headers.ack });

/** Subscribes to a queue that has these messages, and takes `count` of them. */
async function holding(client, messages, headers, count = messages.length) {
  await client.sendAll(destination, messages);
  await client.call('SUBSCRIBE', { destination, id: 0, ack: 'client-individual', ...headers });
  return client.take(count);
}

/** What the queue has once the client has gone. */
async function leftBy(client, channel) {
  await client.disconnect();
  await expect.poll(async () => (await channel.checkQueue('q')).consumerCount).toBe(0);
  return (await contents(channel, 'q')).q;
}

test('with auto, which is the default, a message is gone once it is sent', async ({ client, channel }) => {
  const [message] = await holding(client, ['a'], { ack: undefined });
  expect(message.headers.ack).toBeUndefined();
  expect(await leftBy(client, channel)).toEqual([]);
});

test.for([
  ['client-individual', ['a*', 'c*']],
  ['client', ['c*']],
])('with %s, acking the second of three leaves %j', async ([ack, left], { client, channel }) => {
  const [, second] = await holding(client, ['a', 'b', 'c'], { ack });
  await client.call('ACK', idOf(second));
  expect(await leftBy(client, channel)).toEqual(left);
});

test("a cumulative ack covers the connection's other subscriptions too", async ({ client, channel }) => {
  await holding(client, ['a']);
  await client.sendAll('/queue/other', ['b']);
  await client.call('SUBSCRIBE', { destination: '/queue/other', ack: 'client' });
  await client.call('ACK', idOf((await client.take(1))[0]));
  expect(await leftBy(client, channel)).toEqual([]);
});

test.for(['1.0', '1.1'])('version %s acks by message-id', async (version, { open, channel }) => {
  const client = await open({ 'accept-version': version });
  const [{ headers }] = await holding(client, ['a', 'b']);
  expect(headers.ack).toBeUndefined();
  client.write('ACK', { id: headers['message-id'] });
  expect(await client.error()).toBe('Missing header: "ACK" must include the "message-id" header');
  await client.call('ACK', { 'message-id': headers['message-id'] });
  expect(await leftBy(client, channel)).toEqual(['b*']);
});

test('NACK requeues unless it says not to', async ({ client, channel }) => {
  const [first, second] = await holding(client, ['a', 'b']);
  await client.call('NACK', { ...idOf(first), requeue: false });
  await client.call('NACK', idOf(second));
  expect(bodies(await client.take(1))).toEqual(['b*']);
  expect(await leftBy(client, channel)).toEqual(['b*']);
});

test('a cumulative NACK requeues all before it', async ({ client }) => {
  const [, second] = await holding(client, ['a', 'b', 'c'], { ack: 'client' });
  await client.call('NACK', idOf(second));
  expect(bodies(await client.take(2))).toEqual(['a*', 'b*']);
});

test('prefetch-count limits a subscription, and the later ones that give none', async ({ client, channel }) => {
  const [first] = await holding(client, ['a', 'b', 'c', 'd', 'e', 'f'], { 'prefetch-count': 2 }, 2);
  expect(await depth(channel, 'q')).toBe(4);
  await client.call('ACK', idOf(first));
  expect(bodies(await client.take(1))).toEqual(['c']);
  await client.call('SUBSCRIBE', { destination, id: 1, ack: 'client' });
  expect(bodies(await client.take(2))).toEqual(['d', 'e']);
  expect(await depth(channel, 'q')).toBe(1);
});

test('after UNSUBSCRIBE a message cannot be acked, and comes back when the connection ends', async ({
  client,
  channel,
}) => {
  const [message] = await holding(client, ['a']);
  await client.call('UNSUBSCRIBE', { id: 0 });
  client.write('ACK', idOf(message));
  expect(await client.error()).toBe(
    `Subscription not found: Message with id "${message.headers.ack}" has no subscription`,
  );
  expect(await depth(channel, 'q')).toBe(0);
  await client.disconnect();
  await expect.poll(() => depth(channel, 'q')).toBe(1);
});

test('a second ack ends the connection', async ({ client }) => {
  const [message] = await holding(client, ['a']);
  client.write('ACK', idOf(message));
  client.write('ACK', idOf(message));
  expect(await client.error()).toBe('precondition_failed: PRECONDITION_FAILED - unknown delivery tag 1 (closed)');
});

test('an id that is malformed does not', ({ errors }) =>
  errors([
    ['NACK', {}, 'Missing header: "NACK" must include the "id" header'],
    ['ACK', { id: 'T_0@@1' }, 'Invalid header: "ACK" must include a valid "id" header'],
    ['ACK', { id: 'T_0@@session@@one' }, UNUSABLE],
  ]));

test("a transaction's sends wait for its commit, and so do their receipts", async ({ client, channel }) => {
  for (const transaction of ['one', 'two', 'three']) {
    await client.call('BEGIN', { transaction });
    client.write('SEND', { destination, transaction, receipt: transaction }, transaction);
  }
  await client.sendAll(destination, ['outside']);
  expect(client.frames).toEqual([]);
  await client.call('COMMIT', { transaction: 'three' });
  await client.call('ABORT', { transaction: 'two' });
  await client.call('COMMIT', { transaction: 'one' });
  expect([await client.next(), await client.next()].flatMap(({ lines }) => lines)).toEqual([
    'receipt-id:three',
    'receipt-id:one',
  ]);
  expect(await contents(channel, 'q')).toEqual({ q: ['outside', 'three', 'one'] });
});

test('its acks wait too, and one that is left open comes to nothing', async ({ client, channel }) => {
  const messages = await holding(client, ['committed', 'aborted', 'open']);
  for (const message of messages) {
    await client.call('BEGIN', { transaction: message.body });
    await client.call('ACK', { ...idOf(message), transaction: message.body });
  }
  client.write('SEND', { destination, transaction: 'open' }, 'never');
  await client.call('COMMIT', { transaction: 'committed' });
  await client.call('ABORT', { transaction: 'aborted' });
  expect(await leftBy(client, channel)).toEqual(['aborted*', 'open*']);
});

test('a transaction must be named, and open', async ({ errors }) => {
  const unknown = 'Bad transaction: Invalid transaction identifier: "t"';
  await errors([
    ['BEGIN', {}, `Missing transaction: "BEGIN" must include a 'transaction' header`],
    ['ABORT', {}, `Missing transaction: "ABORT" must include a 'transaction' header`],
    ['COMMIT', { transaction: 't' }, unknown],
    ['SEND', { destination, transaction: 't' }, unknown],
  ]);
});

test('a SEND that its queue refuses gets no receipt, and the connection ends', async ({ client, channel }) => {
  await channel.assertQueue('q', { arguments: { 'x-max-length': 1, 'x-overflow': 'reject-publish' } });
  await client.sendAll('/amq/queue/q', ['fits']);
  client.write('SEND', { destination: '/amq/queue/q', receipt: 'r' }, 'does not');
  await client.hangUp();
  expect(client.frames.map(({ command }) => command)).not.toContain('RECEIPT');
});
