// What crosses to wasm and back is batched, held back and reused. None of that may show.
import { expect, onTestFinished, vi } from 'vitest';
import { Random } from '../differential/random.js';
import { collect, expectRefusal, numbers, open, queueInfo, send, test, texts } from './fixtures.js';

/** Runs handlers that do things at random, and returns all that they saw. */
function play(seed, options) {
  const { pick, some } = new Random(seed);
  const broker = open({ seed, ...options });
  const channels = [broker, broker, broker.connect().channel()];
  const queues = ['a', 'b', 'c'];
  const log = [];
  let sent = 0;
  const publish = () => sent < 3000 && broker.publish('amq.fanout', '', String(sent++));
  const consume = () => {
    const [channel, { noAck = false, ...settings }] = [
      pick(channels),
      some({ noAck: [0.2, true], prefetch: [0.5, 1, 70] }),
    ];
    const rarely = [
      publish,
      () => log.push(channel.get(pick(queues), { noAck: true })?.deliveryTag),
      () => log.push(queueInfo(broker, pick(queues)).unacked),
      () => [cancel(), consume()],
    ];
    const handler = (message) => {
      log.push(`${message.consumerTag} ${message.deliveryTag} ${message.text()} ${message.redelivered}`);
      const {
        before,
        after,
        verdict = 'ack',
      } = some({ before: [0.05, ...rarely], after: [0.05, ...rarely], verdict: [0.05, 'nack', 'keep'] });
      before?.();
      if (!noAck) channel[verdict]?.(message);
      after?.();
    };
    const { cancel } = channel.consume(pick(queues), handler, { noAck, ...settings });
  };
  for (const queue of queues) broker.bindQueue(broker.declareQueue(queue).queue, 'amq.fanout');
  for (let consumers = 0; consumers < 8; consumers++) consume();
  while (sent < 3000) {
    for (let count = pick([1, 10, 400]); count > 0; count--) publish();
    broker.flush();
  }
  return { log, queues: broker.inspect('queues') };
}

test.for([1, 2, 3, 4])('acks that are held back come to the same as acks that are not (seed %i)', (seed) => {
  // A history on the system's clock needs the time of each ack.
  const [heldBack, atOnce] = [play(seed, {}), play(seed, { history: 1 })];
  expect(heldBack.log.length).toBeGreaterThan(500);
  expect(heldBack).toEqual(atOnce);
});

test('delivery tags count up on each channel, whatever comes between', ({ broker, channel }) => {
  const tags = new Map([broker, channel].map((each) => [each, []]));
  broker.declareQueue('other');
  send(broker, numbers(100), 'other');
  for (const [each, seen] of tags) {
    each.consume('q', (message) => {
      seen.push(message.deliveryTag);
      each.ack(message);
      if (message.json() % 7 === 0) seen.push(each.get('other').deliveryTag);
    });
  }
  send(broker, numbers(280));
  broker.flush();
  for (const seen of tags.values()) expect(seen.map(String)).toEqual(numbers(160, 1));
});

test.for([false, true])(
  'a handler that acks once too often is refused there and then (noAck %s)',
  (noAck, { broker }) => {
    const handler = vi.fn((message) => {
      if (!noAck) broker.ack(message);
      expectRefusal(() => broker.ack(message), 406, `unknown delivery tag ${message.deliveryTag}`);
    });
    broker.consume('q', handler, { noAck });
    send(broker, 'abc');
    broker.flush();
    expect(handler).toHaveBeenCalledTimes(3);
  },
);

test('a message that expires behind a slow handler is not delivered', () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const [broker, seen] = [open(), []];
  broker.declareQueue('q', { messageTtl: 60_000 });
  const handler = (message) => {
    seen.push(message);
    vi.setSystemTime(Date.now() + 61_000);
    broker.ack(message);
  };
  broker.consume('q', handler, { prefetch: 1 });
  send(broker, 'ab');
  broker.flush();
  expect(texts(seen)).toEqual(['a']);
});

test.for([1, 2, 3])(
  'each publish has its own names and properties, however like the last (seed %i)',
  (seed, { broker }) => {
    const { some } = new Random(seed);
    const strings = [
      '',
      'a',
      'b',
      'ab',
      'é',
      'aé',
      'abcd',
      'abcde',
      '\0a',
      'x'.repeat(25),
      'é'.repeat(32),
      'x'.repeat(255),
    ];
    const values = [...strings, 1, true, ['a'], { a: 'a' }, 5n];
    const mishaps = [
      () => broker.declareQueue('other', { arguments: { filler: 'z'.repeat(900) } }),
      () => expect(() => broker.publish('amq.fanout', 'z'.repeat(200_000), '')).toThrow(RangeError),
      () => expect(() => broker.publish('amq.fanout', 'a', '', { contentType: 'z'.repeat(900) })).toThrow(RangeError),
      () => expect(() => broker.publish('amq.fanout', 'a', '', { type: 'zzz', appId: 1 })).toThrow(TypeError),
      () => broker.get('other'),
    ];
    broker.declareQueue('other', { arguments: { filler: 'z'.repeat(900) } });
    for (const exchange of ['amq.fanout', 'amq.topic']) broker.bindQueue('q', exchange, '#');
    const [messages, expected] = [collect(broker, { noAck: true }), []];
    let next = { exchange: 'amq.fanout', routingKey: '', body: '', properties: {} };
    for (let count = 0; count < 4000; count++) {
      const headers = some({ a: [0.7, ...values], ab: [0.7, ...values], '': [0.3, ...values] });
      const changed = some({ contentType: [0.1, ...strings], messageId: [0.3, ...strings], headers: [0.2, headers] });
      const { mishap, ...changes } = some({
        mishap: [0.03, ...mishaps],
        exchange: [0.1, 'amq.fanout', 'amq.topic'],
        routingKey: [0.2, ...strings],
        body: [0.3, ...strings],
        properties: [0.05, undefined],
      });
      next = { ...next, properties: { ...next.properties, ...changed }, ...changes };
      mishap?.();
      broker.publish(next.exchange, next.routingKey, next.body, next.properties);
      expected.push({ ...next, properties: { headers: {}, ...next.properties } });
    }
    broker.flush();
    const seen = messages.map((message) => {
      const { exchange, routingKey, properties } = message;
      return { exchange, routingKey, body: message.text(), properties };
    });
    expect(seen).toEqual(expected);
  },
);

test('more names than are kept, of every length, are each read as they were sent', ({ broker }) => {
  const keys = numbers(20_000).map((number, index) => number.padStart(index % 70, index % 3 ? 'k' : '\0'));
  broker.bindQueue('q', 'amq.fanout');
  const messages = collect(broker, { noAck: true });
  for (const key of keys) broker.publish('amq.fanout', key, '');
  broker.flush();
  for (let pass = 0; pass < 2; pass++) expect(messages.map((message) => message.routingKey)).toEqual(keys);
});
