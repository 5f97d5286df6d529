import { Broker } from 'leveret';
import { expect } from 'vitest';
import { ready, send, test, thrownBy } from './fixtures.js';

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

test('the clock refuses to go past the last time that a Date can hold', async ({ broker }) => {
  await expect(broker.advance(Number.MAX_SAFE_INTEGER)).rejects.toThrow(RangeError);
});
