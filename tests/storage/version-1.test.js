// All of `version-1/` was written by Leveret 0.1.0, and must never be rewritten.
import { cpSync, readFileSync } from 'node:fs';
import { Broker } from 'leveret';
import { describe, expect, onTestFinished, test } from 'vitest';
import { newLocation } from './support/directory.js';
import definitions from './version-1/everything.json';

const bodies = (messages) => messages.map((message) => message.text());

/** A seeded manual clock starts at the moment when the stores were begun. */
const OPTIONS = { clock: 'manual', seed: 1 };

function copyOf(name) {
  const location = newLocation();
  cpSync(new URL(`version-1/${name}`, import.meta.url), location, { recursive: true });
  return location;
}

/** The second time, it finds whatever the first opening wrote. */
async function openTwice(location) {
  await (await Broker.open(location, OPTIONS)).close();
  return Broker.open(location, OPTIONS);
}

test('a store with small segments and every kind of record opens whole', async () => {
  const broker = await Broker.open(copyOf('records'), OPTIONS);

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

test('a store with arguments nested 64 deep opens, though the release that wrote it could not read it', async () => {
  const nested = (depth) => (depth === 0 ? 'bottom' : { a: nested(depth - 1) });
  const broker = await openTwice(copyOf('deep'));
  expect(broker.exportDefinitions()).toMatchObject({
    policies: [{ name: 'deep', definition: { 'queue-master-locator': nested(63) } }],
    exchanges: [{ name: 'deep', arguments: nested(64) }],
    queues: [{ name: 'deep', arguments: nested(64) }],
    bindings: [{ source: 'deep', destination: 'deep', arguments: nested(64) }],
  });
  expect(broker.publish('deep', '', 'new', { headers: nested(64) })).toBe(1);
  expect(bodies(broker.peek('deep'))).toEqual(['kept', 'new']);
  await broker.close();
});

test('dates and bigints in headers keep their types', () => {
  const broker = Broker.restore(readFileSync(new URL('version-1/typed-headers.snapshot', import.meta.url)), OPTIONS);
  expect(broker.get('q').properties.headers).toEqual({
    sentAt: new Date(1_234_567),
    count: 7n,
    nested: { values: [new Date(5), 5n, 2 ** 40] },
  });
});

describe.each([
  ['a store', () => openTwice(copyOf('everything'))],
  [
    'a snapshot',
    () => Broker.restore(readFileSync(new URL('version-1/everything.snapshot', import.meta.url)), OPTIONS),
  ],
])('%s with every kind of definition and queue', (kind, load) => {
  const isSnapshot = kind === 'a snapshot';
  async function open() {
    const broker = await load();
    onTestFinished(() => broker.close());
    return broker;
  }

  test('has the definitions that its own release exported', async () => {
    const broker = await open();
    if (isSnapshot) {
      expect(bodies(broker.peek('transient'))).toEqual(['passing']);
      broker.deleteQueue('transient');
    }
    const exported = broker.exportDefinitions();
    for (const [section, entries] of Object.entries(definitions)) {
      expect(exported[section], section).toHaveLength(entries.length);
      for (const entry of entries) expect(exported[section], section).toContainEqual(expect.objectContaining(entry));
    }
  });

  test('has its messages, in order', async () => {
    const broker = await open();
    const clerk = broker.connect({ vhost: 'shop', username: 'clerk', password: 'secret' }).channel();
    expect(clerk.peek('orders').map((each) => [each.json().order, each.redelivered])).toEqual([
      [1, true],
      [2, false],
    ]);
    expect(bodies(broker.peek('classic'))).toEqual(isSnapshot ? ['full', 'not persistent'] : ['full']);
    expect(broker.get('classic').properties).toMatchObject({
      contentType: 'text/plain',
      correlationId: 'c',
      timestamp: 1_700_000_000,
      headers: { text: 'é', list: [1, 2.5, null], table: { yes: true } },
    });
    expect(bodies(broker.peek('auto-delete'))).toEqual(['alternate']);
    expect(bodies(broker.peek('ranked'))).toEqual(['high', 'middle', 'low']);
    // Where a message that was given back stands among priorities depends on the RabbitMQ that is followed.
    expect(Object.fromEntries(broker.peek('quorum').map((each) => [each.text(), each.redelivered]))).toEqual({
      urgent: false,
      unacked: true,
      normal: false,
    });
    expect(broker.peek('stream').map((each) => each.properties.headers['x-stream-offset'])).toEqual([2, 3]);
    expect(broker.peek('dead')[0].properties.headers['x-death']).toMatchObject([{ queue: 'quorum', count: 1 }]);
    expect([...broker.get('日本語 ✓').body]).toEqual([0, 255]);
    await broker.advance(120_000);
    expect(bodies(broker.peek('dead'))).toEqual(['rejected', 'expired', 'delayed']);
  });

  test('routes as it did', async () => {
    const broker = await open();
    const initialOf = (key) => broker.explain('x-consistent-hash', key).queues[0][0];
    expect([...'abcdefghijkl'].map(initialOf).join('')).toBe('aacaaacaccar');
    expect(broker.explain('headers', '', { headers: { big: 2 ** 40 } }).queues).toEqual(['日本語 ✓']);
    expect(broker.explain('amq.topic', 'a.b.c').queues).toEqual(['ranked']);
    expect(broker.explain('direct', 'nowhere').queues).toEqual(['auto-delete']);
  });
});
