// All of `version-1/` was written by Leveret 0.1.0, and must never be rewritten.
import { cpSync } from 'node:fs';
import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { newLocation } from './support/directory.js';

const bodies = (messages) => messages.map((message) => message.text());

test('a store with small segments and every kind of record opens whole', async () => {
  const location = newLocation();
  cpSync(new URL('version-1/records', import.meta.url), location, { recursive: true });
  // A seeded manual clock starts at the moment when the store was written.
  const broker = await Broker.open(location, { clock: 'manual', seed: 1 });

  expect(broker.exportDefinitions()).toMatchObject({
    vhosts: [{ name: '/' }, { name: 'shop' }],
    users: [{ name: 'guest' }, { name: 'clerk', tags: ['management'] }],
    permissions: [{ user: 'guest' }, { user: 'guest' }, { user: 'clerk', vhost: 'shop', configure: '^$' }],
    policies: [{ name: 'cap', vhost: 'shop', pattern: '^orders$', definition: { 'max-length': 100 } }],
    exchanges: [{ name: 'events', type: 'topic' }, { name: 'delay' }],
    queues: ['orders', 'ranked', 'log', 'late', 'waiting'].map((name) => ({ name })),
    bindings: [{ source: 'events', destination: 'orders', routing_key: 'order.*' }, { source: 'delay' }],
  });

  const clerk = broker.connect({ vhost: 'shop', username: 'clerk', password: 'secret' }).channel();
  const [unacked, fresh] = [clerk.get('orders'), clerk.get('orders')];
  expect([unacked.json(), fresh.json(), clerk.get('orders')]).toEqual([{ order: 2 }, { order: 3 }, undefined]);
  expect(unacked).toMatchObject({
    exchange: 'events',
    routingKey: 'order.placed',
    redelivered: true,
    properties: { messageId: 'order-2', headers: { region: 'north', lines: [1, 2], 'x-delivery-count': 2 } },
  });
  expect(fresh.redelivered).toBe(false);
  expect(bodies(broker.peek('ranked'))).toEqual(['high', 'low']);
  expect(bodies(broker.peek('log'))).toEqual(['first', 'second']);

  await broker.advance(59_999);
  expect(broker.peek('late')).toEqual([]);
  await broker.advance(60_001);
  expect(bodies(broker.peek('late'))).toEqual(['expired', 'delayed']);
  await broker.close();
});
