import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { ignore, typed } from '../helpers.js';
import { since } from '../release.js';
import { declare, failed, HOUR, named, WORK_QUEUES } from './helpers.js';

const test = base.extend({ permitDeprecated: { queue_master_locator: true, transient_nonexcl_queues: true } });

const TYPES = [...WORK_QUEUES, 'stream'];
const TEN_YEARS = 315_360_000_000;

const invalid = (key, detail, method = 'queue.declare') =>
  failed(method, `invalid arg '${key}' for ${named('q')}: ${detail}`);
const foreign = (key, type, method = 'queue.declare') =>
  failed(method, `invalid arg '${key}' for ${named('q')} of queue type rabbit_${type}_queue`);

const notInteger = (type) => `"expected integer, got ${type}"`;
const COUNT = [
  [-1, '{value_negative,-1}'],
  ['1', notInteger('longstr')],
];
const DURATION = [...COUNT, [TEN_YEARS + 1, `{value_too_large,${TEN_YEARS + 1}}`]];
const ZERO = [0, '{value_zero,0}'];
const word = (detail) => [
  ['other', detail],
  [1, '{unacceptable_type,byte}'],
];

/** Each argument: the queue types that take it, a good value, and bad values with the reason given. */
const ARGUMENTS = {
  'x-expires': { types: WORK_QUEUES, good: HOUR, bad: [...DURATION, ZERO] },
  'x-message-ttl': { types: WORK_QUEUES, good: TEN_YEARS, bad: DURATION },
  'x-dead-letter-exchange': { types: WORK_QUEUES, good: 'absent', bad: [] },
  'x-dead-letter-routing-key': {
    types: WORK_QUEUES,
    good: 'key',
    bad: word('routing_key_but_no_dlx_defined'),
  },
  'x-dead-letter-strategy': { types: ['quorum'], good: 'at-least-once', bad: word('invalid_dlx_strategy') },
  'x-max-length': { types: WORK_QUEUES, good: 0, bad: COUNT },
  'x-max-length-bytes': { types: TYPES, good: 1000, bad: COUNT },
  'x-max-in-memory-length': { types: ['quorum'], good: 0, bad: COUNT },
  'x-max-in-memory-bytes': { types: ['quorum'], good: 0, bad: COUNT },
  'x-max-priority': { types: ['classic'], good: 10, bad: [...COUNT, [256, '{max_value_exceeded,256}']] },
  'x-overflow': { types: WORK_QUEUES, good: 'reject-publish', bad: word('invalid_overflow') },
  'x-queue-mode': {
    types: ['classic'],
    good: 'lazy',
    bad: since('4.3') ? [] : word(`"unsupported queue mode 'other'"`),
  },
  'x-queue-version': {
    types: ['classic'],
    good: since('4.3') ? 2 : 1,
    bad: [
      ...COUNT,
      ...(since('4.3') ? [1, 3] : [3]).map((version) => [version, `"unsupported queue version '${version}'"`]),
    ],
  },
  'x-single-active-consumer': { types: WORK_QUEUES, good: false, bad: word('{unacceptable_type,longstr}') },
  'x-quorum-initial-group-size': { types: ['quorum'], good: 3, bad: [...COUNT, ZERO] },
  'x-delivery-limit': { types: ['quorum'], good: -1, bad: [] },
  'x-max-age': {
    types: ['stream'],
    good: '7D',
    bad: [...['7', '0s', '7d', '1.5h'].map((age) => [age, 'invalid_max_age']), [7, '{unacceptable_type,byte}']],
  },
  'x-stream-max-segment-size-bytes': { types: ['stream'], good: 1000, bad: COUNT },
  'x-initial-cluster-size': { types: ['stream'], good: 3, bad: [...COUNT, ZERO] },
  'x-queue-leader-locator': {
    types: since('4.0') ? TYPES : ['quorum', 'stream'],
    good: 'balanced',
    bad: word('invalid_queue_locator_arg'),
  },
  'x-queue-master-locator': { types: ['classic'], good: 'random', bad: [] },
  ...(since('4.2.7') && { 'x-stream-filter-size-bytes': { types: ['stream'], good: 16, bad: COUNT } }),
  ...(since('4.3') && {
    'x-consumer-timeout': { types: ['quorum'], good: HOUR, bad: COUNT },
    'x-consumer-disconnected-timeout': { types: ['quorum'], good: HOUR, bad: COUNT },
    'x-delayed-retry-type': { types: ['quorum'], good: 'anything', bad: [] },
    'x-delayed-retry-min': { types: ['quorum'], good: -1, bad: [] },
    'x-delayed-retry-max': { types: ['quorum'], good: 'anything', bad: [] },
  }),
};

describe.each(TYPES)('the arguments of a %s queue', (type) => {
  const own = Object.entries(ARGUMENTS).filter(([, { types }]) => types.includes(type));
  const others = Object.entries(ARGUMENTS).filter(([, { types }]) => !types.includes(type));
  const all = Object.fromEntries(own.map(([key, { good }]) => [key, good]));
  const declaring = (args) => (channel) => declare(channel, 'q', type, args);

  test('are refused with a bad value', async ({ attempt }) => {
    for (const [key, { bad }] of own) {
      for (const [value, detail] of bad) expect(await attempt(declaring({ [key]: value }))).toBe(invalid(key, detail));
    }
  });

  test('are refused when they belong to another type', async ({ attempt }) => {
    for (const [key, { good }] of others) expect(await attempt(declaring({ [key]: good }))).toBe(foreign(key, type));
  });

  test('must all be repeated on a redeclare', async ({ attempt }) => {
    expect(await attempt(declaring(all))).toBe('accepted');
    expect(await attempt(declaring(all))).toBe('accepted');
    for (const [key, { good }] of own) {
      expect(await attempt(declaring({ ...all, [key]: undefined }))).toContain(
        `inequivalent arg '${key}' for ${named('q')}: received none but current is the value '${good}' of type`,
      );
    }
  });

  test('are the only ones that a redeclare looks at', async ({ attempt }) => {
    const later = { 'x-consumer-timeout': HOUR, 'x-stream-filter-size-bytes': 16, 'x-delayed-retry-min': 1 };
    const unchecked = {
      'x-unknown': 1,
      ...Object.fromEntries(Object.entries(later).filter(([key]) => !ARGUMENTS[key])),
    };
    expect(await attempt(declaring(unchecked))).toBe('accepted');
    expect(await attempt(declaring(Object.fromEntries(others.map(([key]) => [key, 'junk']))))).toBe('accepted');
  });
});

describe('queue arguments', () => {
  test('take an integer of any width, and no other kind of number', async ({ attempt }) => {
    const limitedTo = (value) => attempt((channel) => declare(channel, 'q', 'classic', { 'x-max-length': value }));
    const notIntegers = {
      float: typed('float', 5),
      double: typed('double', 5),
      decimal: typed('decimal', { places: 0, digits: 5 }),
      timestamp: typed('timestamp', 5),
      bool: true,
      void: null,
      binary: Buffer.from('5'),
      array: [5],
      table: {},
    };
    for (const [name, value] of Object.entries(notIntegers)) {
      expect(await limitedTo(value)).toBe(invalid('x-max-length', notInteger(name)));
    }
    for (const width of ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64']) {
      expect(await limitedTo(typed(width, 5))).toBe('accepted');
    }
  });

  test('name a known queue type', async ({ attempt }) => {
    const ofType = (type) => attempt((channel) => declare(channel, 'q', type));
    for (const type of ['Quorum', 'rabbit_quorum_queue']) {
      expect(await ofType(type)).toBe(invalid('x-queue-type', `"unsupported queue type '${type}'"`));
    }
    expect(await ofType(1)).toBe(invalid('x-queue-type', '{unacceptable_type,byte}'));
    expect(await ofType('')).toBe(since('4.2.8') ? 'accepted' : invalid('x-queue-type', `"unsupported queue type ''"`));
    await attempt((channel) => channel.deleteQueue('q'));
    expect(await ofType('undefined')).toBe('accepted');
  });

  test('are checked in a fixed order', async ({ attempt }) => {
    const faults = [
      [
        { 'x-dead-letter-exchange': 1 },
        failed('queue.declare', `invalid type 'byte' for arg 'x-dead-letter-exchange' in ${named('q')}`),
      ],
      [{ 'x-queue-type': 'other' }, invalid('x-queue-type', `"unsupported queue type 'other'"`)],
      [{ 'x-expires': 0 }, invalid('x-expires', '{value_zero,0}')],
      [{ 'x-message-ttl': -1 }, invalid('x-message-ttl', '{value_negative,-1}')],
      [{ 'x-max-length': -1 }, invalid('x-max-length', '{value_negative,-1}')],
      [{ 'x-overflow': 'other' }, invalid('x-overflow', 'invalid_overflow')],
      [{ 'x-max-priority': 1 }, foreign('x-max-priority', 'quorum')],
      [{}, failed('queue.declare', `invalid property 'non-durable' for ${named('q')}`)],
    ];
    // Each fault goes last in the table, and still outranks all those before it.
    const args = {};
    for (const [fault, refusal] of faults.reverse()) {
      Object.assign(args, fault);
      expect(await attempt((channel) => declare(channel, 'q', 'quorum', args, { durable: false }))).toBe(refusal);
    }
  });

  test('that differ on a redeclare are shown with both values', async ({ channel, attempt }) => {
    await channel.assertQueue('q', { maxLength: 5 });
    const redeclare = (args) => attempt((other) => other.assertQueue('q', { arguments: args }));
    const differs = (key, received, current) =>
      failed(
        'queue.declare',
        `inequivalent arg '${key}' for ${named('q')}: received ${received} but current is ${current}`,
      );
    expect(await redeclare({ 'x-max-length': 6 })).toBe(differs('x-max-length', "'6'", "'5'"));
    expect(await redeclare({ 'x-max-length': '5' })).toBe(differs('x-max-length', "'5'", "'5'"));
    expect(await redeclare({})).toBe(differs('x-max-length', 'none', "the value '5' of type 'byte'"));
    expect(await redeclare({ 'x-expires': 'soon' })).toBe(
      differs('x-expires', "the value 'soon' of type 'longstr'", 'none'),
    );
    expect(await redeclare({ 'x-max-length': 5, 'x-queue-type': 'quorum' })).toBe(
      since('4.0')
        ? differs('x-queue-type', "'quorum'", "'classic'")
        : differs('x-queue-type', "the value 'quorum' of type 'longstr'", 'none'),
    );
    expect(await redeclare({ 'x-max-length': 5, 'x-queue-type': 'classic' })).toBe('accepted');
  });

  test('take min-masters as a leader locator, since 4.0', async ({ attempt }) => {
    expect(
      await attempt((channel) => declare(channel, 'q', 'quorum', { 'x-queue-leader-locator': 'min-masters' })),
    ).toBe(since('4.0') ? 'accepted' : invalid('x-queue-leader-locator', 'invalid_queue_locator_arg'));
  });

  test('that size a stream have bounds', async ({ attempt }) => {
    const stream = (args) => attempt((channel) => declare(channel, 'q', 'stream', args));
    expect(await stream({ 'x-stream-max-segment-size-bytes': 3_000_000_001 })).toBe(
      failed('queue.declare', 'Exceeded max value for x-stream-max-segment-size-bytes'),
    );
    for (const size of [15, 256]) {
      expect(await stream({ 'x-stream-filter-size-bytes': size })).toBe(
        failed('queue.declare', 'Invalid value for  x-stream-filter-size-bytes'),
      );
    }
  });
});

test.for(['quorum', 'stream'])('a %s queue must be named, durable and shared', async (type, { attempt }) => {
  const declaring = (name, options) => attempt((channel) => declare(channel, name, type, {}, options));
  const property = (name) => failed('queue.declare', `invalid property '${name}' for ${named('q')}`);
  expect(await declaring('', { autoDelete: true })).toBe(
    failed('queue.declare', `Cannot declare a server-named queue for type rabbit_${type}_queue`),
  );
  expect(await declaring('q', { durable: false, exclusive: true, autoDelete: true })).toBe(property('auto-delete'));
  expect(await declaring('q', { durable: false, exclusive: true })).toBe(property('exclusive-owner'));
  expect(await declaring('q', { durable: false })).toBe(property('non-durable'));
});

describe('consumer arguments', () => {
  const consuming = (args) => async (channel) => {
    await channel.prefetch(1);
    await channel.consume('q', ignore, { arguments: args });
  };

  test.for(WORK_QUEUES)('on a %s queue: a priority, and nothing for streams', async (type, { channel, attempt }) => {
    await declare(channel, 'q', type);
    expect(await attempt(consuming({ 'x-priority': -5, 'x-unknown': 1 }))).toBe('accepted');
    expect(await attempt(consuming({ 'x-stream-offset': 0, 'x-priority': '1' }))).toBe(
      invalid('x-priority', notInteger('longstr'), 'basic.consume'),
    );
    for (const key of ['x-stream-offset', 'x-stream-filter', 'x-stream-match-unfiltered']) {
      const isKnown = since('4.0') || key === 'x-stream-offset';
      expect(await attempt(consuming({ [key]: 'first' }))).toBe(
        isKnown ? foreign(key, type, 'basic.consume') : 'accepted',
      );
    }
  });

  test.for(TYPES)('on a %s queue: those that one release alone knows', async (type, { channel, attempt }) => {
    await declare(channel, 'q', type);
    const refusal = (key, owner, detail) =>
      type === owner ? invalid(key, detail, 'basic.consume') : foreign(key, type, 'basic.consume');
    expect(await attempt(consuming({ 'x-consumer-timeout': -1 }))).toBe(
      since('4.3') ? refusal('x-consumer-timeout', 'quorum', '{value_negative,-1}') : 'accepted',
    );
    expect(await attempt(consuming({ 'x-cancel-on-ha-failover': 1 }))).toBe(
      since('4.0') ? 'accepted' : refusal('x-cancel-on-ha-failover', 'classic', '{unacceptable_type,byte}'),
    );
  });

  test('on a stream: an offset, and no priority', async ({ channel, attempt }) => {
    await declare(channel, 'q', 'stream');
    expect(await attempt(consuming({ 'x-priority': 1 }))).toBe(foreign('x-priority', 'stream', 'basic.consume'));
    for (const offset of ['0s', '1', '1w']) {
      expect(await attempt(consuming({ 'x-stream-offset': offset }))).toBe(
        invalid('x-stream-offset', `{invalid_stream_offset_arg,{longstr,<<"${offset}">>}}`, 'basic.consume'),
      );
    }
  });
});

test('of exchange arguments, only the alternate exchange is checked and compared', async ({ attempt }) => {
  const declaring = (args) => attempt((channel) => channel.assertExchange('x', 'direct', { arguments: args }));
  const exchange = "exchange 'x' in vhost 'V'";
  expect(await declaring({ 'alternate-exchange': 1 })).toBe(
    failed('exchange.declare', `invalid type 'byte' for arg 'alternate-exchange' in ${exchange}`),
  );
  expect(await declaring({ 'alternate-exchange': 'a', 'x-unknown': 1 })).toBe('accepted');
  expect(await declaring({ 'alternate-exchange': 'a', 'x-unknown': 2 })).toBe('accepted');
  expect(await declaring({ 'alternate-exchange': 'b' })).toBe(
    failed(
      'exchange.declare',
      `inequivalent arg 'alternate-exchange' for ${exchange}: received 'b' but current is 'a'`,
    ),
  );
});
