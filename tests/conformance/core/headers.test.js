import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, drain, publish, typed } from '../helpers.js';
import { failed } from './texts.js';

/** The names of the header sets that a binding with these arguments takes. */
async function taken(channel, binding, headerSets) {
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'amq.match', 'ignored', binding);
  await Promise.all(
    Object.entries(headerSets).map(([name, headers]) => publish(channel, 'amq.match', '', name, { headers })),
  );
  await channel.unbindQueue('q', 'amq.match', 'ignored', binding);
  return bodies(await drain(channel, 'q')).join(' ');
}

test('x-match chooses all or any, with or without the x- headers', async ({ channel }) => {
  const headerSets = {
    none: {},
    a: { a: 1 },
    ab: { a: 1, b: 2 },
    wrong: { a: 2, b: 1 },
    x: { 'x-c': 3 },
    abx: { a: 1, b: 2, 'x-c': 3 },
  };
  const wanted = headerSets.abx;
  const everything = Object.keys(headerSets).join(' ');
  for (const [binding, expected] of [
    [wanted, 'ab abx'],
    [{ ...wanted, 'x-match': 'all' }, 'ab abx'],
    [{ ...wanted, 'x-match': 'any' }, 'a ab abx'],
    [{ ...wanted, 'x-match': 'all-with-x' }, 'abx'],
    [{ ...wanted, 'x-match': 'any-with-x' }, 'a ab x abx'],
    [{}, everything],
    [{ 'x-match': 'all', 'x-c': 3 }, everything],
    [{ 'x-match': 'all-with-x' }, everything],
    [{ 'x-match': 'any' }, ''],
    [{ 'x-match': 'any', 'x-c': 3 }, ''],
    [{ 'x-match': 'any', b: null }, 'ab wrong abx'],
  ]) {
    expect.soft(await taken(channel, binding, headerSets), JSON.stringify(binding)).toBe(expected);
  }
});

test('values match within a family of types', async ({ channel }) => {
  const values = {
    byte: 1,
    long: typed('long', 1),
    unsigned: typed('uint32', 1),
    thousand: 1000,
    float: typed('float', 1),
    double: typed('double', 1),
    decimal: typed('decimal', { places: 0, digits: 1 }),
    timestamp: typed('timestamp', 1),
    string: '1',
    bytes: Buffer.from('1'),
    boolean: true,
    void: null,
    array: [1],
    longArray: [typed('long', 1)],
    table: { a: 1 },
    longTable: { a: typed('long', 1) },
  };
  const headerSets = Object.fromEntries(Object.entries(values).map(([name, h]) => [name, { h }]));
  const expected = {
    byte: 'byte long unsigned',
    long: 'byte long unsigned',
    float: 'float double',
    double: 'float double',
    decimal: 'decimal',
    // A timestamp counts as its seconds in a binding, but as milliseconds in a message.
    timestamp: 'byte long unsigned',
    thousand: 'thousand timestamp',
    string: 'string bytes',
    bytes: 'string bytes',
    boolean: 'boolean',
    array: 'array',
    table: 'table',
    void: Object.keys(values).join(' '),
  };
  for (const [name, names] of Object.entries(expected)) {
    expect.soft(await taken(channel, headerSets[name], { ...headerSets, absent: {} }), name).toBe(names);
  }
});

test('a headers exchange checks x-match when binding', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  await channel.assertQueue('mine', { exclusive: true });
  const bind =
    (mode, queue = 'q') =>
    (c) =>
      c.bindQueue(queue, 'amq.match', '', { 'x-match': mode });
  const invalid = (detail) => failed('queue.bind', `Invalid x-match field ${detail}`);
  await outcomes([
    [bind('ALL'), invalid('value <<"ALL">>; expected all, any, all-with-x, or any-with-x')],
    [bind(1), invalid('type byte (value 1); expected longstr')],
    [bind(1, 'mine'), invalid('type byte (value 1); expected longstr')],
    [bind(true), invalid('type bool (value true); expected longstr')],
    [bind(null), invalid('type void (value undefined); expected longstr')],
    [(c) => c.unbindQueue('q', 'amq.match', '', { 'x-match': 'ALL' }), 'accepted'],
    [(c) => c.bindQueue('q', 'amq.direct', '', { 'x-match': 'ALL' }), 'accepted'],
  ]);
});
