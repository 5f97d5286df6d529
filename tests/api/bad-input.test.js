import { Broker } from 'leveret';
import { expect } from 'vitest';
import { Random } from '../differential/random.js';
import { open, ready, send, test, thrownBy } from './fixtures.js';

const LONG = 'é'.repeat(128);
const cyclic = {};
cyclic.self = cyclic;
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);
const withOptions = (options) => (broker) => broker.sendToQueue('q', '', options);
const withHeader = (bad) => withOptions({ headers: { bad } });

test.for([
  [TypeError, 'name', (broker) => broker.declareQueue(7)],
  [TypeError, 'type', (broker) => broker.declareExchange('x')],
  [TypeError, 'exchange', (broker) => broker.publish(undefined, 'q', '')],
  [TypeError, 'routingKey', (broker) => broker.publish('', null, '')],
  [TypeError, 'queue', (broker) => broker.get({})],
  [TypeError, 'handler', (broker) => broker.consume('q')],
  [TypeError, 'message', (broker) => broker.ack({ deliveryTag: 1 })],
  [TypeError, 'options', (broker) => broker.declareQueue('x', true)],
  [TypeError, 'arguments', (broker) => broker.bindQueue('q', 'amq.direct', '', [])],
  [TypeError, 'durable', (broker) => broker.declareQueue('x', { durable: 'yes' })],
  [TypeError, 'durabel', (broker) => broker.declareQueue('x', { durabel: true })],
  [TypeError, 'noack', (broker) => broker.consume('q', () => {}, { noack: true })],
  [TypeError, 'user', (broker) => broker.connect({ user: 'guest' })],
  [TypeError, 'event', (broker) => broker.on('eror', () => {})],
  [TypeError, 'clok', () => new Broker({ clok: 'manual' })],
  [TypeError, 'redeclare', () => new Broker({ redeclare: true })],
  [TypeError, 'persistant', withOptions({ persistant: true })],
  [TypeError, 'messageId', withOptions({ messageId: 1 })],
  [TypeError, 'CC[0]', withOptions({ CC: [1] })],
  [TypeError, 'headers', withOptions({ headers: new Map() })],
  [TypeError, 'headers.bad', withHeader(() => {})],
  [TypeError, 'headers.bad[0]', withHeader([Symbol('s')])],
  [TypeError, 'body', (broker) => broker.sendToQueue('q')],
  [TypeError, 'body', (broker) => broker.sendToQueue('q', () => {})],
  [TypeError, 'circular', (broker) => broker.sendToQueue('q', cyclic)],
  [TypeError, 'body', (broker) => broker.sendToQueue('q', 1n)],
  [TypeError, 'body', (broker) => broker.sendToQueue('q', new Map([[1, 2]]))],
  [TypeError, 'body', (broker) => broker.sendToQueue('q', Promise.resolve(1))],
  [RangeError, 'name', (broker) => broker.declareQueue(LONG)],
  [RangeError, 'routingKey', (broker) => broker.publish('', LONG, '')],
  [RangeError, 'count', (broker) => broker.prefetch(-1)],
  [RangeError, 'count', (broker) => broker.prefetch(65_536)],
  [RangeError, 'maxLength', (broker) => broker.declareQueue('x', { maxLength: 1.5 })],
  [RangeError, 'messageTtl', (broker) => broker.declareQueue('x', { messageTtl: Number.NaN })],
  [RangeError, 'memoryLimit', () => new Broker({ memoryLimit: 0 })],
  [RangeError, 'appId', withOptions({ appId: LONG })],
  [RangeError, 'priority', withOptions({ priority: 256 })],
  [RangeError, 'expiration', withOptions({ expiration: -1 })],
  [RangeError, 'key', withOptions({ headers: { [LONG]: 1 } })],
  [RangeError, 'cyclic', withHeader(cyclic)],
  [RangeError, 'deep', withHeader(nested(100_000))],
  [RangeError, 'headers.bad', withHeader(2n ** 63n)],
  [RangeError, 'headers.bad', withHeader(new Date(Number.NaN))],
  [RangeError, 'headers.bad', withHeader({ '!': 'int8', value: 128 })],
])('a wrong argument is named, and changes nothing (%#)', ([type, name, act], { broker }) => {
  send(broker, 'a');
  const before = broker.inspect();
  const error = thrownBy(() => act(broker));
  expect(error).toBeInstanceOf(type);
  expect(error.message).toContain(name);
  expect(broker.inspect()).toEqual(before);
  send(broker, 'b');
  expect(ready(broker)).toEqual(['a', 'b']);
});

test('a header whose getter publishes cannot mix two messages', ({ broker }) => {
  broker.declareQueue('outer');
  const headers = {
    get meddling() {
      return broker.sendToQueue('q', 'inner');
    },
  };
  expect(() => broker.sendToQueue('outer', 'outer', { headers })).toThrow(TypeError);
  expect([ready(broker), ready(broker, 'outer')]).toEqual([[], []]);
});

const NAMES = ['', 'q', 'r', 'x', '/', '#', 'amq.topic', 'amq.rabbitmq.reply-to', 'guest', '.*', '(', '\ud800'];
const KINDS = ['topic', 'headers', 'x-consistent-hash', 'x-delayed-message', 'quorum', 'stream', 'first', 'error'];
const NUMBERS = [0, 1, 2, -1, 0.5, 255, 2 ** 31, 2 ** 32, 2 ** 53 - 1, Number.NaN, Number.POSITIVE_INFINITY, 2n ** 62n];
const ODDITIES = [undefined, null, true, false, LONG, Symbol('s'), cyclic, nested(70), new Date(-1), new Uint8Array(3)];
const KEYS = `arguments headers definition pattern priority type expiration messageTtl expires maxLength maxPriority
  deadLetterExchange deliveryLimit exclusive autoDelete noAck prefetch offset limit CC replyTo mandatory name vhost queues
  x-delay x-delayed-type x-death x-match x-max-age x-message-ttl x-stream-offset max-length ! value`.split(/\s+/);

function randomValue(random, depth = 0) {
  const some = (make) => Array.from({ length: random.below(3) }, make);
  const pools = { NAMES, KINDS, NUMBERS, ODDITIES, functions: [() => {}] };
  const nests = Number(depth < 3);
  const weights = { NAMES: 4, KINDS: 1, NUMBERS: 3, ODDITIES: 2, functions: 1, table: 4 * nests, list: nests };
  const kind = random.weighted(weights);
  if (kind === 'list') return some(() => randomValue(random, depth + 1));
  if (kind === 'table') return Object.fromEntries(some(() => [random.pick(KEYS), randomValue(random, depth + 1)]));
  return random.pick(pools[kind]);
}

function methodsOf(object) {
  if (object === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(object).filter((name) => typeof object[name] === 'function');
  return [...own, ...methodsOf(Object.getPrototypeOf(object))];
}

test.for([1, 2, 3, 4])('random values thrown at every method reach no panic (seed %i)', async (seed) => {
  const random = new Random(seed);
  const broker = open({ clock: 'manual', history: 100, seed });
  const methods = methodsOf(broker).filter((name) => !['constructor', 'close', 'idle', 'advance'].includes(name));
  const held = [];
  const errors = [];
  broker.declareQueue('untouched');
  send(broker, 'abc', 'untouched');

  for (let step = 0; step < 15_000; step++) {
    const method = random.pick(methods);
    // Mostly names first, as most methods want, so that calls get past the first check.
    const names = Array.from({ length: random.below(4) }, () => random.pick(random.chance(0.8) ? NAMES : KINDS));
    const first = held.length > 0 && /ack|reject|reply/.test(method) ? [random.pick(held)] : names;
    const args = [...first, ...Array.from({ length: random.below(3) }, () => randomValue(random))];
    try {
      const result = broker[method](...args);
      if (result instanceof Promise) result.catch((error) => errors.push([method, error]));
      if (method === 'get' && result) held.push(result);
    } catch (error) {
      errors.push([method, error]);
    }
    if (step % 1000 === 0) await broker.advance(1000);
  }

  const isClear = ({ name, message }) =>
    /^(Broker|Type|Range|Syntax|Timeout)Error$/.test(name) &&
    !/Cannot (read|convert|destructure)|is not (a function|iterable)|call stack|bounds/.test(message);
  expect([...new Set(errors.filter(([, error]) => !isClear(error)).map(String))]).toEqual([]);
  expect(broker.inspect('totals').published).toBeGreaterThan(10);
  expect(ready(broker, 'untouched')).toEqual([...'abc']);
});
