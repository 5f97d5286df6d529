// One suite for both back ends. A scenario runs in Node or in a page, so it uses only what it is given.
import { Broker } from 'leveret';
import { describe, expect, test } from 'vitest';
import { useBrowser } from './support/browser.js';
import { newLocation, storedBytes } from './support/directory.js';

const newProfile = useBrowser();
const MIB = 2 ** 20;

describe.each([
  ['a directory', 8 * MIB, (scenario, ...args) => scenario({ Broker, location: newLocation(), storedBytes }, ...args)],
  ['IndexedDB', MIB, async (...args) => (await (await newProfile())()).run(...args)],
])('%s', (_, segmentSize, run) => {
  test('keeps definitions as they were changed and deleted', async () => {
    const [before, after, loggedIn] = await run(async ({ Broker, location }) => {
      const broker = await Broker.open(location);
      for (const name of ['kept', 'gone']) {
        broker.addVhost(name, { defaultQueueType: 'quorum', description: name });
        broker.addUser(name, 'first');
        broker.addUser(name, 'second', { tags: ['monitoring'] });
        broker.setPermissions(name, 'kept', { configure: '^a', write: '.*', read: '' });
        for (const operator of [false, true]) {
          broker.setPolicy(name, { pattern: '.*', definition: { 'max-length': 5 }, operator });
        }
        broker.setPolicy('inner', { vhost: name, pattern: 'x', definition: { 'message-ttl': 5 } });
        broker.vhost(name).declareQueue('inner');
        broker.vhost(name).bindQueue('inner', 'amq.topic', '#');
        broker.declareExchange(name, 'headers', { alternateExchange: 'amq.fanout' });
        broker.declareQueue(name, { maxPriority: 3 });
        broker.bindQueue(name, 'kept', '', { a: 1, b: 'two' });
        broker.bindQueue('kept', name, '', { c: true, d: 1.5 });
        broker.bindExchange(name, 'amq.direct', 'key');
      }
      broker.unbindQueue('kept', 'kept', '', { b: 'two', a: 1 });
      broker.deleteVhost('gone');
      broker.deleteUser('gone');
      broker.clearPolicy('gone');
      broker.deleteQueue('gone');
      broker.deleteExchange('gone');
      broker.deleteUser('guest');
      const before = broker.exportDefinitions();
      await broker.close();

      const reopened = await Broker.open(location);
      const connection = reopened.connect({ vhost: 'kept', username: 'kept', password: 'second' });
      const result = [before, reopened.exportDefinitions(), Boolean(connection.channel())];
      await reopened.close();
      return result;
    });
    const items = (document) => Object.entries(document).map(([key, list]) => [key, new Set(list)]);
    expect(items(after)).toEqual(items(before));
    expect(after.bindings).toHaveLength(3);
    expect(loggedIn).toBe(true);
  });

  test('forgets what is transient', async () => {
    const found = await run(async ({ Broker, location }) => {
      let broker = await Broker.open(location);
      broker.declareExchange('passing', 'fanout', { durable: false });
      broker.declareQueue('passing', { durable: false });
      broker.declareQueue('private', { exclusive: true });
      for (const type of ['classic', 'quorum', 'stream']) broker.declareQueue(type, { type });
      for (const { name } of broker.inspect('queues')) broker.bindQueue(name, 'passing');
      broker.publish('passing', '', 'transient', { persistent: false });
      broker.publish('passing', '', 'persistent');
      await broker.close();

      broker = await Broker.open(location);
      const { queues, exchanges, bindings } = broker.exportDefinitions();
      const bodies = Object.fromEntries(queues.map(({ name }) => [name, broker.peek(name).map((each) => each.text())]));
      const count = broker.inspect('queues').length;
      await broker.close();
      return { bodies, count, exchanges, bindings };
    });
    const both = ['transient', 'persistent'];
    const bodies = { classic: ['persistent'], quorum: both, stream: both };
    expect(found).toEqual({ bodies, count: 3, exchanges: [], bindings: [] });
  });

  test('keeps properties, priorities and places, and marks what was unacked', async () => {
    const messages = await run(async ({ Broker, location }) => {
      let broker = await Broker.open(location);
      broker.declareQueue('jobs', { maxPriority: 5 });
      for (const [body, priority] of Object.entries({ low: 1, acked: 5, unacked: 5, high: 5, middle: 3 })) {
        broker.sendToQueue('jobs', body, { priority, messageId: body, headers: { nested: { list: [1, 'é'] } } });
      }
      broker.ack(broker.get('jobs'));
      broker.get('jobs');
      await broker.close();

      broker = await Broker.open(location);
      const found = broker.peek('jobs').map((each) => [each.text(), each.redelivered, { ...each.properties }]);
      await broker.close();
      return found;
    });
    const headers = { nested: { list: [1, 'é'] } };
    expect(messages).toMatchObject(
      ['unacked', 'high', 'middle', 'low'].map((body) => [body, body === 'unacked', { messageId: body, headers }]),
    );
  });

  test('counts deliveries across restarts, up to the limit', async () => {
    const seen = await run(async ({ Broker, location }) => {
      const seen = [];
      for (let round = 0; round < 4; round++) {
        const broker = await Broker.open(location);
        broker.declareQueue('dead');
        broker.declareQueue('jobs', {
          type: 'quorum',
          deliveryLimit: 2,
          deadLetterExchange: '',
          deadLetterRoutingKey: 'dead',
        });
        if (round === 0) broker.sendToQueue('jobs', 'poison');
        const headers = (broker.get('jobs') ?? broker.get('dead')).properties.headers;
        seen.push(headers?.['x-first-death-reason'] ?? headers?.['x-delivery-count'] ?? 0);
        await broker.close();
      }
      return seen;
    });
    expect(seen).toEqual([0, 1, 2, 'delivery_limit']);
  });

  test('keeps deadlines, and the offsets of a stream that was trimmed to nothing', async () => {
    const found = await run(async ({ Broker, location }) => {
      const options = { clock: 'manual', seed: 1 };
      let broker = await Broker.open(location, options);
      broker.declareQueue('out');
      broker.declareQueue('waiting', { deadLetterExchange: '', deadLetterRoutingKey: 'out' });
      broker.declareQueue('log', { type: 'stream', arguments: { 'x-max-age': '1s' } });
      broker.declareExchange('delay', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
      broker.bindQueue('out', 'delay');
      broker.sendToQueue('waiting', 'expired', { expiration: '5000' });
      broker.publish('delay', '', 'delayed', { headers: { 'x-delay': 7000 } });
      for (const body of 'abc') broker.sendToQueue('log', body);
      await broker.advance(2000);
      await broker.close();

      broker = await Broker.open(location, options);
      const [start, found] = [broker.now(), []];
      broker.consume('log', ({ properties }) => found.push(properties.headers['x-stream-offset']), { prefetch: 1 });
      broker.consume('out', (message) => found.push([message.text(), broker.now() - start]), { noAck: true });
      broker.sendToQueue('log', 'd');
      await broker.advance(10_000);
      await broker.close();
      return found;
    });
    expect(found).toEqual([3, ['expired', 5000], ['delayed', 7000]]);
  });

  test('does not give the messages of a deleted queue to a new one of its name', async () => {
    const bodies = await run(async ({ Broker, location }) => {
      const bodies = [];
      for (const body of ['first', 'second', 'third']) {
        const broker = await Broker.open(location);
        broker.declareQueue('../x');
        bodies.push(broker.peek('../x').map((each) => each.text()));
        broker.deleteQueue('../x');
        broker.declareQueue('../x');
        broker.sendToQueue('../x', body);
        await broker.close();
      }
      return bodies;
    });
    expect(bodies).toEqual([[], ['first'], ['second']]);
  });

  test('lets one of several opens in, and the next once it has closed', async () => {
    const refusals = await run(async ({ Broker, location }) => {
      const opens = await Promise.allSettled([1, 2, 3].map(() => Broker.open(location)));
      for (const { value } of opens) await value?.close();
      await (await Broker.open(location)).close();
      return opens.flatMap(({ reason }) => (reason ? `${reason.code} ${reason.message}` : []));
    });
    expect(refusals).toEqual(
      Array(2).fill(expect.stringMatching(/^STORE_IN_USE cannot open .+: it is in use by another broker$/)),
    );
  });

  test('holds a backlog larger than its memory limit, with a message larger than a segment', async () => {
    const found = await run(async ({ Broker, location }) => {
      const options = { memoryLimit: 30 * 2 ** 20 };
      const size = (index) => (index === 2500 ? 9 * 2 ** 20 : 10_000);
      let broker = await Broker.open(location, options);
      broker.declareQueue('backlog');
      for (let index = 0; index < 4000; index++) broker.sendToQueue('backlog', new Uint8Array(size(index)).fill(index));
      await broker.close();

      broker = await Broker.open(location, options);
      let intact = 0;
      const check = ({ body }) => (intact += body.length === size(intact) && body.at(-1) === intact % 256);
      broker.consume('backlog', check, { noAck: true });
      await broker.idle();
      await broker.close();
      return intact;
    });
    expect(found).toBe(4000);
  });

  test('gives the space of a purged backlog back with no further traffic', async () => {
    const left = await run(async ({ Broker, location, storedBytes }, segmentSize) => {
      const broker = await Broker.open(location);
      broker.declareQueue('jobs');
      for (let count = 0; count < 96; count++) broker.sendToQueue('jobs', new Uint8Array(segmentSize / 16));
      await broker.waitForConfirms();
      broker.purgeQueue('jobs');
      const deadline = Date.now() + 30_000;
      let left;
      do {
        await new Promise((resolve) => setTimeout(resolve));
        left = await storedBytes(location);
      } while (left > 3 * segmentSize && Date.now() < deadline);
      await broker.close();
      return left;
    }, segmentSize);
    expect(left).toBeLessThanOrEqual(3 * segmentSize);
  });

  test('gives space back past a message that is never acked, and nearly all on closing', async () => {
    const { peak, closed, left } = await run(async ({ Broker, location, storedBytes }, segmentSize) => {
      let broker = await Broker.open(location);
      broker.declareQueue('jobs');
      broker.sendToQueue('jobs', 'stuck');
      broker.get('jobs');
      let peak = 0;
      for (let round = 0; round < 50; round++) {
        for (let count = 0; count < 25; count++) broker.sendToQueue('jobs', new Uint8Array(segmentSize / 128));
        while (broker.get('jobs', { noAck: true }));
        await broker.waitForConfirms();
        peak = Math.max(peak, await storedBytes(location));
      }
      await broker.close();
      const closed = await storedBytes(location);

      broker = await Broker.open(location);
      const left = broker.peek('jobs').map((each) => [each.text(), each.redelivered]);
      await broker.close();
      return { peak, closed, left };
    }, segmentSize);
    expect(peak).toBeLessThan(5 * segmentSize);
    expect(closed).toBeLessThan(4096);
    expect(left).toEqual([['stuck', true]]);
  });
});
