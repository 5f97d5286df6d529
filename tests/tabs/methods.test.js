import { listen } from 'leveret/node';
import { expect, test } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { EVERYTHING, newBroker } from '../server/helpers.js';
import { PATIENT } from './every-browser.js';
import { useTabs } from './support.js';

const newTab = useTabs(() => launchBrowser());
const openTab = async () => (await newTab()).open(PATIENT);

/** Uses every channel method. It awaits each, so it runs on both kinds of broker. */
async function tour(broker) {
  const seen = [];
  const note = async (call) => {
    try {
      seen.push(await call());
    } catch (error) {
      seen.push([error.name, error instanceof BrokerError, error.code, error.message, error.reason]);
    }
  };
  const show = (message) => message && [message.toJSON(), message.properties.headers.at instanceof Date];
  await broker.declareExchange('shop', 'topic');
  await broker.declareExchange('all', 'fanout');
  await broker.bindExchange('all', 'shop', '#');
  await note(() => broker.declareQueue('orders', { maxLength: 4, overflow: 'reject-publish' }));
  await broker.bindQueue('orders', 'shop', 'order.*');
  const headers = { at: new Date(5), big: 2n ** 60n, bytes: Uint8Array.of(1), list: [{ a: null }] };
  for (const body of ['text', new Uint16Array(9).subarray(1, 3), { when: new Date(0) }, new Date(0), 'too many']) {
    await note(() => broker.publish('shop', 'order.placed', body, { headers }));
  }
  await note(async () => (await broker.peek('orders')).map((message) => [show(message), message.traceId]));
  await note(async () => String(await broker.explain('shop', 'order')));
  const got = [await broker.get('orders'), await broker.get('orders'), await broker.get('orders')];
  await broker.nack(got[1], true);
  await broker.reject(got[2], false);
  await note(() => broker.ack(got[2]));
  await note(async () => show(await broker.get('orders', { noAck: true })));
  await broker.get('orders');
  await broker.recover();
  await broker.prefetch(1);
  for await (const message of broker.messages('orders', { consumerTag: 'loop' })) {
    seen.push(show(message));
    await broker.ack(message);
    break;
  }
  await note(() => broker.purgeQueue('orders'));

  await broker.consume('orders', (request) => broker.reply(request, request.json() ** 2), {
    noAck: true,
    consumerTag: 'squarer',
  });
  await note(async () => (await broker.request('', 'orders', 7)).json());
  await broker.cancel('squarer');
  await note(() => broker.request('', 'orders', 7, { timeout: 1 }));
  await note(() => broker.request('', 'nowhere', 7));

  await broker.unbindQueue('orders', 'shop', 'order.*');
  await broker.unbindExchange('all', 'shop', '#');
  await note(() => broker.inspect('bindings'));
  await note(() => broker.deleteQueue('orders'));
  await broker.deleteExchange('all');
  for (const wrong of [
    () => broker.checkQueue('orders'),
    () => broker.checkExchange('all'),
    () => broker.consume('orders', () => {}),
    () => broker.consume('orders'),
    () => broker.declareExchange('shop', 'direct'),
    () => broker.declareQueue('x', { durible: true }),
    () => broker.declareQueue('x'.repeat(256)),
    () => broker.sendToQueue('x', new Map()),
    () => broker.sendToQueue('x', 1, { mandatory: true }),
    () => broker.prefetch(-1),
  ]) {
    await note(wrong);
  }
  await broker.waitForConfirms();
  return seen;
}

test('from another tab, the channel methods do and refuse as those of a Broker', async () => {
  await openTab();
  const tab = await openTab();
  const expected = await tab.run(`async () => (${tour})(await Broker.open('plain'))`);
  expect(expected).toContain(49);
  expect(await tab.run(`() => (${tour})(broker)`)).toEqual(expected);
});

test('a store is either shared or has one broker, and the other way of opening it has a code for that', async () => {
  const [first, second] = [await openTab(), await newTab()];
  expect(await second.run(() => outcome(Broker.open('app')))).toBe('STORE_IN_USE');
  await first.run(async () => {
    await broker.declareQueue('jobs');
    broker.sendToQueue('jobs', 'sent before the close');
    await broker.close();
  });
  expect(await first.run(() => outcome(broker.checkQueue('jobs')))).toBe(504);
  expect(await second.run(async () => (await Broker.open('app')).get('jobs').text())).toBe('sent before the close');
  expect(await first.run(() => outcome(openShared('app')))).toBe('STORE_IN_USE');
});

test('an opening that fails says why, and keeps no lock', async () => {
  const tab = await newTab();
  const result = await tab.run(async () => {
    await new Promise((resolve) => (indexedDB.open('other', 3).onsuccess = resolve));
    const messages = [];
    for (const args of [['other'], [''], ['app', { clock: 'manual' }], ['app', { definitions: '{' }]]) {
      messages.push(await openShared(...args).catch(({ message }) => message));
    }
    return [messages, await navigator.locks.query()];
  });
  expect(result).toEqual([
    [
      'cannot open other: that database is not a Leveret store',
      'name must not be empty',
      expect.stringContaining("unknown option 'clock'"),
      expect.stringContaining('JSON'),
    ],
    { held: [], pending: [] },
  ]);
});

test('a tab of another version is refused, and does not take over', async () => {
  const tab = await newTab();
  const result = await tab.run(async () => {
    const lobby = new BroadcastChannel('leveret:app');
    lobby.onmessage = () => lobby.postMessage({ type: 'holding', version: 0 });
    await new Promise((held) => navigator.locks.request('leveret-holder:app', () => new Promise(() => held())));
    return openShared('app').catch(({ code, message }) => [code, message]);
  });
  expect(result).toEqual(['STORE_IN_USE', expect.stringContaining('another version')]);
});

test('arguments are copied as the call is made, and one that cannot be spoils no other call', async () => {
  const tab = await openTab();
  const result = await tab.run(async () => {
    await broker.declareQueue('jobs');
    const [buffer, headers] = [new Uint8Array(2 ** 20), { n: 1 }];
    const calls = [
      broker.sendToQueue('jobs', buffer.subarray(0, 2), { headers }),
      broker.sendToQueue('jobs', 'wrong', { headers: { f() {} } }),
    ];
    buffer[0] = headers.n = 2;
    const outcomes = await Promise.all(calls.map(outcome));
    const { body, properties } = await broker.get('jobs');
    return [outcomes, [...body], body.buffer.byteLength, properties.headers];
  });
  expect(result).toEqual([[1, 'TypeError'], [0, 0], 2, { n: 1 }]);
});

test('a cancel or a break loses nothing, and what a handler throws goes to the listener', async () => {
  const tab = await openTab();
  const result = await tab.run(async () => {
    await broker.declareQueue('jobs');
    await Promise.all(Array.from({ length: 2000 }, (_, index) => broker.sendToQueue('jobs', index)));
    for await (const _ of broker.messages('jobs', { noAck: true })) break;
    const handled = [];
    const error = await new Promise((resolve) => {
      broker.on('error', resolve).consume('jobs', async (message) => {
        handled.push(message.json());
        await broker.cancel(message.consumerTag);
        throw 'thrown';
      });
    });
    await broker.recover();
    const left = (await broker.peek('jobs')).map((message) => message.json());
    return { error, handled, first: left[0], isWhole: left.every((n, index) => n === index + 1), count: left.length };
  });
  expect(result).toEqual({ error: 'thrown', handled: [1], first: 1, isWhole: true, count: 1999 });
});

test("a shovel's news is heard while its start waits for storage", async () => {
  const tab = await openTab();
  const failure = await tab.run(async () => {
    await broker.declareQueue('outbox');
    const server = new Broker();
    server.faults.refuseConnections();
    intercept(server);
    // Nothing is stored, and so no call is answered, for as long as this transaction has requests.
    const { target } = await new Promise((resolve) => indexedDB.open('app').addEventListener('success', resolve));
    const [name] = target.result.objectStoreNames;
    const store = target.result.transaction(name, 'readwrite').objectStore(name);
    const hold = () => store.count().addEventListener('success', hold);
    hold();
    broker.sendToQueue('outbox', 'waiting');
    const route = { from: { queue: 'outbox' }, to: { url: 'ws://rabbit.invalid:15670' } };
    return new Promise((onError) => shovel(broker, { ...route, onError })).then(String);
  });
  expect(failure).toContain('could not be opened');
});

test("a plain broker's shovel logs in, and moves large messages both ways", async () => {
  const server = newBroker();
  server.addVhost('a/b');
  server.addUser('app', 'p@ss');
  server.setPermissions('app', 'a/b', EVERYTHING);
  server.vhost('a/b').declareQueue('echo');
  const url = new URL((await listen(server, { port: 0, webAmqpPort: 0 })).webAmqpUrl);
  Object.assign(url, { username: 'app', password: 'p@ss', search: 'vhost=a%2Fb&heartbeat=5' });
  const result = await (await newTab()).run(async (url) => {
    const broker = new Broker();
    for (const queue of ['out', 'in']) broker.declareQueue(queue);
    broker.sendToQueue('out', new Uint8Array(3 << 20).fill(7), { headers: { n: 1 } });
    await shovel(broker, { from: { queue: 'out' }, to: { url, queue: 'echo' } });
    await shovel(broker, { from: { url, queue: 'echo' }, to: { queue: 'in' } });
    const { body, properties } = await new Promise((resolve) => broker.consume('in', resolve));
    const refusal = (to) =>
      new Promise((onError) => shovel(broker, { from: { queue: 'out' }, to, onError }).catch(onError)).then(String);
    return [
      [body.length, body.at(-1), properties.headers],
      await refusal({ url: url.replace('p%40ss', 'wrong') }),
      await refusal({ url: 'amqp://127.0.0.1' }),
    ];
  }, url);
  expect(result).toEqual([
    [3 << 20, 7, { n: 1 }],
    expect.stringContaining('ACCESS_REFUSED'),
    'TypeError: url must be a ws:// or wss:// URL',
  ]);
});
