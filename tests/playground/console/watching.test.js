import { expect, onTestFinished, test } from 'vitest';
import { Client as StompClient } from '../../conformance/stomp/client.js';
import { FREE_PORTS } from '../../server/command.js';
import { portOf } from '../../server/configuration/support.js';
import { ignore, range } from '../../server/helpers.js';
import { DESKTOP, PHONE, textOf } from '../page.js';
import { cellsOf, send, startBroker, useConsole } from './support.js';

const open = useConsole();

const SHOP = {
  exchanges: [{ name: 'orders', type: 'topic' }],
  queues: [
    { name: 'billing', arguments: { 'x-dead-letter-exchange': 'missing' } },
    { name: '<b>emails</b>' },
    { name: 'idle' },
  ],
  bindings: [{ source: 'orders', destination: 'billing', destination_type: 'queue', routing_key: 'order.*' }],
};

test('the overview says which queues are backing up and why, and leads to the connection at fault', async () => {
  const broker = await startBroker(SHOP);
  const { channel, closed } = await broker.client('billing-worker');
  await channel.prefetch(2);
  await channel.consume('billing', ignore, { consumerTag: 'hung' });
  for (const queue of ['billing', '<b>emails</b>']) await send(channel, queue, range(5).map(String));
  const app = await open(broker);
  await cellsOf(app.rows('Queues that need attention')).toMatch(
    /^billing .*Not acking hung on billing-worker for \d+ s 3 2 1 .*\| <b>emails<\/b> No consumer 5 0 0 [^|]*$/,
  );
  await app.follow('billing-worker');
  await textOf(app.main).toContain('AMQP 0-9-1');
  await app.act('Close connection', {}, 'Closed billing-worker');
  await closed;
  await app.follow('Problems');
  await textOf(app.main).toMatch(/billing ?missing Dead letters are lost/);
});

test('a retry queue and a waiting will need no attention, but a backlog with a TTL does', async () => {
  const expiring = (name, ttl) => ({ name, arguments: { 'x-message-ttl': ttl, 'x-dead-letter-exchange': 'nowhere' } });
  const queues = [
    expiring('retry', 600_000),
    expiring('emails', 86_400_000),
    expiring('jobs', 600_000),
    { name: 'mqtt-will-pump', arguments: { 'x-dead-letter-exchange': 'amq.topic' } },
    { name: 'readings' },
  ];
  const bindings = [{ source: 'amq.topic', destination: 'readings', destination_type: 'queue', routing_key: '#' }];
  const broker = await startBroker({ queues, bindings });
  const { channel } = await broker.client('worker');
  for (const { name } of queues) await send(channel, name, ['a', 'b']);
  const { consumerTag } = await channel.consume('jobs', ignore, { noAck: true });
  await channel.cancel(consumerTag);
  await send(channel, 'jobs', ['c']);
  const app = await open(broker);
  await cellsOf(app.rows('Queues that need attention')).toMatch(
    /^emails [^|]*No consumer[^|]*\| readings No consumer[^|]*\| jobs [^|]*No consumer[^|]*$/,
  );
});

test('the graph has exact counts, both consumers that share a tag, and a way to each page', async () => {
  const broker = await startBroker(SHOP);
  const app = await open(broker, '#/%2F/queues/billing');
  await app.follow('Show in graph');
  await textOf(app.inspector).toContain('Queue billing');
  const { connection, channel } = await broker.client('checkout');
  for (const each of [channel, await connection.createChannel()])
    await each.consume('idle', ignore, { consumerTag: 'same' });
  await textOf(app.cards.filter({ hasText: 'Consumer' })).toMatch(/checkout.*\|.*checkout/);
  for (const _ of range(200)) channel.publish('orders', 'order.paid', Buffer.from('order'));
  await textOf(app.cards.filter({ hasText: 'Producer' })).toMatch(/checkout 200 sent/);
  await textOf(app.log).toContain('published checkout → orders');

  await app.page.getByLabel('Routing key').fill('order.sent');
  await textOf(app.graph.locator('[data-verdict=true]')).toBe('order.*');
  await app.follow('Open its page');
  await textOf(app.main).toContain('Ready 200');
});

test('a table of 10,000 queues draws few rows, and keeps its search and its order in the address', async () => {
  const broker = await startBroker({ queues: range(10_000).map((n) => ({ name: `queue-${n}` })) });
  await send((await broker.client('app')).channel, 'queue-7777', ['waiting']);
  const app = await open(broker, '#/%2F/queues');
  const rows = app.rows('Queues');
  await cellsOf(rows.first()).toMatch(/^queue-7777 No consumer/);
  expect(await rows.count()).toBeLessThan(100);
  await app.page.getByLabel('Search').fill('-99');
  await app.press('Name', 'Name');
  await app.page.reload();
  await textOf(app.region('Queues')).toContain('111 of 10,000');
  await cellsOf(rows.first()).toMatch(/^queue-9999/);
});

test.each([
  ['light, in English, on a desktop', { viewport: DESKTOP }],
  ['dark, in Chinese, on a phone', { viewport: PHONE, colorScheme: 'dark', locale: 'zh' }],
])('every page is accessible and fits: %s', async (_, options) => {
  const broker = await startBroker({
    ...SHOP,
    policies: [{ name: 'cap', pattern: '', definition: { 'max-length': 9 } }],
  });
  const { channel } = await broker.client('a-rather-long-name-'.repeat(8));
  await channel.consume('idle', ignore);
  await send(channel, 'billing', ['job']);
  const app = await open(broker, '', options);
  const lists = await app.page.locator('nav a[href^="#/"]').evaluateAll((links) => links.map(({ hash }) => hash));
  await app.page.goto(`${app.url}#/%2F/connections`);
  const connection = await app.main.getByRole('link').getAttribute('href');
  const details = ['queues/billing', 'exchanges/orders', 'users/guest'].map((path) => `#/%2F/${path}`);
  for (const hash of [...lists, ...details, connection]) {
    await app.page.goto(app.url + hash);
    await textOf(app.main).not.toMatch(/Loading|加载中/);
    expect.soft(await app.violations(), hash).toEqual([]);
    expect.soft(await app.page.evaluate(() => document.documentElement.scrollWidth), hash).toBe(options.viewport.width);
  }
});

test("what the audit finds in clients is in the page's language", async () => {
  const broker = await startBroker();
  const { channel } = await broker.client('billing');
  await channel.on('error', ignore).consume('missing', ignore).catch(ignore);
  const app = await open(broker, '#/%2F/problems', { locale: 'zh' });
  await textOf(app.main).toMatch(/以 404 关闭了 billing 的一个信道.*missing/);
  expect(await app.main.getByRole('img', { name: '连接' }).count()).toBe(1);
  expect(await app.main.locator('[lang=en]').count()).toBe(0);
});

test("a STOMP client is advised in STOMP's terms", async () => {
  const broker = await startBroker({}, [...FREE_PORTS, '--stomp-port', '0']);
  const client = new StompClient({ stompPort: portOf(broker.urls.at(-1)) });
  onTestFinished(() => client.socket.destroy());
  client.write('CONNECT');
  client.write('SEND', { destination: '/queue/jobs' });
  await client.call('BEGIN', { transaction: 'barrier' });
  const app = await open(broker, '#/%2F/problems');
  await textOf(app.main).toContain('Ask for a receipt on each SEND.');
});

test.each([
  ['over 10,000 queues', { queues: range(10_001).map((number) => ({ name: `q${number}` })) }],
  [
    'a queue that only its release takes',
    { queues: [{ name: 'old', arguments: { 'x-stream-filter-size-bytes': 32 } }] },
  ],
  ['nothing odd', { queues: [] }],
])("in a vhost with %s, the graph follows a key to a policy's alternate exchange", async (_, { queues }) => {
  const definitions = {
    queues: [...queues, { name: 'strays' }],
    bindings: [{ source: 'amq.fanout', destination: 'strays', destination_type: 'queue', routing_key: '' }],
    policies: [{ name: 'ae', pattern: '^amq\\.direct$', definition: { 'alternate-exchange': 'amq.fanout' } }],
  };
  definitions.bindings.push({
    source: 'amq.direct',
    destination: 'strays',
    destination_type: 'queue',
    routing_key: 'a',
  });
  const app = await open(await startBroker(definitions, [...FREE_PORTS, '--rabbitmq', '3.13']), '#/%2F/graph');
  await app.tester.getByLabel('Exchange').selectOption('amq.direct');
  await app.tester.getByLabel('Routing key').fill('other');
  await textOf(app.tester).toMatch(/1 queue/);
});

test('the graph of a dead-letter queue does not copy the topology for each queue that feeds it', async () => {
  const dying = { 'x-dead-letter-exchange': 'amq.direct', 'x-dead-letter-routing-key': 'dead' };
  const broker = await startBroker({
    queues: [{ name: 'dead' }, ...range(100).map((number) => ({ name: `q${number}`, arguments: dying }))],
    bindings: [{ source: 'amq.direct', destination: 'dead', destination_type: 'queue', routing_key: 'dead' }],
  });
  const app = await open(broker, '#/%2F/queues/dead');
  await app.page.evaluate(() => {
    globalThis.copies = 0;
    WebAssembly.Instance = class extends WebAssembly.Instance {
      number = ++globalThis.copies;
    };
  });
  await app.follow('Show in graph');
  await textOf(app.inspector).toContain('Queue dead');
  const copies = await app.page.evaluate(() => globalThis.copies);
  expect(copies).toBeGreaterThan(0);
  expect(copies).toBeLessThan(10);
});
