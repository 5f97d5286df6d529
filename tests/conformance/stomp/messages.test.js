import { expect } from 'vitest';
import { collect, declareQueues, publish, typed } from '../helpers.js';
import { test, UNUSABLE } from './fixtures.js';

const destination = '/queue/q';

test('a MESSAGE has its own headers, then those of the user, then the properties', async ({ dial }) => {
  const client = dial();
  const { session } = (await client.logIn()).headers;
  await client.call('SUBSCRIBE', { destination, id: 'sub', ack: 'client' });
  client.write('SEND', { 'content-type': 'text/plain', z: 1, destination, a: 2, persistent: true }, 'body');
  expect((await client.take(1))[0].lines).toEqual([
    'subscription:sub',
    'destination:/queue/q',
    `message-id:T_sub@@${session}@@1`,
    'redelivered:false',
    `ack:T_sub@@${session}@@1`,
    'a:2',
    'z:1',
    'persistent:true',
    'content-type:text/plain',
    'content-length:4',
  ]);
});

const HEADERS = {
  'app-id': 'shop',
  'user-id': 'guest',
  type: 'order',
  timestamp: '1700000000',
  'amqp-message-id': 'm1',
  expiration: '60000',
  'reply-to': '/queue/replies',
  'correlation-id': 'c1',
  priority: '7',
  persistent: 'true',
  'content-encoding': 'identity',
  'content-type': 'text/plain',
};
const PROPERTIES = {
  appId: 'shop',
  userId: 'guest',
  type: 'order',
  timestamp: 1_700_000_000,
  messageId: 'm1',
  expiration: '60000',
  replyTo: '/queue/replies',
  correlationId: 'c1',
  priority: 7,
  deliveryMode: 2,
  contentEncoding: 'identity',
  contentType: 'text/plain',
};

test('to AMQP, headers become properties, and all the others become text headers', async ({ client, channel }) => {
  client.write('SEND', { destination, ...HEADERS, count: 1, 'content-length': 2, receipt: 'r' }, 'hi');
  await client.next();
  const headers = { count: '1', 'content-length': '2', receipt: 'r' };
  expect((await channel.get('q')).properties).toEqual({ ...PROPERTIES, headers });
});

test('from AMQP, properties become headers, and of the others only texts and long integers', async ({
  client,
  channel,
}) => {
  await client.call('SUBSCRIBE', { destination });
  const dropped = { small: 1, flag: true, list: ['a'], table: { a: 'b' }, real: 1.5, 'content-length': '9' };
  const headers = { text: 'a', long: typed('long', -5), big: 100_000, ...dropped };
  await publish(channel, '', 'q', '', { ...PROPERTIES, headers });
  const lines = Object.entries({ big: 100_000, long: -5, text: 'a', ...HEADERS }).map((pair) => pair.join(':'));
  expect((await client.take(1))[0].lines.slice(3)).toEqual(lines);
  await publish(channel, '', 'q', '', { deliveryMode: 1, replyTo: 'a/b' });
  expect((await client.take(1))[0].lines.slice(3)).toEqual(['reply-to:/reply-queue/a/b', 'persistent:1']);
});

test('some headers are refused', ({ errors }) =>
  errors([
    ['SEND', { destination, 'message-id': 1 }, "Invalid header: 'message-id' is not allowed on 'SEND'."],
    ['SEND', { destination, priority: 'high' }, UNUSABLE],
    ['SEND', { destination, timestamp: 'now' }, UNUSABLE],
    ['SEND', { destination, 'reply-to': '/user/me' }, UNUSABLE],
    ['SEND', { destination, 'user-id': 'other' }, expect.stringMatching(/user_id property set to 'other'.*closed/)],
    ['SEND', { destination, expiration: 'soon' }, expect.stringMatching(/invalid expiration 'soon'.*closed/)],
  ]));

test('a /temp-queue brings replies to the connection that named it', async ({ open }) => {
  const [asker, other, responder] = [await open(), await open(), await open()];
  await responder.call('SUBSCRIBE', { destination });
  await asker.sendAll(destination, ['1', '2'], { 'reply-to': '/temp-queue/t' });
  await other.sendAll(destination, ['3'], { 'reply-to': '/temp-queue/t' });
  const addresses = (await responder.take(3)).map(({ headers }) => headers['reply-to']);
  expect(addresses[0]).toMatch(/^\/reply-queue\/amq\.gen-/);
  expect(addresses.map((address) => address === addresses[0])).toEqual([true, true, false]);
  await responder.sendAll(addresses[0], ['answer']);
  const [{ body, headers }] = await asker.take(1);
  expect([body, headers.subscription, headers.ack]).toEqual(['answer', '/temp-queue/t', undefined]);
  expect(headers.destination).toBe(addresses[0].replace('/reply-queue', '/queue'));
});

test('requests and replies cross between STOMP and AMQP', async ({ client, channel, exists }) => {
  await declareQueues(channel, 'service', 'q');
  await client.sendAll('/amq/queue/service', ['ping'], { 'reply-to': '/temp-queue/t' });
  const { replyTo } = (await channel.get('service')).properties;
  await publish(channel, '', replyTo, 'pong');
  expect((await client.take(1))[0].body).toBe('pong');

  const replies = await collect(channel, 'amq.rabbitmq.reply-to', { noAck: true });
  await client.call('SUBSCRIBE', { destination });
  await publish(channel, '', 'q', 'ping', { replyTo: 'amq.rabbitmq.reply-to' });
  client.write('SEND', { destination: (await client.take(1))[0].headers['reply-to'] }, 'pong');
  expect(String((await replies.take(1))[0].content)).toBe('pong');

  await client.disconnect();
  await expect.poll(() => exists(replyTo)).toBe(false);
});
