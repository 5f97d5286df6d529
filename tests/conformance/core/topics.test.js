import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { contents, drain, publish } from '../helpers.js';
import { since } from '../release.js';
import { failed } from './texts.js';

/** Binds each pattern in turn, and gives the keys that it takes. */
async function matches(channel, patterns, keys) {
  await channel.assertQueue('q');
  const taken = {};
  for (const pattern of patterns) {
    await channel.bindQueue('q', 'amq.topic', pattern);
    await Promise.all(keys.map((key) => publish(channel, 'amq.topic', key)));
    taken[pattern] = (await drain(channel, 'q')).map((message) => message.fields.routingKey);
    await channel.unbindQueue('q', 'amq.topic', pattern);
  }
  return taken;
}

test('* is one word and # is any number', async ({ channel }) => {
  const keys = ['a', 'b', 'a.b', 'a.c', 'a.b.c', 'a.b.b.c', 'ab', 'A'];
  const expected = {
    a: ['a'],
    '*': ['a', 'b', 'ab', 'A'],
    '#': keys,
    'a.*': ['a.b', 'a.c'],
    'a.#': ['a', 'a.b', 'a.c', 'a.b.c', 'a.b.b.c'],
    '#.b': ['b', 'a.b'],
    'a.*.c': ['a.b.c'],
    'a.#.c': ['a.c', 'a.b.c', 'a.b.b.c'],
    '#.b.#': ['b', 'a.b', 'a.b.c', 'a.b.b.c'],
    '*.*.#.*': ['a.b.c', 'a.b.b.c'],
    'a*': [],
    'a#': [],
  };
  expect(await matches(channel, Object.keys(expected), keys)).toEqual(expected);
});

test('an empty key has no words, but a word may be empty', async ({ channel }) => {
  const keys = ['', '.', 'a', 'a.', '.a', '..', '*', '#'];
  const expected = {
    '': [''],
    '.': ['.'],
    a: ['a'],
    '*': ['a', '*', '#'],
    '*.*': ['.', 'a.', '.a'],
    'a.*': ['a.'],
    'a.#': ['a', 'a.'],
    '#.': ['.', 'a.', '..'],
    '#.#': keys,
    '*.#': keys.slice(1),
  };
  expect(await matches(channel, Object.keys(expected), keys)).toEqual(expected);
});

test('overlapping patterns give one copy, and are removed one by one', async ({ channel }) => {
  await channel.assertQueue('q');
  const patterns = ['a.b', 'a.*', 'a.#', '#'];
  for (const pattern of patterns) await channel.bindQueue('q', 'amq.topic', pattern);
  for (const pattern of patterns) {
    await channel.unbindQueue('q', 'amq.topic', pattern);
    await publish(channel, 'amq.topic', 'a.b', `without ${pattern}`);
  }
  expect(await contents(channel, 'q')).toEqual({ q: ['without a.b', 'without a.*', 'without a.#'] });
});

test('a binding key may have two # at most, since 4.3', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  const tooMany = (method) =>
    since('4.3')
      ? failed(method, "Topic binding key '#.a.#.b.#' uses 3 '#' wildcards, at most 2 are allowed")
      : 'accepted';
  await outcomes([
    [(c) => c.bindQueue('q', 'amq.topic', '#.a.#'), 'accepted'],
    [(c) => c.bindQueue('q', 'amq.topic', '#.##.a#.#'), 'accepted'],
    [(c) => c.bindQueue('q', 'amq.direct', '#.a.#.b.#'), 'accepted'],
    [(c) => c.bindQueue('q', 'amq.topic', '#.a.#.b.#'), tooMany('queue.bind')],
    [(c) => c.bindExchange('amq.fanout', 'amq.topic', '#.a.#.b.#'), tooMany('exchange.bind')],
    [(c) => c.unbindQueue('q', 'amq.topic', '#.a.#.b.#'), 'accepted'],
  ]);
});
