import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, contents, declareQueues, drain, publish, returns } from '../helpers.js';
import { exchange, failed } from './texts.js';

const mandatory = { mandatory: true };

/** A direct exchange `x` whose alternate feeds the queue `spare`. */
async function declareWithAlternate(channel) {
  await channel.assertExchange('x', 'direct', { alternateExchange: 'alternate' });
  await channel.assertExchange('alternate', 'fanout', { internal: true });
  await declareQueues(channel, 'q', 'spare');
  await channel.bindQueue('spare', 'alternate', '');
}

test('what matches no binding goes to the alternate, unchanged and not returned', async ({ channel }) => {
  const returned = returns(channel);
  await declareWithAlternate(channel);
  await channel.bindQueue('q', 'x', 'hit');
  await publish(channel, 'x', 'hit', 'a', mandatory);
  await publish(channel, 'x', 'miss', 'b', mandatory);
  await publish(channel, 'x', 'miss', 'c', { CC: 'hit' });
  expect(await contents(channel, 'q')).toEqual({ q: ['a', 'c'] });
  expect(await drain(channel, 'spare')).toMatchObject([{ fields: { exchange: 'x', routingKey: 'miss' } }]);
  expect(returned).toEqual([]);
});

test('an exchange behind a binding uses its alternate even if another route succeeds', async ({ channel }) => {
  await declareWithAlternate(channel);
  await channel.bindExchange('x', 'amq.fanout', '');
  await channel.bindQueue('q', 'amq.fanout', '');
  await publish(channel, 'amq.fanout', 'k', 'a');
  expect(await contents(channel, 'q', 'spare')).toEqual({ q: ['a'], spare: ['a'] });
});

test('a binding to an exchange counts as a match even if it leads nowhere', async ({ channel }) => {
  const returned = returns(channel);
  await declareWithAlternate(channel);
  await channel.bindExchange('amq.fanout', 'x', 'dead end');
  await channel.bindExchange('x', 'x', 'loop');
  await publish(channel, 'x', 'dead end', 'a', mandatory);
  await publish(channel, 'x', 'loop', 'b', mandatory);
  expect(await contents(channel, 'spare')).toEqual({ spare: [] });
  expect(bodies(returned)).toEqual(['a', 'b']);
});

test('alternates chain, and a missing one or a ring ends in a return', async ({ channel }) => {
  const returned = returns(channel);
  await channel.assertExchange('a', 'direct', { alternateExchange: 'b' });
  await channel.assertExchange('b', 'direct', { alternateExchange: 'c' });
  await publish(channel, 'a', 'k', 'missing', mandatory);
  await channel.assertExchange('c', 'direct', { alternateExchange: 'a' });
  await publish(channel, 'a', 'k', 'ring', mandatory);
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'c', 'k');
  await publish(channel, 'a', 'k', 'chain', mandatory);
  expect(bodies(returned)).toEqual(['missing', 'ring']);
  expect(await contents(channel, 'q')).toEqual({ q: ['chain'] });
});

test('the default exchange routes nothing as an alternate', async ({ channel }) => {
  await channel.assertExchange('x', 'direct', { alternateExchange: '' });
  await channel.assertQueue('q');
  await publish(channel, 'x', 'q', 'a');
  expect(await contents(channel, 'q')).toEqual({ q: [] });
});

test('an alternate is named by a string', async ({ attempt }) => {
  expect(await attempt((c) => c.assertExchange('x', 'direct', { alternateExchange: 5 }))).toBe(
    failed('exchange.declare', `invalid type 'byte' for arg 'alternate-exchange' in ${exchange('x')}`),
  );
});
