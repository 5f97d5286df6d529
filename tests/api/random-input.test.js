// Calls every method with good arguments that have been spoilt at random, so that wrong values get past the first check.
import { expect, test } from 'vitest';
import { Random } from '../differential/random.js';
import { open, ready, send } from './fixtures.js';

const cyclic = [];
cyclic.push(cyclic);
const STRAYS = [
  ...['', 'q', 'x', '/', '#', '(', '-1', '\ud800', 'é'.repeat(128), 'amq.topic', 'amq.rabbitmq.reply-to'],
  ...[0, 1, -1, 0.5, 255, 2 ** 31, 2 ** 32, 2 ** 53 - 1, Number.NaN, Number.POSITIVE_INFINITY, 2n ** 62n],
  ...[undefined, null, true, false, Symbol('s'), () => {}, new Date(8e15), new Uint8Array(3), cyclic, [], [[1]], {}],
  ...[{ stray: 1 }, { '!': 'timestamp', value: 2n ** 64n - 1n }, { '!': 'decimal', value: { places: 255, digits: 1 } }],
];
/** These would end, empty or stall the run, and take no value into the core. */
const LEFT_OUT = ['constructor', 'close', 'reset', 'idle', 'advance'];

function goodCalls(random, message) {
  const { pick } = random;
  const [queue, exchange] = [pick(['q', 'r', 's']), pick(['x', 'y', 'amq.topic', 'amq.headers'])];
  const binding = [pick(['1', 'a.#']), { 'x-match': 'any', a: 1 }];
  const headers = { a: 1, 'x-delay': 5, 'x-death': [{ queue, reason: 'expired', count: 1 }], 'x-delivery-count': 1 };
  const properties = random.some({
    headers: [0.7, headers],
    priority: [0.3, 2],
    expiration: [0.3, 9],
    CC: [0.3, [queue]],
  });
  const consuming = {
    prefetch: 2,
    ...random.some({ noAck: [0.2, true], offset: [0.3, 'first', 1], priority: [0.2, 1] }),
  };
  const definition = { 'max-length': 9, 'message-ttl': 900, 'dead-letter-exchange': exchange };
  const queueOptions = pick([
    { messageTtl: 500, deadLetterExchange: exchange, maxPriority: 3, expires: 5000 },
    { type: 'quorum', deliveryLimit: 1, maxLength: 5, overflow: 'reject-publish' },
    { type: 'stream', maxLengthBytes: 100, arguments: { 'x-max-age': '1s', 'x-stream-max-segment-size-bytes': 10 } },
  ]);
  const type = pick(['topic', 'headers', 'x-consistent-hash', 'x-delayed-message']);
  const each = (names, ...args) => names.split(' ').map((name) => [name, args]);
  return Object.fromEntries([
    ...each('flush now nextExpiry snapshot exportDefinitions waitForConfirms recover'),
    ...each('declareExchange', exchange, type, { alternateExchange: 'y', arguments: { 'x-delayed-type': 'topic' } }),
    ...each('checkExchange deleteExchange', exchange),
    ...each('declareQueue', queue, queueOptions),
    ...each('checkQueue deleteQueue purgeQueue', queue),
    ...each('bindQueue unbindQueue', queue, exchange, ...binding),
    ...each('bindExchange unbindExchange', 'x', exchange, ...binding),
    ...each('publish request', exchange, 'a.b', { a: 1 }, properties),
    ...each('explain', exchange, 'a.b', properties),
    ...each('sendToQueue', queue, 'm', { replyTo: 'r', ...properties }),
    ...each('consume', queue, () => {}, { consumerTag: 'c', ...consuming }),
    ...each('messages', queue, { consumerTag: 'c', ...consuming }),
    ...each('cancel', 'c'),
    ...each('get', queue, { noAck: false }),
    ...each('peek', queue, { limit: 5 }),
    ...each('ack nack reject', message, false),
    ...each('reply', message, 'm', properties),
    ...each('prefetch', 3, false),
    ...each('connect', { vhost: '/', username: 'guest', password: 'guest' }),
    ...each('addVhost', 'v', { defaultQueueType: 'quorum', tags: ['t'] }),
    ...each('vhost deleteVhost', 'v'),
    ...each('addUser', 'u', 'p', { tags: ['t'] }),
    ...each('deleteUser', 'u'),
    ...each('setPermissions', 'u', '/', { configure: '.*', write: '^a', read: '' }),
    ...each('clearPermissions', 'u', '/'),
    ...each('setTopicPermissions', 'u', '/', { exchange: 'amq.topic', write: '^a', read: '.*' }),
    ...each('clearTopicPermissions', 'u', '/', 'amq.topic'),
    ...each('setParameter', 'vhost-limits', 'limits', { 'max-queues': 100 }, { vhost: '/' }),
    ...each('clearParameter', 'vhost-limits', 'limits', { vhost: '/' }),
    ...each('setPolicy', 'p', { pattern: '^[qr]$', definition, applyTo: 'queues', priority: 1, vhost: '/' }),
    ...each('clearPolicy', 'p', { operator: false }),
    ...each('importDefinitions', { queues: [{ name: queue, durable: true, arguments: { 'x-max-length': 1 } }] }),
    ...each('on off', 'trace', () => {}, { every: 2 }),
    ...each('history', { queue }),
    ...each('inspect', 'queues'),
  ]);
}

function spoil(random, value) {
  if (random.chance(0.1)) return random.pick(STRAYS);
  if (Array.isArray(value)) return value.map((item) => spoil(random, item));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, spoil(random, field)]));
}

function methodsOf(object) {
  if (object === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(object).filter((name) => typeof object[name] === 'function');
  return [...own, ...methodsOf(Object.getPrototypeOf(object))];
}

/** Not a panic, and not JavaScript's own complaint about a value that went unchecked. */
const isClear = ({ name, message }) =>
  /^(Broker|Type|Range|Syntax|Timeout)Error$/.test(name) &&
  !/Cannot (read|convert|destructure)|is not (a function|iterable)|call stack|bounds/.test(message);

test.for([1, 2, 3])('every error is a clear one, and the broker carries on (seed %i)', async (seed) => {
  const random = new Random(seed);
  const broker = open({ clock: 'manual', history: 100, seed });
  const methods = methodsOf(broker).filter((name) => !LEFT_OUT.includes(name));
  const choices = [...methods, ...Array(5).fill(['declareQueue', 'sendToQueue', 'publish', 'get']).flat()];
  const neverAccepted = new Set(methods);
  const unclear = new Set();
  let message;
  broker.addVhost('apart');
  broker.vhost('apart').declareQueue('q');
  send(broker.vhost('apart'), 'abc');

  for (let step = 0; step < 15_000; step++) {
    const method = random.pick(choices);
    const args = goodCalls(random, message)[method].map((arg) => spoil(random, arg));
    const onError = (error) => isClear(error) || unclear.add(`${method}: ${error}`);
    try {
      const result = broker[method](...args);
      neverAccepted.delete(method);
      if (result instanceof Promise) result.catch(onError);
      if (method === 'get') message = result ?? message;
    } catch (error) {
      onError(error);
    }
    if (step % 100 === 0) await broker.advance(100);
  }

  expect([...unclear]).toEqual([]);
  expect([...neverAccepted]).toEqual([]);
  expect(ready(broker.vhost('apart'))).toEqual([...'abc']);
});
