// Lists are filtered, sorted and paged in the core, and written in slices.
import { once } from 'node:events';
import { get } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { apiAt, connect, EVERYTHING, eventually, ignore, range, serve } from '../helpers.js';

/** A little of everything, with values that are in no order. */
async function varied() {
  const server = await serve();
  const { broker, url } = server;
  for (const [index, name] of ['b', 'c', 'a'].entries()) {
    const n = [10, 2, 1][index];
    broker.addVhost(name, { description: `${n}`, defaultQueueType: index === 1 ? 'quorum' : 'classic' });
    broker.addUser(`user-${n}`, 'secret');
    broker.setPermissions(`user-${n}`, name, { ...EVERYTHING, read: `${index}|.*` });
    for (const operator of [false, true]) {
      const policy = { vhost: name, pattern: `${index}|q`, priority: n, definition: { 'max-length': 100 + n } };
      broker.setPolicy(`policy-${n}`, { ...policy, operator, applyTo: operator ? 'queues' : 'all' });
    }
    const address = `${url.replace('//', `//user-${n}:secret@`)}/${name}`;
    const { connection, channel } = await connect(address, { clientProperties: { connection_name: `app-${n}` } });
    for (const _ of range(index)) await connection.createChannel();
    await channel.prefetch(n);
    for (const count of [n + 3, 1]) {
      const [queue, exchange, isSmall] = [`q${count}`, `x${count}`, count === 1];
      const table = { 'x-max-length': 200 - count - index, 'x-queue-type': isSmall ? 'classic' : 'quorum' };
      await channel.assertExchange(exchange, isSmall ? 'topic' : 'fanout', { durable: isSmall, autoDelete: !isSmall });
      await channel.assertQueue(queue, { durable: !isSmall, exclusive: isSmall, arguments: table });
      await channel.bindQueue(queue, exchange, '#', { n: count });
      await channel.bindExchange(exchange, 'amq.direct', `key-${n}`);
      for (const _ of range(count)) channel.publish(exchange, '', Buffer.alloc(20 - n));
      await channel.waitForConfirms();
      await channel.consume(queue, ignore, { consumerTag: `tag-${count}`, noAck: isSmall, priority: count });
      await channel.checkQueue(queue);
    }
  }
  broker.connect().channel();
  broker.declareQueue('own');
  broker.consume('own', ignore);
  return server;
}

const isPlain = (value) => typeof value !== 'object';

/** An item's numbers, texts and flags, by their dotted paths. */
const columnsOf = (item, prefix = '') =>
  Object.entries(item).flatMap(([key, value]) => {
    if (isPlain(value)) return [[prefix + key, value]];
    return value === null || Array.isArray(value) ? [] : columnsOf(value, `${prefix}${key}.`);
  });

test.for([
  'vhosts',
  'exchanges',
  'queues',
  'bindings',
  'connections',
  'channels',
  'consumers',
  'users',
  'permissions',
  'policies',
  'operator-policies',
])('%s can be sorted by every column that it shows', async (path) => {
  const { api } = await varied();
  const items = (await api(`GET ${path}`)).body;
  expect(items.length).toBeGreaterThan(2);
  const columns = new Set(items.flatMap((item) => columnsOf(item).map(([name]) => name)));
  // It ends in a hash, and sorts as its routing key does.
  columns.delete('properties_key');
  for (const column of columns) {
    const sorted = (await api(`GET ${path}?sort=${encodeURIComponent(column)}`)).body;
    const values = sorted.flatMap((item) => new Map(columnsOf(item)).get(column) ?? []);
    expect.soft(values, column).toEqual([...values].sort((a, b) => (a < b ? -1 : Number(a > b))));
    expect(sorted).toHaveLength(items.length);
  }
});

test.for(['', '&sort_reverse=true', '&sort=messages', '&sort=messages&sort_reverse=true'])(
  'the pages of a list, with "%s", make up the whole of it',
  async (order) => {
    const { broker, api } = await serve();
    for (const index of range(1100)) {
      broker.declareQueue(`queue-${(index * 7) % 1100}`);
      for (const _ of range(index % 3)) broker.sendToQueue(`queue-${(index * 7) % 1100}`, '');
    }
    const list = async (query) => (await api(`GET queues?columns=name,messages${order}${query}`)).body;
    const pages = await Promise.all([1, 2, 3].map((page) => list(`&page=${page}&page_size=500`)));
    expect(pages.map((page) => page.item_count)).toEqual([500, 500, 100]);
    expect(pages.flatMap((page) => page.items)).toEqual(await list(''));
    for (const page of [4, 1e15]) {
      expect(await list(`&page=${page}&page_size=500`)).toMatchObject({ error: 'page_out_of_range' });
    }
  },
);

test('a name filter ignores case, and a pattern cannot hold up the broker', async () => {
  const { broker, api } = await serve();
  const awkward = 'replies.3f2b8c1e9d4a47f0b6c5d8e7a1b2c3d4.worker:1';
  for (const name of ['Orders.EU', 'orders-us', 'Écoles', awkward]) broker.declareQueue(name);
  const filter = (name, isPattern) => api(`GET queues?page=1&name=${encodeURIComponent(name)}&use_regex=${isPattern}`);
  const namesFor = async (...args) => (await filter(...args)).body.items.map(({ name }) => name);
  expect(await namesFor('ORDERS.', false)).toEqual(['Orders.EU']);
  expect(await namesFor('éC', false)).toEqual(['Écoles']);
  expect(await namesFor('^ORDERS.(?!us)', true)).toEqual(['Orders.EU']);
  expect(await namesFor('^([a-z0-9]+[._-]?)+$', true)).toEqual(['Orders.EU', 'orders-us']);
  expect((await filter('Orders', false)).body).toMatchObject({ filtered_count: 2, total_count: 4 });
  for (const pattern of ['(', '(a|){99999999}']) {
    expect(await filter(pattern, true)).toMatchObject({
      status: 400,
      body: { reason: expect.stringContaining('name cannot be used as a pattern') },
    });
  }
});

test('an export over HTTP is that of the class', async () => {
  const { broker, api } = await varied();
  expect((await api('GET definitions')).body).toEqual(broker.exportDefinitions());
});

test('the overview and the vhosts add up what their user may monitor', async () => {
  const { broker, httpUrl, api } = await varied();
  broker.addUser('user-2', 'secret', { tags: ['management'] });
  const { totals, queues, exchanges, connections, channels, consumers } = broker.inspect();
  expect((await api('GET overview')).body).toMatchObject({
    queue_totals: { messages_ready: totals.ready, messages_unacknowledged: totals.unacked },
    message_stats: { publish: totals.published },
    object_totals: Object.fromEntries(
      Object.entries({ queues, exchanges, connections, channels, consumers }).map(([key, all]) => [key, all.length]),
    ),
  });
  const asUser = apiAt(httpUrl, 'user-2:secret');
  expect((await asUser('GET overview')).body).toMatchObject({
    queue_totals: { messages_ready: 3, messages_unacknowledged: 2 },
    object_totals: { queues: 2, connections: 1, channels: 2, consumers: 2 },
  });
  expect((await asUser('GET vhosts')).body).toMatchObject([{ name: 'c', messages: 5 }]);
});

describe('an answer that is larger than a socket holds', () => {
  const COUNT = 20_000;
  const nameOf = (index) => `${index}`.padStart(250, '0');

  async function begin(path) {
    const server = await serve();
    for (const index of range(COUNT)) {
      server.broker.declareQueue(nameOf(index), { arguments: { note: 'x'.repeat(500) } });
      server.broker.bindQueue(nameOf(index), 'amq.direct', 'key');
    }
    const [response] = await once(get(`${server.httpUrl}${path}`, { auth: 'guest:guest', agent: false }), 'response');
    onTestFinished(() => response.destroy());
    // Other requests are served meanwhile. They take turns with this one, which could so have run to its end.
    for (const _ of range(300)) await server.api('GET version');
    return { ...server, response };
  }

  test.for(['/api/queues', '/api/definitions', '/metrics', '/api/live/%2F'])(
    '%s waits for its reader, and leaves out what has gone by then',
    async (path) => {
      const { broker, response } = await begin(path);
      broker.deleteQueue(nameOf(COUNT - 1));
      let text = '';
      for await (const chunk of response) {
        text += chunk;
        if (path.includes('live') && chunk.includes('\n')) break;
      }
      const tail = text.slice(-2000);
      expect([tail.includes(nameOf(COUNT - 2)), tail.includes(nameOf(COUNT - 1))]).toEqual([true, false]);
      if (path !== '/metrics') expect(() => JSON.parse(text)).not.toThrow();
    },
  );

  test('of definitions can be imported, though the topology changed while it was written', async () => {
    const { broker, response } = await begin('/api/definitions');
    broker.declareExchange('new', 'fanout');
    broker.declareQueue('new');
    broker.bindQueue('new', 'new');
    broker.deleteQueue(nameOf(0));
    const { broker: copy } = await serve();
    expect(copy.importDefinitions(await textOf(response))).toEqual({ warnings: [] });
    expect(copy.inspect('bindings')).toHaveLength(COUNT - 1);
  });

  test('is cut off when the broker closes', async () => {
    const { broker, response } = await begin('/api/queues');
    await broker.close();
    await expect(textOf(response)).rejects.toThrow('aborted');
  });
});

test('readers that stall can hold only so much memory, and give it back when they leave', async () => {
  const { broker, httpUrl, api } = await serve();
  for (const index of range(100_000)) broker.declareQueue(`queue-${index}`);
  const responses = [];
  const leave = () => {
    for (const response of responses) response.destroy();
  };
  onTestFinished(leave);
  while (responses.at(-1)?.statusCode !== 503) {
    expect(responses.length).toBeLessThan(100);
    responses.push((await once(get(`${httpUrl}/api/queues`, { auth: 'guest:guest', agent: false }), 'response'))[0]);
  }
  expect((await api('GET health/checks/alarms')).status).toBe(200);
  leave();
  await eventually(async () => expect((await api('GET queues?page=1000')).status).toBe(200));
});
