// Reading, moving and deleting the messages of a queue, wherever they stand.
import { once } from 'node:events';
import { request } from 'node:http';
import { Broker } from 'leveret';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  apiAt,
  basic,
  EVERYTHING,
  eventually,
  ignore,
  newBroker,
  range,
  serve,
  temporaryDirectory,
} from '../helpers.js';

const bodies = (broker, queue) => broker.peek(queue).map((message) => message.text());
const DEAD_LETTERS = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };

/** The paths of one queue's messages. `act` is for all of them, unless the body has `ids`. */
function browser(api, queue) {
  const path = `live/%2F/queues/${queue}/messages`;
  const list = async (query = '') => (await api(`GET ${path}?${query}`)).body;
  async function act(verb, body = {}) {
    const { edition, end } = await list('limit=0');
    return api(`POST ${path}/${verb}`, { edition, ...(!body.ids && { end }), ...body });
  }
  return { path, list, act };
}

/** `billing` and `shipping` both get each order, and both dead-letter to `dead`. */
async function shop(broker = newBroker()) {
  const server = await serve(broker);
  broker.declareExchange('orders', 'fanout');
  broker.declareQueue('dead');
  for (const queue of ['billing', 'shipping']) {
    broker.declareQueue(queue, { arguments: DEAD_LETTERS });
    broker.bindQueue(queue, 'orders', '');
  }
  const fail = (queue) => broker.reject(broker.get(queue), false);
  return { ...server, fail, ...browser(server.api, 'dead') };
}

describe.each([
  ['classic', { 'x-max-priority': 9 }],
  ['quorum', { 'x-queue-type': 'quorum' }],
])('a %s queue with priorities and returned messages', (_, args) => {
  async function mixed() {
    const { broker, api } = await serve();
    broker.declareQueue('jobs', { arguments: args });
    for (const n of range(30)) broker.sendToQueue('jobs', `${n}`, { priority: (n * 7) % 10 });
    for (const message of range(5).map(() => broker.get('jobs'))) broker.nack(message);
    return { broker, ...browser(api, 'jobs') };
  }

  test('is listed in the order of delivery from any place, and is not disturbed', async () => {
    const { broker, list } = await mixed();
    const [before, order] = [broker.inspect('queues'), bodies(broker, 'jobs')];
    for (const skip of range(32)) {
      const { total, messages } = await list(`skip=${skip}&limit=7`);
      expect([total, messages.map(({ body }) => body)]).toEqual([30, order.slice(skip, skip + 7)]);
    }
    expect(broker.inspect('queues')).toEqual(before);
  });

  test('loses just the messages that are deleted, and gives back all their memory', async () => {
    const { broker, list, act } = await mixed();
    const { messages } = await list();
    const [doomed, kept] = [0, 1].map((rest) => messages.filter((_, index) => index % 2 === rest));
    const ids = doomed.map(({ id }) => id).reverse();
    expect((await act('delete', { ids: [...ids, ids[0], 999] })).body).toEqual({ deleted: 15 });
    expect(bodies(broker, 'jobs').sort()).toEqual(kept.map(({ body }) => body).sort());
    expect((await act('delete')).body).toEqual({ deleted: 15 });
    expect(broker.inspect()).toMatchObject({ queues: [{ ready: 0, readyBytes: 0 }], totals: { memoryUsed: 0 } });
  });
});

test('a body comes whole, and as bytes that a browser will not show as a page', async () => {
  const { broker, api, httpUrl } = await serve();
  const body = Buffer.from(`<script>${'é'.repeat(100_000)}`);
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', body, { contentType: 'text/html' });
  const { path, list } = browser(api, 'jobs');
  const [{ id, ...listed }] = (await list()).messages;
  expect(listed).toMatchObject({ size: body.length, truncated: true, properties: { contentType: 'text/html' } });
  const response = await fetch(`${httpUrl}/api/${path}/${id}`, { headers: { authorization: basic('guest:guest') } });
  expect(response.headers.get('content-type')).toBe('application/octet-stream');
  expect(body.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  expect((await api(`GET ${path}/${id + 1}`)).status).toBe(404);
});

test('a stream can be read, and nothing can be taken from it', async () => {
  const { broker, api } = await serve();
  broker.declareQueue('log', { arguments: { 'x-queue-type': 'stream' } });
  broker.declareQueue('other');
  for (const n of range(5)) broker.sendToQueue('log', `${n}`);
  const { list, act } = browser(api, 'log');
  expect((await list('skip=3')).messages).toMatchObject([{ body: '3' }, { body: '4' }]);
  for (const verb of ['delete', 'move']) expect((await act(verb, { to: 'other' })).body.reason).toMatch(/stream/);
  expect([bodies(broker, 'log').length, bodies(broker, 'other')]).toEqual([5, []]);
});

test('a dead letter goes back only to the queue that it died in, with its address and its properties', async () => {
  const { broker, fail, act } = await shop();
  broker.publish('orders', 'order.paid', 'one', { messageId: 'm1', priority: 3, headers: { big: 2n ** 60n } });
  fail('billing');
  const [{ properties }] = broker.peek('dead');
  expect((await act('move')).body).toEqual({ moved: 1 });
  const [back] = broker.peek('billing');
  expect([back.exchange, back.routingKey, back.properties]).toEqual(['orders', 'order.paid', properties]);
  expect([bodies(broker, 'shipping'), bodies(broker, 'dead')]).toEqual([['one'], []]);
});

test('those that have nowhere to go back to stay, and the others go', async () => {
  const { broker, fail, act } = await shop();
  broker.sendToQueue('dead', 'never died');
  broker.publish('orders', '', 'order');
  for (const queue of ['billing', 'shipping']) fail(queue);
  broker.deleteQueue('billing');
  expect((await act('move')).body).toMatchObject({ moved: 1, detail: { kind: 'NeverDied' } });
  expect([bodies(broker, 'dead'), bodies(broker, 'shipping')]).toEqual([['never died', 'order'], ['order']]);
});

test.each(['drop-head', 'reject-publish', 'reject-publish-dlx'])(
  'a move stops at a queue that is full, under %s',
  async (overflow) => {
    const { broker, act } = await shop();
    broker.declareQueue('small', { arguments: { 'x-max-length': 2, 'x-overflow': overflow, ...DEAD_LETTERS } });
    for (const n of range(4)) broker.sendToQueue('dead', `${n}`);
    expect((await act('move', { to: 'small' })).body).toMatchObject({ moved: 2, detail: { kind: 'QueueFull' } });
    expect([...bodies(broker, 'small'), '|', ...bodies(broker, 'dead')].join('')).toBe('01|23');
  },
);

test('messages that die again at once are each moved once, and are not dropped as a cycle', async () => {
  const { broker, act } = await shop();
  const expiring = (to) => ({ arguments: { ...DEAD_LETTERS, 'x-dead-letter-routing-key': to, 'x-message-ttl': 0 } });
  broker.declareQueue('first', expiring('second'));
  broker.declareQueue('second', expiring('dead'));
  for (const n of range(2500)) broker.sendToQueue('first', `${n}`);
  expect((await act('move', { to: 'first' })).body).toEqual({ moved: 2500 });
  expect(bodies(broker, 'dead')).toEqual(range(2500).map(String));
});

test('what came after the user looked is left alone, and so is a queue that was declared anew', async () => {
  const { broker, list, act } = await shop();
  broker.sendToQueue('dead', 'seen');
  const { edition, end } = await list();
  broker.sendToQueue('dead', 'later');
  expect((await act('delete', { end })).body).toEqual({ deleted: 1 });
  broker.deleteQueue('dead');
  broker.declareQueue('dead');
  broker.sendToQueue('dead', 'new');
  expect((await act('delete', { edition, end })).status).toBe(409);
  expect(bodies(broker, 'dead')).toEqual(['new']);
});

test('a client that leaves half-way loses nothing', async () => {
  const { broker, httpUrl, path, list } = await shop();
  const all = range(50_000).map(String);
  for (const body of all) broker.sendToQueue('dead', body);
  const { edition, end } = await list('limit=0');
  const sent = request(`${httpUrl}/api/${path}/move`, { method: 'POST', auth: 'guest:guest' }).on('error', ignore);
  await once(sent.end(JSON.stringify({ edition, end, to: 'billing' })), 'finish');
  await eventually(() => expect(broker.checkQueue('billing').messageCount).toBeGreaterThan(0));
  sent.destroy();
  await list('limit=0');
  expect([...bodies(broker, 'billing'), ...bodies(broker, 'dead')]).toEqual(all);
});

test('messages that are on disk alone can be read, moved and deleted, and a restart keeps the result', async () => {
  const directory = temporaryDirectory();
  const stored = await Broker.open(directory, { memoryLimit: 2 ** 20 });
  const { broker, list, act, close } = await shop(stored);
  for (const n of range(100)) broker.sendToQueue('dead', `${n}`.padEnd(20_000));
  const ids = (await list('skip=60&limit=10')).messages.map(({ id }) => id);
  expect((await act('move', { ids: ids.slice(2, 5), to: 'billing' })).body).toEqual({ moved: 3 });
  expect((await act('delete', { ids: [ids[9], ids[5], ids[1]] })).body).toEqual({ deleted: 3 });
  const numbers = async (from, query) => (await from(query)).messages.map(({ body }) => Number(body));
  const left = range(100).filter((n) => ![61, 62, 63, 64, 65, 69].includes(n));
  expect(await numbers(list, 'skip=58&limit=8')).toEqual(left.slice(58, 66));
  await close();
  await broker.close();

  const again = await Broker.open(directory);
  onTestFinished(() => again.close());
  expect([bodies(again, 'billing').map(Number), bodies(again, 'dead').map(Number)]).toEqual([[62, 63, 64], left]);
});

test('reading and deleting take read permission, and moving also takes write on the default exchange', async () => {
  const { broker, httpUrl, list } = await shop();
  broker.addUser('ann', 'secret', { tags: ['management'] });
  for (const body of ['one', 'two']) broker.sendToQueue('dead', body);
  const { edition, messages } = await list();
  const api = apiAt(httpUrl, 'ann:secret');
  const [path, body] = [browser(api, 'dead').path, { edition, ids: [messages[0].id], to: 'billing' }];
  async function statuses(permissions) {
    broker.setPermissions('ann', '/', { ...EVERYTHING, ...permissions });
    const answers = [
      await api(`GET ${path}`),
      await api(`POST ${path}/move`, body),
      await api(`POST ${path}/delete`, body),
    ];
    return [...answers.map(({ status }) => status), bodies(broker, 'dead').length];
  }
  expect(await statuses({ read: '^billing$' })).toEqual([401, 401, 401, 2]);
  expect(await statuses({ write: '^orders$' })).toEqual([200, 401, 200, 1]);
});

test('a request that chooses nothing clearly is refused', async () => {
  const { broker, api, path, act } = await shop();
  broker.sendToQueue('dead', 'kept');
  const unclear = [
    { end: undefined },
    { ids: [0], end: 1 },
    { ids: [0, 'x'] },
    { edition: null },
    { ids: range(10_001) },
  ];
  for (const body of unclear) expect((await act('delete', body)).status, JSON.stringify(body)).toBe(400);
  for (const query of ['skip=-1', 'limit=501']) expect((await api(`GET ${path}?${query}`)).status).toBe(400);
  expect((await act('move', { to: 'nowhere' })).status).toBe(404);
  expect(bodies(broker, 'dead')).toEqual(['kept']);
});
