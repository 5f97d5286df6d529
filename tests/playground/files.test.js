import { inflateSync } from 'node:zlib';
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
  await expect.poll(async () => (await app.names()).sort()).toEqual(['amq.gen-abc', 'amq.topic', 'dead', 'orders']);
  await textOf(app.card('amq.gen-abc')).toContain('not simulated');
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
    ['{}', /no queues, exchanges or bindings/],
    ['[]', /no events/],
    ['[{"type": "published"}]', /time of event 1 is wrong/],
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
    ['#design=%%%', /link is damaged.*cut short/],
    ['#example=constructor', /no such example/],
    [linkTo({ producers: [{ name: 'p', rate: 1e9 }] }), /rate of producer p is wrong. Write a number from 0 to 10,000/],
    [linkTo({ consumers: [{ name: 'c', queue: 'missing' }] }), /NOT_FOUND/],
    [linkTo({ padding: ' '.repeat(21e6) }), /over 20 MB/],
  ]) {
    await app.page.goto(app.url + fragment);
    await check(message);
  }
  await app.page.reload();
  await expect.poll(() => app.names()).toEqual(names);
});

test.each(['.', ').', '%E3%80%82', '%20and'])('a link with %s after it opens', async (tail) => {
  const app = await open(linkTo({ queues: [{ name: 'theirs' }] }) + tail);
  await app.card('theirs').waitFor();
  await app.page.goto(`${app.url}#example=simple${tail}`);
  await app.card('hello').waitFor();
});

test('names and bodies from a link stay text', async () => {
  const name = `'"><img src=x onerror=alert(1)>`;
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
