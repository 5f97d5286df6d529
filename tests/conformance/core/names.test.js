import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { collect, contents, declareQueues, depth, fill, ignore, publish, text } from '../helpers.js';
import { exchange, missing, onDefaultExchange, queue, refused } from './texts.js';

const reserved = (kind, name) => refused(`${kind}.declare`, `${kind} name '${name}' contains reserved prefix 'amq.*'`);
const undeletable = (name) => refused('exchange.delete', `deletion of system ${exchange(name)} not allowed`);

test('names that start with "amq." are reserved', ({ outcomes }) =>
  outcomes([
    [(c) => c.assertQueue('amq.q'), reserved('queue', 'amq.q')],
    [(c) => c.assertExchange('amq.x', 'direct'), reserved('exchange', 'amq.x')],
    [(c) => c.assertExchange('am\nq.x', 'direct'), reserved('exchange', 'amq.x')],
    [(c) => c.checkQueue('amq.q'), missing('queue.declare', queue('amq.q'))],
    [(c) => c.deleteExchange('amq.direct'), undeletable('amq.direct')],
    [(c) => c.deleteExchange('amq.absent'), undeletable('amq.absent')],
    [(c) => c.deleteQueue('amq.absent'), 'accepted'],
    [(c) => declareQueues(c, 'amq', 'AMQ.q', 'amq-q'), 'accepted'],
  ]));

test('a server-named queue can be checked and deleted, but not declared again', async ({ channel, outcomes }) => {
  const { queue: name } = await channel.assertQueue('');
  expect(name).toMatch(/^amq\.gen-[\w-]{22}$/);
  expect((await channel.assertQueue('')).queue).not.toBe(name);
  await outcomes([
    [(c) => c.assertQueue(name), reserved('queue', name)],
    [(c) => c.checkQueue(name), 'accepted'],
    [(c) => c.deleteQueue(name), 'accepted'],
  ]);
});

test('any other name will do, up to 255 bytes', async ({ channel }) => {
  for (const name of [' ', 'a b', 'a/b', '*', '#', "it's", '\t\0', 'é☃🐇', '__proto__', 'n'.repeat(255)]) {
    await channel.assertExchange(name, 'direct');
    await channel.assertQueue(name);
    await channel.bindQueue(name, name, name);
    await publish(channel, name, name);
    expect((await channel.get(name, { noAck: true })).fields).toMatchObject({ exchange: name, routingKey: name });
  }
});

test('a reply text is cut to 255 bytes', async ({ attempt }) => {
  expect(await attempt((c) => c.checkQueue('n'.repeat(255)))).toBe(
    missing('queue.declare', `queue '${'n'.repeat(230)}...`),
  );
});

test('line breaks are dropped from names in declare, bind and delete, and nowhere else', async ({
  channel,
  outcomes,
}) => {
  expect((await channel.assertQueue('\rq\n')).queue).toBe('q');
  expect((await channel.assertQueue('\r\n')).queue).toMatch(/^amq\.gen-/);
  await channel.assertExchange('x\r\n', 'direct');
  await channel.bindQueue('q\n', '\nx', 'k\n');
  await publish(channel, 'x', 'k\n', 'exact');
  await publish(channel, 'x', 'k', 'stripped');
  await publish(channel, '', 'q\n', 'direct');
  expect(await contents(channel, 'q')).toEqual({ q: ['exact'] });
  await outcomes([
    [(c) => c.checkQueue('q\n'), 'accepted'],
    [(c) => c.checkExchange('x\n'), 'accepted'],
    [(c) => c.assertExchange('\n', 'direct'), onDefaultExchange('exchange.declare')],
    [(c) => publish(c, 'x\n', ''), missing('basic.publish', exchange('x\n'))],
    [(c) => c.get('q\n'), missing('basic.get', queue('q\n'))],
    [(c) => c.consume('q\n', ignore), missing('basic.consume', queue('q\n'))],
    [(c) => c.purgeQueue('q\n'), missing('queue.purge', queue('q\n'))],
    [(c) => c.deleteQueue('q\n').then(() => c.checkQueue('q')), missing('queue.declare', queue('q'))],
    [(c) => c.deleteExchange('x\n').then(() => c.checkExchange('x')), missing('exchange.declare', exchange('x'))],
  ]);
});

test('an empty queue name means the last one declared or checked on the channel', async ({ channel }) => {
  await declareQueues(channel, 'q', 'other');
  await channel.checkQueue('q');
  await fill(channel, 'q', 'abc');
  expect(text(await channel.get('', { noAck: true }))).toBe('a');
  expect(await channel.purgeQueue('')).toEqual({ messageCount: 2 });
  const consumer = await collect(channel, '');
  await fill(channel, 'q', 'd');
  expect((await consumer.take(1)).map(text)).toEqual(['d']);
  await channel.deleteQueue('');
  expect(await consumer.cancelled).toBe(true);
});

test('a binding with neither queue nor key uses the last queue for both', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.bindQueue('', 'amq.direct', '');
  await channel.bindQueue('', 'amq.direct', 'k');
  for (const key of ['', 'q', 'k']) await publish(channel, 'amq.direct', key, key);
  expect(await contents(channel, 'q')).toEqual({ q: ['q', 'k'] });
  await channel.unbindQueue('', 'amq.direct', '');
  await publish(channel, 'amq.direct', 'q');
  expect(await depth(channel, 'q')).toBe(0);
});

test('an empty queue name is refused on a channel that has declared none', async ({ channel, outcomes }) => {
  await channel.assertQueue('q');
  const none = (method) => missing(method, 'previously declared queue');
  await outcomes([
    [(c) => c.get(''), none('basic.get')],
    [(c) => c.consume('', ignore), none('basic.consume')],
    [(c) => c.purgeQueue(''), none('queue.purge')],
    [(c) => c.deleteQueue(''), none('queue.delete')],
    [(c) => c.bindQueue('', 'amq.direct', 'k'), none('queue.bind')],
    [(c) => c.unbindQueue('', 'amq.direct', 'k'), none('queue.unbind')],
    [(c) => c.checkQueue('q').then(() => c.checkQueue('')), missing('queue.declare', queue(''))],
  ]);
});
