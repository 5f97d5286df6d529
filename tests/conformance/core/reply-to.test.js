import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, ignore, publish, returns, roundTrip } from '../helpers.js';
import { since } from '../release.js';
import { failed, missing, queue, refused } from './texts.js';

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
  // Until an address became a queue of sorts, a reply counted as unroutable even though it arrived.
  expect(bodies(returned)).toEqual(since('4.2') ? [] : ['one']);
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
  // An address that is not even well formed crashes the connection on 3.13.
  const madeUp = since('4.2') ? `${REPLY_TO}.made.up` : `${address.slice(0, -8)}AAAAAA==`;
  await publish(channel, '', madeUp, 'c', { mandatory: true });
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
      since('4.2')
        ? failed('basic.consume', `only creator channel may consume from ${queue(address)}`)
        : missing('basic.consume', queue(address)),
    ],
    [(c) => c.deleteQueue(REPLY_TO), 'accepted'],
  ]);
});

test('an address cannot be bound', async ({ channel, attempt }) => {
  const { address } = await request(channel);
  const outcome = await attempt((c) => c.bindQueue(address, 'amq.direct', ''));
  const volatile = (method) => refused(method, 'cannot bind or unbind to a volatile (direct reply-to) queue');
  if (since('4.2.6')) {
    expect(outcome).toBe(volatile('queue.bind'));
    expect(await attempt((c) => c.unbindQueue(address, 'amq.direct', ''))).toBe(volatile('queue.unbind'));
  } else {
    expect(outcome).toBe(since('4.2') ? 'accepted' : missing('queue.bind', queue(address)));
  }
});
