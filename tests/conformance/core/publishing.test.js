import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, depth, fill, publish, returns, text, typed } from '../helpers.js';
import { since } from '../release.js';
import { exchange, failed, missing, refused } from './texts.js';

const MAX_MESSAGE_SIZE = (since('4.0') ? 16 : 128) * 1024 * 1024;

const PROPERTIES = {
  contentType: 'text/plain',
  contentEncoding: 'identity',
  headers: { text: 'é', list: [1, 1.5, null, { deep: true }], bytes: Buffer.of(0, 255), at: typed('timestamp', 7) },
  deliveryMode: 2,
  priority: 200,
  correlationId: 'correlation',
  replyTo: 'replies',
  expiration: '600000',
  messageId: 'message',
  timestamp: 1_700_000_000,
  type: 'kind',
  userId: 'guest',
  appId: 'app',
};

test('properties arrive as sent, in a delivery and in a return', async ({ channel }) => {
  const returned = returns(channel);
  await channel.assertQueue('q');
  for (const properties of [PROPERTIES, { headers: {} }, { headers: {}, deliveryMode: 7, priority: 0, type: '' }]) {
    await publish(channel, '', 'q', '', properties);
    await publish(channel, '', 'absent', '', { ...properties, mandatory: true });
    expect((await channel.get('q')).properties).toEqual(properties);
    expect(returned.pop().properties).toEqual(properties);
  }
});

test('bodies of any size up to the limit arrive whole', async ({ channel }) => {
  await channel.assertQueue('q');
  const consumer = await collect(channel, 'q', { noAck: true });
  for (const size of [0, 1, 131_064, 131_065, MAX_MESSAGE_SIZE]) {
    const body = randomBytes(size);
    await fill(channel, 'q', [body]);
    const [message] = await consumer.take(1);
    expect(message.content.equals(body), `${size} bytes`).toBe(true);
  }
});

test('a publish is checked for size, exchange, reply-to, and then CC and user', ({ outcomes }) => {
  const user = { userId: 'other' };
  const cc = { ...user, headers: { CC: 1 } };
  const reply = { ...cc, replyTo: 'amq.rabbitmq.reply-to' };
  const badCc = failed('basic.publish', 'invalid message: {unacceptable_type_in_header,"CC",byte}');
  const badUser = failed('basic.publish', "user_id property set to 'other' but authenticated user was 'guest'");
  return outcomes([
    [
      (c) => publish(c, 'x', '', Buffer.alloc(MAX_MESSAGE_SIZE + 1), reply),
      failed(
        'basic.publish',
        `message size ${MAX_MESSAGE_SIZE + 1} is larger than configured max size ${MAX_MESSAGE_SIZE}`,
      ),
    ],
    [(c) => publish(c, 'x', '', '', reply), missing('basic.publish', exchange('x'))],
    [
      (c) => publish(c, 'amq.rabbitmq.trace', '', '', reply),
      refused('basic.publish', `cannot publish to internal ${exchange('amq.rabbitmq.trace')}`),
    ],
    [(c) => publish(c, '', '', '', reply), failed('basic.publish', 'fast reply consumer does not exist')],
    [(c) => publish(c, '', '', '', cc), since('4.0') ? badCc : badUser],
    [(c) => publish(c, '', '', '', { headers: cc.headers }), badCc],
    [(c) => publish(c, '', '', '', user), badUser],
    [
      (c) => publish(c, '', '', '', { ...user, expiration: 'soon' }),
      since('4.0') ? expect.stringContaining("invalid expiration 'soon'") : badUser,
    ],
  ]);
});

test('only a mandatory message that reaches no queue is returned', async ({ channel }) => {
  const returned = returns(channel);
  await channel.assertQueue('q');
  await publish(channel, 'amq.direct', 'k', 'dropped');
  await publish(channel, '', 'q', 'queued', { mandatory: true });
  await publish(channel, 'amq.direct', 'k', 'returned', { mandatory: true });
  expect(bodies(returned)).toEqual(['returned']);
  expect(returned[0].fields).toEqual({
    replyCode: 312,
    replyText: 'NO_ROUTE',
    exchange: 'amq.direct',
    routingKey: 'k',
  });
});

test('returns keep their order, and each comes before its confirm', async ({ channel }) => {
  const returned = returns(channel);
  const sent = Array.from({ length: 50 }, (_, index) => String(index));
  const early = [];
  for (const body of sent) {
    channel.publish('', 'absent', Buffer.from(body), { mandatory: true }, () => {
      if (!returned.map(text).includes(body)) early.push(body);
    });
  }
  await channel.waitForConfirms();
  expect(returned.map(text)).toEqual(sent);
  expect(early).toEqual([]);
});

test('a burst is confirmed in full and stays in order, persistent or not', async ({ channel }) => {
  await channel.assertQueue('q');
  const sent = Array.from({ length: 1000 }, (_, index) => String(index));
  for (const body of sent) channel.sendToQueue('q', Buffer.from(body), { persistent: body % 3 === 0 });
  await channel.waitForConfirms();
  const consumer = await collect(channel, 'q', { noAck: true });
  expect(bodies(await consumer.take(sent.length))).toEqual(sent);
});

test('what precedes a refused publish is kept, and what follows is dropped', async ({ channel, attempt }) => {
  await channel.assertQueue('q');
  const burst = (c) => {
    for (const name of ['', 'absent', '']) c.publish(name, 'q', Buffer.alloc(0));
  };
  expect(await attempt(burst)).toBe(missing('basic.publish', exchange('absent')));
  expect(await depth(channel, 'q')).toBe(1);
});
