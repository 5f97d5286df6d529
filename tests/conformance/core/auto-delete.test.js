import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { collect, declareQueues, depth, drain, stock } from '../helpers.js';
import { exchange, missing, queue } from './texts.js';

const autoDelete = { autoDelete: true };
const queueStays = (name) => [(c) => c.checkQueue(name), 'accepted'];
const queueIsGone = (name) => [(c) => c.checkQueue(name), missing('queue.declare', queue(name))];
const exchangeStays = (name) => [(c) => c.checkExchange(name), 'accepted'];
const exchangeIsGone = (name) => [(c) => c.checkExchange(name), missing('exchange.declare', exchange(name))];

test('a queue that never had a consumer stays', async ({ connect, channel }) => {
  const creator = await connect();
  const first = await creator.createConfirmChannel();
  await stock(first, 'q', 'a', autoDelete);
  await drain(first, 'q');
  await creator.close();
  expect(await depth(channel, 'q')).toBe(0);
});

test('a queue goes with its last consumer, messages and all', async ({ channel, outcomes }) => {
  await stock(channel, 'q', 'abc', autoDelete);
  await channel.prefetch(1);
  const [first, second] = [await collect(channel, 'q'), await collect(channel, 'q')];
  await channel.cancel(first.consumerTag);
  await outcomes([queueStays('q')]);
  await channel.cancel(second.consumerTag);
  await outcomes([queueIsGone('q')]);
});

test("a queue goes when its consumer's channel or connection closes", async ({ connect, outcomes }) => {
  const connection = await connect();
  const channels = { a: await connection.createChannel(), b: await connection.createChannel() };
  for (const [name, channel] of Object.entries(channels)) {
    await channel.assertQueue(name, autoDelete);
    await collect(channel, name);
  }
  await channels.a.close();
  await outcomes([queueIsGone('a'), queueStays('b')]);
  await connection.close();
  await outcomes([queueIsGone('b')]);
});

test('an exchange goes with the last binding from it', async ({ channel, outcomes }) => {
  await channel.assertExchange('x', 'direct', autoDelete);
  await declareQueues(channel, 'a', 'b');
  await channel.bindQueue('a', 'x', 'k');
  await channel.bindQueue('b', 'x', 'k');
  await channel.deleteQueue('a');
  await outcomes([exchangeStays('x')]);
  await channel.unbindQueue('b', 'x', 'k');
  await outcomes([exchangeIsGone('x')]);
});

test('an exchange stays when no binding from it was removed', async ({ channel, outcomes }) => {
  await channel.assertExchange('x', 'direct', autoDelete);
  await channel.assertQueue('q');
  await channel.unbindQueue('q', 'x', 'never bound');
  await channel.bindExchange('x', 'amq.direct', 'k');
  await channel.unbindExchange('x', 'amq.direct', 'k');
  await outcomes([exchangeStays('x')]);
});

test('one cancel can take a queue and a chain of exchanges', async ({ channel, outcomes }) => {
  await channel.assertExchange('outer', 'fanout', autoDelete);
  await channel.assertExchange('inner', 'fanout', autoDelete);
  await channel.assertQueue('q', autoDelete);
  await channel.bindExchange('inner', 'outer', '');
  await channel.bindQueue('q', 'inner', '');
  await channel.cancel((await collect(channel, 'q')).consumerTag);
  await outcomes([queueIsGone('q'), exchangeIsGone('inner'), exchangeIsGone('outer')]);
});

test('exchanges bound in a ring keep each other until one is deleted', async ({ channel, outcomes }) => {
  await channel.assertExchange('a', 'fanout', autoDelete);
  await channel.assertExchange('b', 'fanout', autoDelete);
  await channel.bindExchange('a', 'b', '');
  await channel.bindExchange('b', 'a', '');
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'a', '');
  await channel.deleteQueue('q');
  await outcomes([exchangeStays('a'), exchangeStays('b')]);
  await channel.deleteExchange('a');
  await outcomes([exchangeIsGone('b')]);
});
