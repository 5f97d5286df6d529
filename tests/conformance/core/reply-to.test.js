import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, ignore, publish, returns, roundTrip } from '../helpers.js';
import { failed, missing, queue } from './texts.js';

const REPLY_TO = 'amq.rabbitmq.reply-to';
const noAck = { noAck: true };

/** Listens for replies, sends a request, and gives the address at which the responder is told to answer. */
async function request(channel) {
  await channel.assertQueue('requests');
  const replies = await collect(channel, REPLY_TO, noAck);
  await publish(channel, '', 'requests', '', { replyTo: REPLY_TO });
  return { replies, address: (await channel.get('requests', noAck)).properties.replyTo };
}

test('replies reach the channel that asked, from any connection', async ({ connect, connection, channel }) => {
  const first = await request(channel);
  const second = await request(await connection.createConfirmChannel());
  expect(first.address).toMatch(/^amq\.rabbitmq\.reply-to\..+/);
  const responder = await (await connect()).createConfirmChannel();
  const returned = returns(responder);
  await publish(responder, '', second.address, 'for second');
  await publish(responder, '', first.address, 'one', { correlationId: 'id', mandatory: true });
  await publish(responder, '', 'absent', 'two', { CC: first.address });
  const replies = await first.replies.take(2);
  expect(bodies(replies)).toEqual(['one', 'two']);
  expect(replies[0]).toMatchObject({
    fields: { consumerTag: first.replies.consumerTag, deliveryTag: 2, exchange: '', routingKey: first.address },
    properties: { correlationId: 'id' },
  });
  expect(bodies(await second.replies.take(1))).toEqual(['for second']);
  expect(returned).toEqual([]);
});

test('an address looks like a queue for as long as its consumer lives', async ({ connection, channel, attempt }) => {
  const { replies, address } = await request(channel);
  const responder = await connection.createChannel();
  for (const name of [address, REPLY_TO]) {
    expect(await responder.checkQueue(name)).toEqual({ queue: name, messageCount: 0, consumerCount: 1 });
    expect(await responder.assertQueue(name)).toEqual({ queue: name, messageCount: 0, consumerCount: 1 });
  }
  await channel.cancel(replies.consumerTag);
  expect(await attempt((c) => c.checkQueue(address))).toBe(missing('queue.declare', queue(address)));
});

test('a reply to an earlier consumer does not reach the next', async ({ channel }) => {
  const earlier = await request(channel);
  await channel.cancel(earlier.replies.consumerTag);
  const later = await request(channel);
  await publish(channel, '', earlier.address, 'stale');
  await publish(channel, '', later.address, 'fresh');
  expect(bodies(await later.replies.take(1))).toEqual(['fresh']);
});

test('a reply is unroutable through another exchange or to a made-up address', async ({ channel }) => {
  const returned = returns(channel);
  const { replies, address } = await request(channel);
  await publish(channel, 'amq.direct', address, 'a', { mandatory: true });
  await publish(channel, '', REPLY_TO, 'b', { mandatory: true });
  await publish(channel, '', `${REPLY_TO}.made.up`, 'c', { mandatory: true });
  await roundTrip(channel);
  expect(bodies(returned)).toEqual(['a', 'b', 'c']);
  expect(replies.messages).toEqual([]);
});

test('misuse is refused', async ({ channel, outcomes }) => {
  const { address } = await request(channel);
  const listen = (c) => c.consume(REPLY_TO, ignore, { noAck: true, consumerTag: 't' });
  const ask = (c) => publish(c, '', 'requests', '', { replyTo: REPLY_TO });
  const noConsumer = failed('basic.publish', 'fast reply consumer does not exist');
  await outcomes([
    [ask, noConsumer],
    [
      (c) =>
        listen(c)
          .then(() => c.cancel('t'))
          .then(() => ask(c)),
      noConsumer,
    ],
    [(c) => c.consume(REPLY_TO, ignore), failed('basic.consume', 'reply consumer cannot acknowledge')],
    [(c) => listen(c).then(() => listen(c)), failed('basic.consume', 'reply consumer already set')],
    [
      (c) => c.consume('requests', ignore, { consumerTag: 't' }).then(() => listen(c)),
      "connection 530 basic.consume: NOT_ALLOWED - attempt to reuse consumer tag 't'",
    ],
    [(c) => c.get(REPLY_TO), missing('basic.get', queue(REPLY_TO))],
    [(c) => c.bindQueue(REPLY_TO, 'amq.direct', ''), missing('queue.bind', queue(REPLY_TO))],
    [
      (c) => c.consume(address, ignore, noAck),
      failed('basic.consume', `only creator channel may consume from ${queue(address)}`),
    ],
    [(c) => c.deleteQueue(REPLY_TO), 'accepted'],
  ]);
});
