import { expect } from 'vitest';
import { names, test } from './fixtures.js';
import { message, method } from './frames.js';

const noWait = (name, fields) => method(name, { ...fields, noWait: true });
const toQueue = (content) => message({ routingKey: 'q' }, content);

test('no-wait topology methods take effect and get no answer', async ({ client }) => {
  const link = { source: 'amq.fanout', destination: 'x' };
  const probe = (content) => message({ exchange: 'amq.fanout', mandatory: true }, content);
  const received = await client.replies(
    noWait('exchange.declare', { exchange: 'x', type: 'fanout' }),
    noWait('exchange.bind', link),
    noWait('queue.declare', { exclusive: true }),
    noWait('queue.bind', { exchange: 'x' }),
    probe('purged'),
    noWait('queue.purge'),
    probe('kept'),
    method('basic.get'),
    noWait('exchange.unbind', link),
    probe('unbound'),
    noWait('exchange.bind', link),
    noWait('queue.delete'),
    probe('queue deleted'),
    noWait('exchange.delete', { exchange: 'x' }),
  );
  expect(received.map(({ name, body }) => `${name} ${body}`)).toEqual([
    'basic.get-ok kept',
    'basic.return unbound',
    'basic.return queue deleted',
  ]);
  expect(await client.refusal(noWait('exchange.declare', { exchange: 'x', passive: true }))).toBe(
    "channel 404 exchange.declare: NOT_FOUND - no exchange 'x' in vhost 'V'",
  );
});

test('no-wait consume and cancel get no answer', async ({ client }) => {
  client.write(toQueue('a'), noWait('basic.consume', { queue: 'q', consumerTag: 't' }));
  expect(await client.next()).toMatchObject({ name: 'basic.deliver', consumerTag: 't', body: 'a' });
  client.write(noWait('basic.cancel', { consumerTag: 't' }), toQueue('b'));
  expect(await client.call('basic.get', { queue: 'q' })).toMatchObject({ name: 'basic.get-ok', body: 'b' });
});

test('consume-ok comes before the first delivery', async ({ client }) => {
  client.write(toQueue('a'), method('basic.consume', { queue: 'q' }));
  expect(names([await client.next(), await client.next()])).toEqual(['basic.consume-ok', 'basic.deliver']);
});

test('only a client that asks for them gets cancel notices', async ({ client, open }) => {
  const unaware = await open({ capabilities: {} });
  for (const each of [unaware, client]) await each.call('basic.consume', { queue: 'q', consumerTag: 't' });
  await (await open()).call('queue.delete', { queue: 'q' });
  expect(await client.next()).toEqual({ name: 'basic.cancel', channel: 1, consumerTag: 't', noWait: true });
  expect(await unaware.replies()).toEqual([]);
});

test('confirms count from the first confirm.select, and follow their returns', async ({ client }) => {
  client.write(toQueue('not counted'), noWait('confirm.select'), toQueue('first'));
  expect(await client.next()).toMatchObject({ name: 'basic.ack', deliveryTag: 1 });
  expect(await client.call('confirm.select')).toMatchObject({ name: 'confirm.select-ok' });
  client.write(message({ routingKey: 'absent', mandatory: true }));
  expect([await client.next(), await client.next()]).toMatchObject([
    { name: 'basic.return' },
    { name: 'basic.ack', deliveryTag: 2 },
  ]);
});

test('recover-async requeues without an answer', async ({ client }) => {
  const get = method('basic.get', { queue: 'q' });
  expect(await client.replies(toQueue('a'), get, method('basic.recover-async', { requeue: true }), get)).toMatchObject([
    { body: 'a', deliveryTag: 1, redelivered: false },
    { body: 'a', deliveryTag: 2, redelivered: true },
  ]);
});

test('flow on and access.request are answered and mean nothing', async ({ client }) => {
  expect(await client.call('channel.flow', { active: true })).toEqual({
    name: 'channel.flow-ok',
    channel: 1,
    active: true,
  });
  expect(await client.call('access.request', { realm: '/data' })).toEqual({
    name: 'access.request-ok',
    channel: 1,
    ticket: 1,
  });
});

test('what RabbitMQ leaves out of the protocol closes the connection', ({ refusals }) => {
  const notImplemented = (name, detail) => `connection 540 ${name}: NOT_IMPLEMENTED - ${detail}`;
  return refusals([
    [method('channel.flow', { active: false }), notImplemented('channel.flow', 'active=false')],
    [method('basic.qos', { prefetchSize: 5 }), notImplemented('basic.qos', 'prefetch_size!=0 (5)')],
    [method('basic.recover', { requeue: false }), notImplemented('basic.recover', 'requeue=false')],
    [method('basic.recover-async', { requeue: false }), notImplemented('basic.recover-async', 'requeue=false')],
    [message({ exchange: 'absent', immediate: true }), notImplemented('basic.publish', 'immediate=true')],
  ]);
});
