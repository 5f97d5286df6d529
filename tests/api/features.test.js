// RabbitMQ's queue and exchange features, through the class's options. The conformance suite has their corners.
import { describe, expect } from 'vitest';
import { collect, expectRefusal, numbers, queueInfo, ready, refusal, send, test, texts } from './fixtures.js';

const TO_Q = { deadLetterExchange: '', deadLetterRoutingKey: 'q' };
const reasons = (broker) => broker.peek('q').map((m) => `${m.text()} ${m.properties.headers['x-first-death-reason']}`);

describe('expiry and dead letters', () => {
  test('the sooner of messageTtl and expiration counts', async ({ broker }) => {
    broker.declareQueue('work', { messageTtl: 100, ...TO_Q });
    broker.sendToQueue('work', 'a', { expiration: 50 });
    broker.sendToQueue('work', 'b', { expiration: 500 });
    await broker.advance(49);
    expect(ready(broker)).toEqual([]);
    await broker.advance(2);
    expect(reasons(broker)).toEqual(['a expired']);
    await broker.advance(50);
    expect(reasons(broker)).toEqual(['a expired', 'b expired']);
  });

  test('a messageTtl of zero reaches only a waiting consumer', async ({ broker }) => {
    broker.declareQueue('now', { messageTtl: 0 });
    send(broker, 'a', 'now');
    const messages = collect(broker, {}, 'now');
    send(broker, 'b', 'now');
    await broker.idle();
    expect(texts(messages)).toEqual(['b']);
  });

  test('an unused queue expires', async ({ broker }) => {
    for (const name of ['unused', 'used']) broker.declareQueue(name, { expires: 100 });
    collect(broker, {}, 'used');
    await broker.advance(101);
    expect(broker.inspect('queues').map(({ name }) => name)).toEqual(['q', 'used']);
  });

  test('a consumer that is too slow to acknowledge loses its channel', async ({ broker, channel }) => {
    broker.declareQueue('work', { arguments: { 'x-consumer-timeout': 60_000 } });
    collect(channel, {}, 'work');
    send(broker, 'a', 'work');
    await broker.advance(180_000);
    expect(await channel.closed).toEqual(refusal(406, 'timed out'));
    expect(ready(broker, 'work')).toEqual(['a']);
  });

  test('a retry loop counts its rounds in x-death', async ({ broker }) => {
    broker.declareQueue('work', { deadLetterExchange: '', deadLetterRoutingKey: 'wait' });
    broker.declareQueue('wait', { messageTtl: 1000, deadLetterExchange: '', deadLetterRoutingKey: 'work' });
    const tries = [];
    broker.consume('work', (message) =>
      tries.push(message) < 3 ? broker.reject(message, false) : broker.ack(message),
    );
    broker.sendToQueue('work', 'm', { headers: { at: new Date(1500) } });
    await broker.advance(10_000);
    expect(tries).toHaveLength(3);
    expect(tries[2].properties.headers).toMatchObject({
      at: new Date(1500),
      'x-death': [
        { queue: 'wait', reason: 'expired', count: 2, 'routing-keys': ['wait'] },
        { queue: 'work', reason: 'rejected', count: 2, exchange: '' },
      ],
      'x-first-death-queue': 'work',
      'x-last-death-queue': 'wait',
    });
  });
});

describe('limits and priorities', () => {
  test.for([{ maxLength: 2 }, { maxLengthBytes: 2 }])('%j drops the oldest', (limit, { broker }) => {
    broker.declareQueue('short', { ...limit, ...TO_Q });
    send(broker, 'abc', 'short');
    expect([ready(broker, 'short'), reasons(broker)]).toEqual([['b', 'c'], ['a maxlen']]);
  });

  test.for([
    ['reject-publish', []],
    ['reject-publish-dlx', ['b maxlen']],
  ])('%s throws, and leaves the channel open', async ([overflow, dead], { channel }) => {
    channel.declareQueue('short', { maxLength: 1, overflow, ...TO_Q });
    expectRefusal(() => send(channel, 'ab', 'short'), 506, 'short');
    await channel.waitForConfirms();
    expect([ready(channel, 'short'), reasons(channel)]).toEqual([['a'], dead]);
  });

  test('maxPriority orders messages, and caps their priority', ({ broker }) => {
    broker.declareQueue('ranked', { maxPriority: 5 });
    for (const priority of [0, 5, 3, 9]) broker.sendToQueue('ranked', priority, { priority });
    expect(ready(broker, 'ranked')).toEqual([...'5930']);
  });
});

describe('queue types', () => {
  test('a quorum queue counts deliveries up to deliveryLimit', ({ broker }) => {
    broker.declareQueue('work', { type: 'quorum', deliveryLimit: 2, ...TO_Q });
    const counts = [];
    broker.consume('work', (message) => {
      counts.push(message.properties.headers['x-delivery-count']);
      broker.nack(message);
    });
    send(broker, 'a', 'work');
    broker.flush();
    expect([counts, reasons(broker)]).toEqual([[undefined, 1, 2], ['a delivery_limit']]);
    expectRefusal(() => broker.declareQueue('x', { type: 'quorum', exclusive: true }), 406, 'exclusive');
  });

  test('a stream replays from any offset or time', async ({ broker }) => {
    broker.declareQueue('log', { type: 'stream' });
    send(broker, 'ab', 'log');
    await broker.advance(10);
    const then = new Date(broker.now());
    send(broker, 'c', 'log');
    const readers = ['first', 1, then, 'next'].map((offset) => collect(broker, { offset, prefetch: 9 }, 'log'));
    send(broker, 'd', 'log');
    broker.flush();
    expect(readers.map((messages) => texts(messages).join(''))).toEqual(['abcd', 'bcd', 'cd', 'd']);
    expect(readers[3][0].properties.headers['x-stream-offset']).toBe(3);
    expectRefusal(() => broker.get('log'), 540, 'stream');
  });

  test('a vhost can have a default', ({ broker }) => {
    broker.addVhost('other', { defaultQueueType: 'quorum' });
    broker.vhost('other').declareQueue('work');
    expect(queueInfo(broker, 'work').type).toBe('quorum');
  });
});

test('policies apply at once, and an operator policy caps them', ({ broker }) => {
  send(broker, 'abcde');
  broker.setPolicy('p', { pattern: '^(?!amq)', definition: { 'max-length': 4 }, applyTo: 'queues' });
  expect(ready(broker)).toEqual([...'bcde']);
  broker.setPolicy('cap', { pattern: '.', definition: { 'max-length': 2 }, applyTo: 'queues', operator: true });
  expect(queueInfo(broker)).toMatchObject({ ready: 2, policy: 'p', operatorPolicy: 'cap' });
  broker.clearPolicy('cap', { operator: true });
  broker.clearPolicy('p');
  send(broker, 'fgh');
  expect(ready(broker)).toEqual([...'defgh']);
});

test('a consistent-hash exchange keeps each key on one queue', ({ broker }) => {
  broker.declareExchange('x', 'x-consistent-hash');
  for (const name of 'ab') broker.bindQueue(broker.declareQueue(name).queue, 'x', '1');
  for (const key of [...numbers(50), ...numbers(50)]) broker.publish('x', key, key);
  const [a, b] = [...'ab'].map((name) => new Set(ready(broker, name)).size);
  expect(a + b).toBe(50);
  expect(Math.min(a, b)).toBeGreaterThan(10);
});

describe('a delayed-message exchange', () => {
  function declare(broker, type = 'direct') {
    broker.declareExchange('x', 'x-delayed-message', { arguments: { 'x-delayed-type': type } });
    return (body, delay) => broker.publish('x', 'k', body, { headers: { 'x-delay': delay } });
  }

  test('holds each message for its x-delay, and then negates the header', async ({ broker }) => {
    const publish = declare(broker);
    broker.bindQueue('q', 'x', 'k');
    for (const [body, delay] of Object.entries({ c: 200, a: 100, b: 100 })) publish(body, delay);
    await broker.advance(99);
    expect(ready(broker)).toEqual([]);
    await broker.advance(101);
    expect(ready(broker)).toEqual([...'abc']);
    expect(broker.get('q').properties.headers).toEqual({ 'x-delay': -100 });
  });

  test.for([undefined, 0, -5, 2 ** 32, 'soon'])('routes at once when x-delay is %s', (delay, { broker }) => {
    const publish = declare(broker);
    broker.bindQueue('q', 'x', 'k');
    expect(publish('a', delay)).toBe(1);
  });

  test('routes as its x-delayed-type, by the bindings there are when the time comes', async ({ broker }) => {
    expect(declare(broker, 'topic')('a', 100)).toBe(0);
    broker.bindQueue('q', 'x', '*');
    await broker.advance(100);
    expect(ready(broker)).toEqual(['a']);
  });

  test('drops what it holds when it is deleted', async ({ broker }) => {
    declare(broker)('a', 100);
    broker.deleteExchange('x');
    declare(broker);
    broker.bindQueue('q', 'x', 'k');
    await broker.advance(100);
    expect(broker.inspect('totals')).toMatchObject({ ready: 0, memoryUsed: 0 });
  });

  test('needs a real x-delayed-type', ({ broker }) => {
    for (const type of [null, 'topik', 'x-delayed-message'])
      expectRefusal(() => declare(broker, type), 406, 'x-delayed-type');
  });
});

test('a consumer that saw nothing leaves a quorum queue in the order it was in', ({ broker }) => {
  broker.declareQueue('quorum', { type: 'quorum' });
  send(broker, 'abc', 'quorum');
  for (const message of [broker.get('quorum'), broker.get('quorum')].reverse()) broker.nack(message);
  broker.consume('quorum', () => {}).cancel();
  expect(ready(broker, 'quorum')).toEqual([...'bac']);
});
