import { inspect } from 'node:util';
import { runInNewContext } from 'node:vm';
import { describe, expect } from 'vitest';
import { collect, expectRefusal, numbers, open, ready, send, test, texts } from './fixtures.js';

const MIB = 2 ** 20;

function roundTrip(broker, body, options) {
  broker.sendToQueue('q', body, options);
  return broker.get('q', { noAck: true });
}

describe('bodies', () => {
  const bytes = Uint8Array.of(0, 1, 254, 255);

  test.for([
    ['a Uint8Array', bytes],
    ['a Buffer', Buffer.from(bytes)],
    ['an ArrayBuffer', bytes.buffer],
    ['a DataView of part of a buffer', new DataView(Uint8Array.of(9, ...bytes, 9).buffer, 1, 4)],
    ['a wider array', new Uint16Array(bytes.buffer)],
    ["another realm's array", runInNewContext('Uint8Array.of(0, 1, 254, 255)')],
    ["another realm's ArrayBuffer", runInNewContext('Uint8Array.of(0, 1, 254, 255).buffer')],
  ])('%s arrives as its bytes', ([, body], { broker }) => {
    expect(roundTrip(broker, body).body).toEqual(bytes);
  });

  test.for(['', 'ascii', 'é', 'aé€🐇\0', '\uFEFFmarked', '€'.repeat(100_000)])(
    'text arrives as UTF-8 (%#)',
    (body, { broker }) => {
      const message = roundTrip(broker, body);
      expect([message.text(), message.body.length]).toEqual([body, Buffer.byteLength(body)]);
      expect(message.properties).toEqual({ headers: {} });
    },
  );

  test.for([[{ a: [1, 'é'] }], [[1, 2]], [0], [false], [null]])('%j arrives as JSON', ([body], { broker }) => {
    const message = roundTrip(broker, body);
    expect([message.json(), message.properties.contentType]).toEqual([body, 'application/json']);
    expect(roundTrip(broker, body, { contentType: 'a/b' }).properties.contentType).toBe('a/b');
  });

  test('the broker takes a copy, and each delivery has its own', ({ broker }) => {
    const [body, headers] = [Uint8Array.of(1), { list: [1] }];
    broker.declareQueue('other');
    broker.sendToQueue('q', body, { CC: 'other', headers });
    body[0] = headers.list[0] = 2;
    const first = broker.get('q');
    first.body[0] = first.properties.headers.list[0] = 3;
    broker.nack(first);
    for (const message of [broker.get('q'), broker.get('other')]) {
      expect([message.body[0], message.properties.headers.list]).toEqual([1, [1]]);
    }
  });

  test('a body that publishes while it is read does not mix the two messages', ({ broker }) => {
    const meddle = () => broker.sendToQueue('q', 'inner', { type: 'inner' });
    broker.declareQueue('outer');
    broker.sendToQueue('outer', { toJSON: meddle }, { appId: 'outer' });
    expect([ready(broker), ready(broker, 'outer')]).toEqual([['inner'], ['1']]);
  });

  test('every size up to 16 MiB arrives whole, and stays so as memory grows', ({ broker }) => {
    const sizes = Array.from({ length: 24 }, (_, power) => [2 ** power - 1, 2 ** power + 1]).flat();
    const bodies = [...sizes, 16 * MIB].map((size) => Buffer.alloc(size, `${size},`));
    const messages = collect(broker, { noAck: true });
    for (const body of bodies) {
      broker.sendToQueue('q', body);
      broker.flush();
    }
    expect(messages.map(({ body }, index) => bodies[index].equals(body))).toEqual(bodies.map(() => true));
  });

  test('one over 16 MiB is refused', ({ broker }) => {
    for (const body of [new Uint8Array(16 * MIB + 1), '€'.repeat(6 * MIB)]) {
      expect(() => broker.sendToQueue('q', body)).toThrow(/16777216|16 MiB/);
    }
    expect(roundTrip(broker, 'next').text()).toBe('next');
  });

  test('a kept message outlives many later ones', ({ broker }) => {
    const messages = collect(broker, { noAck: true });
    for (let round = 0; round < 50; round++) {
      send(broker, numbers(500, round * 500));
      broker.flush();
    }
    expect(texts(messages)).toEqual(numbers(25_000));
  });

  test('past memoryLimit publishing is refused, until there is room again', () => {
    const broker = open({ memoryLimit: MIB });
    broker.declareQueue('q');
    expectRefusal(() => send(broker, Array(20).fill('x'.repeat(MIB / 10))), 506, 'memory');
    expect(broker.purgeQueue('q').messageCount).toBeGreaterThan(8);
    expect(broker.inspect('totals')).toMatchObject({ memoryUsed: 0, blockedBy: null });
    expect(broker.sendToQueue('q', 'm')).toBe(1);
  });
});

describe('properties', () => {
  const all = {
    contentType: 'text/plain',
    contentEncoding: 'identity',
    headers: { a: 1 },
    deliveryMode: 2,
    priority: 255,
    correlationId: 'é'.repeat(127),
    replyTo: 'back',
    expiration: '60000',
    messageId: '',
    timestamp: 2 ** 40,
    type: 'kind',
    userId: 'guest',
    appId: 'app',
    clusterId: 'cluster',
  };

  test('arrive as sent, together and alone', ({ channel }) => {
    expect(roundTrip(channel, '', all).properties).toEqual(all);
    for (const [name, value] of Object.entries(all)) {
      expect(roundTrip(channel, '', { [name]: value }).properties).toStrictEqual({ headers: {}, [name]: value });
    }
  });

  test("take amqplib's shorthands", ({ broker }) => {
    const { properties } = roundTrip(broker, '', { persistent: true, expiration: 500, type: undefined });
    expect(properties).toStrictEqual({ headers: {}, deliveryMode: 2, expiration: '500' });
    expect(roundTrip(broker, '', { persistent: false }).properties.deliveryMode).toBe(1);
  });

  test('follow an options object that changes between publishes', ({ broker }) => {
    const options = { headers: { n: 1 } };
    broker.sendToQueue('q', '', options);
    options.headers.n = 2;
    broker.sendToQueue('q', '', options);
    expect(broker.peek('q').map(({ properties }) => properties.headers.n)).toEqual([1, 2]);
  });
});

describe('headers', () => {
  const edges = [7, 15, 31, 52].flatMap((bits) => [2 ** bits - 1, 2 ** bits, -(2 ** bits), -(2 ** bits) - 1]);

  test.for([
    ['text', ['', 'é🐇', 'x'.repeat(30_000)]],
    ['integers', [0, ...edges, Number.MAX_SAFE_INTEGER]],
    ['fractions', [0.1, -0, 1e300, Number.NaN, Number.NEGATIVE_INFINITY]],
    ['bigints', [0n, 5n, 2n ** 63n - 1n, -(2n ** 63n)]],
    ['booleans and null', [true, false, null]],
    ['dates', [new Date(0), new Date(1_700_000_000_123), new Date(1_700_000_000_456)]],
    ['bytes', [new Uint8Array(), Uint8Array.of(0, 255)]],
    ['timestamps', [{ '!': 'timestamp', value: 1_700_000_000 }]],
    ['decimals', [{ '!': 'decimal', value: { places: 2, digits: 1999 } }]],
    ['nested values', [[], {}, { a: [{ b: [1, 'x'] }], '': 1 }]],
    ['equal values of different types', [2 ** 40, 2n ** 40n, { '!': 'timestamp', value: 5 }, new Date(5000)]],
  ])('%s arrive as sent', ([, values], { broker }) => {
    const headers = { ...values, list: values };
    expect(roundTrip(broker, '', { headers }).properties.headers).toStrictEqual(headers);
  });

  test.for([
    ['int8', -128],
    ['uint8', 255],
    ['int16', -32_768],
    ['uint16', 65_535],
    ['int32', -(2 ** 31)],
    ['uint32', 2 ** 32 - 1],
    ['int64', 1],
    ['float', 0.5],
    ['double', 1],
  ])('a value marked %s arrives as a number', ([type, value], { broker }) => {
    expect(roundTrip(broker, '', { headers: { a: { '!': type, value } } }).properties.headers.a).toBe(value);
  });

  test('undefined is left out, and __proto__ is a key like any other', ({ broker }) => {
    const headers = { ...JSON.parse('{"__proto__":{"a":1}}'), gone: undefined };
    expect(Object.entries(roundTrip(broker, '', { headers }).properties.headers)).toEqual([['__proto__', { a: 1 }]]);
  });
});

test('a message prints readably and works with toMatchObject', ({ broker }) => {
  const message = roundTrip(broker, 'hello', { type: 'greeting' });
  const shape = { exchange: '', routingKey: 'q', redelivered: false, properties: { type: 'greeting' } };
  expect(message).toMatchObject(shape);
  expect(message).not.toMatchObject({ routingKey: 'other' });
  expect(JSON.parse(JSON.stringify(message))).toMatchObject({ ...shape, body: 'hello' });
  expect(inspect(message)).toMatch(/routingKey: 'q'.*greeting.*hello/s);
});

test('options that are changed between two publishes are read afresh', ({ broker }) => {
  const options = { headers: { count: 0, list: [1] } };
  const flat = { type: 'a', headers: { count: 0 } };
  const changes = [
    [options, () => options.headers.list.push(2)],
    [flat, () => Object.assign(flat.headers, { count: -0 })],
    [flat, () => Object.assign(flat.headers, { more: 'x' })],
    [flat, () => delete flat.headers.more],
    [flat, () => Object.assign(flat, { type: 'b' })],
  ];
  broker.declareQueue('twice');
  for (const [given, change] of changes) {
    broker.sendToQueue('twice', '', given);
    change();
    broker.sendToQueue('twice', '', given);
    expect([broker.get('twice'), broker.get('twice')][1].properties).toStrictEqual(given);
  }
  for (const body of ['1', 1, '1']) broker.sendToQueue('twice', body);
  expect(broker.peek('twice').map((each) => each.properties.contentType)).toEqual([
    undefined,
    'application/json',
    undefined,
  ]);
});

test('the same options go with each key, whatever its length', ({ broker }) => {
  const keys = ['ab', 'cd', 'é', 'éé', 'abcd', '', 'a'.repeat(255), 'a'];
  broker.bindQueue('q', 'amq.fanout');
  for (const key of keys) {
    broker.publish('amq.fanout', key, '', { type: 'same' });
    expect(() => broker.publish('amq.fanout', 'é'.repeat(128), '', { type: 'same' })).toThrow(RangeError);
    broker.publish('amq.fanout', key, '', { type: 'same' });
  }
  for (const key of keys) broker.publish('amq.fanout', key, '', { type: 'same' });
  const sent = [...keys.flatMap((key) => [key, key]), ...keys];
  expect(broker.peek('q').map((each) => [each.routingKey, each.properties.type])).toEqual(
    sent.map((key) => [key, 'same']),
  );
});

test('a date or a bigint keeps its type when the broker rewrites the headers around it', ({ broker }) => {
  broker.declareQueue('loop', { deadLetterExchange: '', deadLetterRoutingKey: 'q' });
  const deadLetter = (headers) => {
    broker.sendToQueue('loop', '', { headers });
    broker.reject(broker.get('loop'), false);
    return broker.get('q').properties.headers;
  };
  // Each is equal, as AMQP has it, to something that comes before it.
  const mine = { retriedAt: new Date(broker.now() + 1), retry: { count: 1n } };
  const headers = deadLetter({ ...deadLetter({}), 'x-last-death-queue': { '!': 'long', value: 1 }, ...mine });
  expect(headers).toMatchObject({ ...mine, 'x-death': [{ count: 1, time: { '!': 'timestamp' } }] });
});

test('get gives a message of over 256 MiB', () => {
  const broker = open({ maxMessageSize: 2 ** 29 });
  broker.declareQueue('q');
  broker.sendToQueue('q', new Uint8Array(2 ** 28 + 1).fill(7, -1));
  const { body } = broker.get('q');
  expect([body.length, body.at(-1)]).toEqual([2 ** 28 + 1, 7]);
});
