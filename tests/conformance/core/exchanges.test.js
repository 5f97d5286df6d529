import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { contents, depth, publish } from '../helpers.js';
import { exchange, failed, missing, onDefaultExchange, refused } from './texts.js';

test('a vhost starts with the amq.* exchanges, which may be declared again', ({ outcomes }) =>
  outcomes([
    [(c) => c.assertExchange('amq.direct', 'direct'), 'accepted'],
    [(c) => c.assertExchange('amq.fanout', 'fanout'), 'accepted'],
    [(c) => c.assertExchange('amq.topic', 'topic'), 'accepted'],
    [(c) => c.assertExchange('amq.headers', 'headers'), 'accepted'],
    [(c) => c.assertExchange('amq.match', 'headers'), 'accepted'],
    [(c) => c.assertExchange('amq.rabbitmq.trace', 'topic', { internal: true }), 'accepted'],
    [(c) => c.checkExchange('amq.rabbitmq.log'), missing('exchange.declare', exchange('amq.rabbitmq.log'))],
  ]));

test('the default exchange takes nothing but publishes', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  await outcomes([
    [(c) => c.assertExchange('', 'direct'), onDefaultExchange('exchange.declare')],
    [(c) => c.checkExchange(''), onDefaultExchange('exchange.declare')],
    [(c) => c.deleteExchange(''), onDefaultExchange('exchange.delete')],
    [(c) => c.bindQueue('q', '', 'k'), onDefaultExchange('queue.bind')],
    [(c) => c.unbindQueue('q', '', 'q'), onDefaultExchange('queue.unbind')],
    [(c) => c.bindExchange('', 'amq.direct', 'k'), onDefaultExchange('exchange.bind')],
    [(c) => c.bindExchange('absent', '', 'k'), onDefaultExchange('exchange.bind')],
    [(c) => c.unbindExchange('', 'amq.direct', 'k'), onDefaultExchange('exchange.unbind')],
    [(c) => publish(c, 'amq.default', 'q'), missing('basic.publish', exchange('amq.default'))],
  ]);
});

test('the type is checked before anything else', ({ outcomes }) =>
  outcomes([
    [(c) => c.assertExchange('x', 'dIRECT'), failed('exchange.declare', "unknown exchange type 'dIRECT'")],
    [(c) => c.assertExchange('x', ''), failed('exchange.declare', "invalid exchange type ''")],
    [(c) => c.assertExchange('', 'no-such'), failed('exchange.declare', "unknown exchange type 'no-such'")],
    [(c) => c.assertExchange('amq.topic', 'no-such'), failed('exchange.declare', "unknown exchange type 'no-such'")],
  ]));

test('an internal exchange takes messages only from other exchanges', async ({ channel, attempt }) => {
  await channel.assertExchange('inner', 'fanout', { internal: true });
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'inner', '');
  await channel.bindExchange('inner', 'amq.fanout', '');
  await publish(channel, 'amq.fanout', '', 'a');
  expect(await attempt((c) => publish(c, 'inner', '', 'b'))).toBe(
    refused('basic.publish', `cannot publish to internal ${exchange('inner')}`),
  );
  expect(await contents(channel, 'q')).toEqual({ q: ['a'] });
});

test('only bindings from an exchange make it "in use"', async ({ channel, outcomes }) => {
  await channel.assertExchange('source', 'fanout');
  await channel.assertExchange('destination', 'fanout');
  await channel.bindExchange('destination', 'source', '');
  await outcomes([
    [(c) => c.deleteExchange('source', { ifUnused: true }), failed('exchange.delete', `${exchange('source')} in use`)],
    [(c) => c.deleteExchange('destination', { ifUnused: true }), 'accepted'],
    [(c) => c.deleteExchange('source', { ifUnused: true }), 'accepted'],
    [(c) => c.deleteExchange('source'), 'accepted'],
    [(c) => publish(c, 'source', ''), missing('basic.publish', exchange('source'))],
  ]);
});

test('deleting an exchange removes the bindings from it and to it', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.assertExchange('x', 'fanout');
  await channel.bindQueue('q', 'x', '');
  await channel.bindExchange('x', 'amq.fanout', '');
  await channel.deleteExchange('x');
  await channel.assertExchange('x', 'fanout');
  await publish(channel, 'x', '');
  await channel.bindQueue('q', 'x', '');
  await publish(channel, 'amq.fanout', '');
  expect(await depth(channel, 'q')).toBe(0);
});

test('vhosts share nothing', async ({ target, channel, attempt }) => {
  const vhost = `${target.vhost}-other`;
  await target.addVhost(vhost);
  await channel.assertExchange('x', 'direct');
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'amq.fanout', '');
  expect(await attempt((c) => c.checkExchange('x'), { vhost })).toBe(
    missing('exchange.declare', "exchange 'x' in vhost 'V-other'"),
  );
  expect(await attempt((c) => publish(c, 'amq.fanout', 'q'), { vhost })).toBe('accepted');
  expect(await depth(channel, 'q')).toBe(0);
});
