import { Broker } from 'leveret';
import { expect } from 'vitest';
import { expectRefusal, test } from './fixtures.js';

const keys = (broker) => broker.peek('q').map(({ routingKey }) => routingKey);

test('a broker that comes back goes on with its events, and tells of nothing that it had', ({ broker }) => {
  broker.bindQueue('q', 'amq.rabbitmq.event', 'queue.*');
  broker.bindQueue('q', 'amq.rabbitmq.event', 'binding.*');
  broker.purgeQueue('q');
  const restored = Broker.restore(broker.snapshot());
  restored.declareQueue('new');
  expect(keys(restored)).toEqual(['queue.created']);
});

test('no event holds a password', ({ broker }) => {
  broker.bindQueue('q', 'amq.rabbitmq.event', '#');
  broker.addUser('app', 'sesame');
  broker.setParameter('shovel', 's', {
    'src-uri': 'amqp://a:sesame@b.invalid',
    'src-queue': 'a',
    'dest-uri': 'amqp://',
  });
  expect(keys(broker)).toEqual(['binding.created', 'user.created', 'parameter.set']);
  expect(JSON.stringify(broker.peek('q').map(({ properties }) => properties))).not.toMatch(/sesame|password/);
});

test('only the vhost / has the exchange, and no client may publish to it', ({ broker, channel }) => {
  broker.addVhost('v');
  expectRefusal(() => broker.vhost('v').checkExchange('amq.rabbitmq.event'), 404);
  channel.checkExchange('amq.rabbitmq.event');
  expectRefusal(() => channel.publish('amq.rabbitmq.event', 'user.deleted', ''), 403);
});
