import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { contents, declareQueues, drain, publish, typed } from '../helpers.js';
import { exchange, missing, queue } from './texts.js';

test('binding needs both ends, the source first; unbinding needs neither', ({ outcomes }) =>
  outcomes([
    [(c) => c.bindQueue('q', 'x', ''), missing('queue.bind', exchange('x'))],
    [(c) => c.bindQueue('q', 'amq.direct', ''), missing('queue.bind', queue('q'))],
    [(c) => c.bindExchange('to', 'from', ''), missing('exchange.bind', exchange('from'))],
    [(c) => c.bindExchange('to', 'amq.direct', ''), missing('exchange.bind', exchange('to'))],
    [(c) => c.unbindQueue('q', 'x', ''), 'accepted'],
    [(c) => c.unbindExchange('to', 'from', ''), 'accepted'],
  ]));

test('a direct exchange matches the whole key, and a fanout ignores it', async ({ channel }) => {
  await declareQueues(channel, 'plain', 'empty', 'star', 'all');
  await channel.bindQueue('plain', 'amq.direct', 'a');
  await channel.bindQueue('empty', 'amq.direct', '');
  await channel.bindQueue('star', 'amq.direct', '*');
  await channel.bindQueue('all', 'amq.fanout', 'unused');
  await channel.bindQueue('all', 'amq.fanout', 'also unused');
  const keys = ['a', 'A', 'a.b', '', '*'];
  for (const key of keys) {
    await publish(channel, 'amq.direct', key, key);
    await publish(channel, 'amq.fanout', key, key);
  }
  expect(await contents(channel, 'plain', 'empty', 'star', 'all')).toEqual({
    plain: ['a'],
    empty: [''],
    star: ['*'],
    all: keys,
  });
});

test.for(['direct', 'fanout', 'topic', 'headers'])(
  'a %s binding is known by its key and typed arguments',
  async (type, { channel }) => {
    await channel.assertQueue('q');
    const source = `amq.${type}`;
    const reaches = async () => {
      await publish(channel, source, 'k', '', { headers: { a: 1, b: 2 } });
      return (await drain(channel, 'q')).length;
    };
    await channel.bindQueue('q', source, 'k', { a: 1, b: 2 });
    await channel.bindQueue('q', source, 'k', { a: 1, b: 2 });
    await channel.bindQueue('q', source, 'k', { a: 1 });
    expect(await reaches()).toBe(1);
    await channel.unbindQueue('q', source, 'k', { a: 1 });
    await channel.unbindQueue('q', source, 'k');
    await channel.unbindQueue('q', source, 'other', { a: 1, b: 2 });
    await channel.unbindQueue('q', source, 'k', { a: 1, b: typed('long', 2) });
    expect(await reaches()).toBe(1);
    await channel.unbindQueue('q', source, 'k', { b: 2, a: 1 });
    expect(await reaches()).toBe(0);
  },
);

test('a message passes through bound exchanges under its first exchange and key', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.bindExchange('amq.direct', 'amq.topic', 'a.*');
  await channel.bindQueue('q', 'amq.direct', 'a.b');
  await publish(channel, 'amq.topic', 'a.b');
  await publish(channel, 'amq.topic', 'a.c');
  await channel.unbindExchange('amq.direct', 'amq.topic', 'a.*');
  await publish(channel, 'amq.topic', 'a.b');
  expect(await drain(channel, 'q')).toMatchObject([{ fields: { exchange: 'amq.topic', routingKey: 'a.b' } }]);
});

test('cycles and diamonds give each queue one copy', async ({ channel }) => {
  for (const name of 'abc') await channel.assertExchange(name, 'fanout');
  for (const [from, to] of ['aa', 'ab', 'ac', 'bc', 'ca']) await channel.bindExchange(to, from, '');
  await channel.assertQueue('q');
  for (const name of 'abc') await channel.bindQueue('q', name, '');
  for (const name of 'abc') await publish(channel, name, '', name);
  expect(await contents(channel, 'q')).toEqual({ q: ['a', 'b', 'c'] });
});
