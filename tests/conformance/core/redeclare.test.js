import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { stock, typed } from '../helpers.js';
import { since } from '../release.js';
import { exchange, failed, queue } from './texts.js';

const differs = (method, resource) => (name, argument, received, current) =>
  failed(
    method,
    `inequivalent arg '${argument}' for ${resource(name)}: received ${received} but current is ${current}`,
  );
const exchangeDiffers = differs('exchange.declare', exchange);
const queueDiffers = differs('queue.declare', queue);
const value = (shown, type) => `the value '${shown}' of type '${type}'`;

test('an exchange is compared by type, durable, auto-delete, internal and alternate, in that order', async ({
  channel,
  outcomes,
}) => {
  await channel.assertExchange('x', 'direct');
  const alternate = { alternateExchange: 'a' };
  const internal = { ...alternate, internal: true };
  const autoDelete = { ...internal, autoDelete: true };
  const transient = { ...autoDelete, durable: false };
  await outcomes([
    [(c) => c.assertExchange('x', 'topic', transient), exchangeDiffers('x', 'type', "'topic'", "'direct'")],
    [(c) => c.assertExchange('x', 'direct', transient), exchangeDiffers('x', 'durable', "'false'", "'true'")],
    [(c) => c.assertExchange('x', 'direct', autoDelete), exchangeDiffers('x', 'auto_delete', "'true'", "'false'")],
    [(c) => c.assertExchange('x', 'direct', internal), exchangeDiffers('x', 'internal', "'true'", "'false'")],
    [
      (c) => c.assertExchange('x', 'direct', alternate),
      exchangeDiffers('x', 'alternate-exchange', value('a', 'longstr'), 'none'),
    ],
    [(c) => c.assertExchange('x', 'direct', { arguments: { other: 1 } }), 'accepted'],
    [(c) => c.assertExchange('amq.direct', 'topic'), exchangeDiffers('amq.direct', 'type', "'topic'", "'direct'")],
  ]);
});

test('an alternate exchange cannot be changed or dropped', async ({ channel, outcomes }) => {
  const declare = (alternateExchange) => (c) => c.assertExchange('x', 'direct', { alternateExchange });
  await declare('a')(channel);
  await outcomes([
    [declare('a'), 'accepted'],
    [declare('b'), exchangeDiffers('x', 'alternate-exchange', "'b'", "'a'")],
    [declare(5), exchangeDiffers('x', 'alternate-exchange', "'5'", "'a'")],
    [declare(undefined), exchangeDiffers('x', 'alternate-exchange', 'none', value('a', 'longstr'))],
  ]);
});

test('a queue is compared by durable, auto-delete and arguments, and a refusal leaves it alone', async ({
  channel,
  outcomes,
}) => {
  await stock(channel, 'q', 'ab');
  const autoDelete = { autoDelete: true, maxLength: 1 };
  await outcomes([
    [(c) => c.assertQueue('q', { ...autoDelete, durable: false }), queueDiffers('q', 'durable', "'false'", "'true'")],
    [(c) => c.assertQueue('q', autoDelete), queueDiffers('q', 'auto_delete', "'true'", "'false'")],
    [(c) => c.assertQueue('q', { maxLength: 1 }), queueDiffers('q', 'x-max-length', value(1, 'byte'), 'none')],
  ]);
  expect(await channel.assertQueue('q')).toEqual({ queue: 'q', messageCount: 2, consumerCount: 0 });
});

test('only the arguments of a classic queue count', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  const declare = (name, given) => (c) => c.assertQueue('q', { arguments: { [name]: given } });
  const counts = (name, given, type) => [declare(name, given), queueDiffers('q', name, value(given, type), 'none')];
  await outcomes([
    counts('x-expires', 1_000_000, 'signedint'),
    counts('x-message-ttl', 1000, 'short'),
    counts('x-dead-letter-exchange', 'x', 'longstr'),
    counts('x-dead-letter-routing-key', 'k', 'longstr'),
    counts('x-max-length-bytes', 2 ** 40, 'long'),
    counts('x-max-priority', 1, 'byte'),
    counts('x-overflow', 'drop-head', 'longstr'),
    counts('x-queue-mode', 'lazy', 'longstr'),
    counts('x-queue-version', 2, 'byte'),
    since('4.0')
      ? counts('x-queue-leader-locator', 'balanced', 'longstr')
      : [declare('x-queue-leader-locator', 'balanced'), 'accepted'],
    counts('x-single-active-consumer', false, 'bool'),
    since('4.0')
      ? [declare('x-queue-type', 'quorum'), queueDiffers('q', 'x-queue-type', "'quorum'", "'classic'")]
      : counts('x-queue-type', 'quorum', 'longstr'),
    [declare('x-queue-type', 'classic'), 'accepted'],
    [declare('x-delivery-limit', 1), 'accepted'],
    [declare('x-max-age', '1D'), 'accepted'],
    [declare('x-consumer-timeout', 1_000_000), 'accepted'],
    [declare('x-unheard-of', 1), 'accepted'],
  ]);
});

test('integers of any width are equivalent, and nothing else is', async ({ channel, outcomes }) => {
  const declare = (maxLength) => (c) => c.assertQueue('q', { maxLength });
  await declare(100)(channel);
  const widths = ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64'];
  await outcomes([
    ...widths.map((width) => [declare(typed(width, 100)), 'accepted']),
    [declare(5), queueDiffers('q', 'x-max-length', "'5'", "'100'")],
    [declare(-1), queueDiffers('q', 'x-max-length', "'-1'", "'100'")],
    [declare('100'), queueDiffers('q', 'x-max-length', "'100'", "'100'")],
    [declare(typed('double', 100)), queueDiffers('q', 'x-max-length', "'100.0'", "'100'")],
    [declare(undefined), queueDiffers('q', 'x-max-length', 'none', value(100, 'byte'))],
  ]);
});
