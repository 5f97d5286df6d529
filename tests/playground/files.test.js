import { readFile } from 'node:fs/promises';
import { inflateSync } from 'node:zlib';
import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';
import { linkTo } from './site.js';
import { manyQueues } from './topologies.js';

const open = usePlayground();

const queue = (vhost, name) => ({ vhost, name, durable: true, auto_delete: false, arguments: {} });
const DEFINITIONS = {
  users: [{ name: 'alice', password_hash: 'kI3GCqW5JLMJa4iX1lo7X4D6XbYqlLgxIs30+P6tENUV2POR', tags: [] }],
  vhosts: [{ name: 'shop' }, { name: 'mail' }],
  parameters: [
    { vhost: 'shop', component: 'shovel', name: 'out', value: { 'dest-uri': 'amqp://alice:secret@example.test' } },
    {
      vhost: 'shop',
      component: 'operator_policy',
      name: 'cap',
      value: { pattern: '.*', definition: { 'max-length': 7 } },
    },
  ],
  policies: [
    {
      vhost: 'shop',
      name: 'dlx',
      pattern: '^orders$',
      'apply-to': 'queues',
      definition: { 'dead-letter-exchange': 'dead' },
    },
  ],
  exchanges: [{ ...queue('shop', 'dead'), type: 'fanout' }],
  queues: [queue('shop', 'orders'), queue('shop', 'amq.gen-abc'), queue('mail', 'outbox')],
  bindings: [
    { vhost: 'shop', source: 'amq.topic', destination: 'orders', destination_type: 'queue', routing_key: 'order.*' },
    { vhost: 'shop', source: 'amq.rabbitmq.log', destination: 'orders', destination_type: 'queue', routing_key: '#' },
  ],
};

test('a definitions file is laid out, vhost by vhost, with its policies at work', async () => {
  const app = await open();
  await app.drop(DEFINITIONS);
  await expect.poll(async () => (await app.names()).sort()).toEqual(['amq.topic', 'dead', 'orders']);
  await textOf(app.page.getByRole('status')).toMatch(/does not apply here.*amq\.gen-abc.*amq\.rabbitmq\.log/);
  await textOf(app.card('orders')).toContain('max 7');
  expect(await app.graph.locator('[data-id^=dead-letter]').count()).toBe(1);
  await app.page.getByLabel('Vhost').selectOption('mail');
  await expect.poll(() => app.names()).toEqual(['outbox']);
});

test('a link carries the design to another browser, and no user, hash or URI', async () => {
  const app = await open();
  await app.drop(DEFINITIONS);
  await app.card('orders').waitFor();
  await app.press('Share');
  const { hash } = new URL(await app.page.getByLabel('Link').inputValue());
  const shared = inflateSync(Buffer.from(hash.replace('#design=', ''), 'base64url')).toString();
  const saved = await app.page.evaluate(() => JSON.stringify(localStorage));
  expect(shared + saved).not.toMatch(/alice|kI3G|secret|amqp:|guest/);
  const other = await open(hash);
  await expect.poll(() => other.names()).toEqual(await app.names());
});

async function exported(app) {
  await app.press('Export');
  const [download] = await Promise.all([app.page.waitForEvent('download'), app.press('Download')]);
  return JSON.parse(await readFile(await download.path(), 'utf8'));
}

test("a vhost's settings come out as they went in", async () => {
  const metadata = { default_queue_type: 'quorum', description: 'The shop', tags: ['eu'] };
  const app = await open();
  await app.drop({
    vhosts: [{ name: 'shop', metadata }],
    queues: [{ ...queue('shop', 'orders'), arguments: { 'x-queue-type': 'classic' } }],
  });
  await app.card('orders').waitFor();
  expect(await exported(app)).toMatchObject({ vhosts: [{ name: 'shop', metadata }], queues: [{ type: 'classic' }] });
});

test('exported definitions make the same topology in another broker', async () => {
  const definitions = await exported(await open('#example=retry'));
  expect([definitions.users, definitions.vhosts]).toEqual([[], []]);
  const broker = new Broker({ definitions });
  expect(broker.explain('work', 'pay').queues).toEqual(['payments']);
  expect(broker.inspect('queues').map((each) => each.deadLetterExchange)).toEqual(['retry', 'work']);
});

test('a file of 500 queues can be searched and edited', async () => {
  const app = await open();
  await app.page.locator('input[type=file]').setInputFiles({
    name: 'big.json',
    mimeType: 'application/json',
    buffer: Buffer.from(JSON.stringify(manyQueues(500, 20))),
  });
  await app.card('exchange-0').waitFor();
  await app.page.getByLabel('Search').fill('QUEUE-437');
  await expect.poll(() => app.names()).toEqual(['exchange-17', 'queue-437']);
  await app.edit('queue-437', { 'Max length': 3 });
  await textOf(app.card('queue-437')).toContain('max 3');
});

test('queues that share a retry loop are laid out in one column', async () => {
  const names = ['a', 'b', 'c'];
  const deadLetters = (exchange) => ({ 'x-dead-letter-exchange': exchange });
  const app = await open(
    linkTo({
      exchanges: [{ name: 'events' }, { name: 'retry' }, { name: 'again' }],
      queues: [
        ...names.map((name) => ({ name, arguments: deadLetters('retry') })),
        { name: 'wait', arguments: deadLetters('again') },
      ],
      bindings: [
        { source: 'retry', destination: 'wait' },
        ...names.flatMap((destination) => ['events', 'again'].map((source) => ({ source, destination }))),
      ],
    }),
  );
  await app.card('wait').waitFor();
  await expect.poll(async () => (await app.card('events').boundingBox()).x).toBeGreaterThan(0);
  const lefts = await Promise.all([...names, 'retry'].map(async (name) => (await app.card(name).boundingBox()).x));
  expect(lefts.slice(1, 3)).toEqual([lefts[0], lefts[0]]);
  expect(lefts[3]).toBeGreaterThan(lefts[0]);
});

test('a history is replayed, with the topology and the counts that it shows', async () => {
  const broker = new Broker({ history: true, clock: 'manual' });
  broker.declareExchange('orders', 'topic');
  broker.declareQueue('new', { deadLetterExchange: '', deadLetterRoutingKey: 'failed' });
  broker.declareQueue('failed');
  broker.bindQueue('new', 'orders', 'order.*');
  broker.consume('new', (message) => (message.text() === 'bad' ? broker.reject(message, false) : broker.ack(message)), {
    consumerTag: 'clerk',
  });
  for (const body of ['good', 'bad']) broker.publish('orders', 'order.paid', body);
  broker.flush();

  const app = await open();
  await app.drop(broker.history());
  await app.card('clerk').waitFor();
  expect((await app.names()).sort()).toEqual(['(default)', 'broker', 'clerk', 'failed', 'new', 'orders']);
  await app.rewind();
  await app.step(2);
  await textOf(app.card('new')).toContain('1 ready 0 unacked');
  await app.step(broker.history().length - 2);
  await textOf(app.card('new')).toContain('0 ready 0 unacked');
  await app.card('failed').click();
  await textOf(app.inspector).toContain('bad failed');
  expect(await app.button('Step').isDisabled()).toBe(true);
  await app.press('Back to the playground');
  await app.card('logs').waitFor();
});

test('a damaged file or link gets a message, and leaves the work alone', async () => {
  const app = await open();
  await app.edit('logs', { Name: 'mine' });
  const names = await app.names();
  const check = async (message) => {
    await textOf(app.alert).toMatch(message);
    expect(await app.names()).toEqual(names);
    await app.alert.getByRole('button').click();
  };
  for (const [file, message] of [
    ['{"queues": [', /not valid JSON/],
    ['{"name": "a package"}', /not a definitions file/],
    ['[]', /no events/],
    ['[{"type": "published"}]', /0\.time/],
    [{ exchanges: [{ ...queue('/', 'x'), type: 7 }] }, /dropped\.json could not be opened/],
  ]) {
    await app.drop(file);
    await check(message);
  }
  const buffer = Buffer.from('{"queues": [{"name": "café"}]}', 'latin1');
  await app.page.locator('input[type=file]').setInputFiles({ name: 'old.json', mimeType: 'application/json', buffer });
  await check(/save the file as UTF-8/);
  for (const [fragment, message] of [
    [linkTo({ queues: [{ name: 'cut' }] }).slice(0, -6), /link is damaged/],
    ['#design=%%%', /link is damaged/],
    ['#example=constructor', /no such example/],
    [linkTo({ producers: [{ name: 'p', rate: 1e9 }] }), /producers\.0\.rate/],
    [linkTo({ consumers: [{ name: 'c', queue: 'missing' }] }), /NOT_FOUND/],
    [linkTo({ padding: ' '.repeat(21e6) }), /over 20 MB/],
  ]) {
    await app.page.goto(app.url + fragment);
    await check(message);
  }
  await app.page.reload();
  await expect.poll(() => app.names()).toEqual(names);
});

test('edited work that links have replaced can be had back after a reload', async () => {
  const app = await open();
  await app.edit('logs', { Name: 'mine' });
  await app.page.goto(`${app.url}#example=simple`);
  await app.card('hello').waitFor();
  await app.page.goto(app.url + linkTo({ queues: [{ name: 'theirs' }] }));
  await app.card('theirs').waitFor();
  await app.page.reload();
  await app.card('theirs').waitFor();
  await app.press('Undo');
  await app.card('mine').waitFor();
});

test('damaged saved work gives way to an example, with a message', async () => {
  const app = await open();
  await app.page.evaluate(() => localStorage.setItem('leveret.work', '{"work": {"design": 5}}'));
  await app.page.reload();
  await textOf(app.alert).toContain('saved work could not be read');
  await app.card('logs').waitFor();
});

test('names and bodies from a link stay text', async () => {
  const name = `"'><img src=x onerror=alert(1)>`;
  const app = await open(
    linkTo({
      exchanges: [{ name }],
      queues: [{ name }, { name: '__proto__' }],
      bindings: [{ source: name, destination: name, routingKey: name }],
      producers: [{ name: 'sender', exchange: name, keys: [name], body: name }],
    }),
  );
  await app.card('__proto__').click();
  await app.card(name).last().click();
  await app.inspector
    .getByRole('button', { name: `${name} ${name}` })
    .first()
    .click();
  await textOf(app.inspector.locator('pre')).toBe(name);
  expect(await app.page.locator('main img').count()).toBe(0);
});
