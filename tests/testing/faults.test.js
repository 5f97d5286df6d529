import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bodies, intercepted, next, URL } from './support.js';

async function connected() {
  const broker = intercepted();
  const connection = await amqp.connect(URL);
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue('jobs');
  const send = (body) => new Promise((resolve) => channel.sendToQueue('jobs', Buffer.from(body), {}, resolve));
  return { broker, connection, channel, send };
}

test('dropConnections closes every client with 320, and requeues what they held', async () => {
  const { broker, connection, channel, send } = await connected();
  const own = broker.connect().channel();
  await send('one');
  await channel.get('jobs');
  const closed = next(connection, 'close');
  broker.faults.dropConnections();
  expect(await closed).toMatchObject({ code: 320 });
  expect(() => own.checkQueue('jobs')).toThrow('closed');
  expect(broker.peek('jobs')).toMatchObject([{ redelivered: true }]);
});

test('refuseConnections looks like a port with nothing on it, and spares those already open', async () => {
  const { broker, send } = await connected();
  broker.faults.refuseConnections();
  await expect(amqp.connect(URL)).rejects.toMatchObject({ code: 'ECONNREFUSED', syscall: 'connect', port: 5672 });
  expect(() => broker.connect()).toThrow('refusing connections');
  expect(await send('one')).toBeNull();
  broker.faults.refuseConnections(false);
  await (await amqp.connect(URL)).close();
});

test('block holds publishers back, without loss, while consumers go on', async () => {
  const { broker, connection, send } = await connected();
  await send('before');
  const events = [];
  for (const event of ['blocked', 'unblocked']) connection.on(event, () => events.push(event));
  broker.faults.block();
  const sent = Array.from({ length: 500 }, (_, index) => String(index).padEnd(1000));
  const confirms = Promise.all(sent.map(send));
  await broker.idle();
  expect(() => broker.sendToQueue('jobs', 'own')).toThrow(expect.objectContaining({ code: 506 }));
  expect(broker.get('jobs', { noAck: true }).text()).toBe('before');
  expect([events, bodies(broker, 'jobs')]).toEqual([['blocked'], []]);
  expect(connection.connection.stream.writableNeedDrain).toBe(true);
  broker.faults.unblock();
  expect(new Set(await confirms)).toEqual(new Set([null]));
  expect([events, bodies(broker, 'jobs')]).toEqual([['blocked', 'unblocked'], sent]);
});

test('nackNext refuses just so many', async () => {
  const { broker, send } = await connected();
  broker.faults.nackNext(2);
  expect(() => broker.sendToQueue('jobs', 'one')).toThrow('nackNext');
  expect(await Promise.all([send('two'), send('three')])).toEqual([new Error('message nacked'), null]);
  expect(bodies(broker, 'jobs')).toEqual(['three']);
});

test('restart keeps only what is durable and persistent', async () => {
  const { broker, connection, channel } = await connected();
  await channel.assertExchange('fleeting', 'fanout', { durable: false });
  await channel.assertQueue('scratch', { durable: false });
  await channel.assertQueue('mine', { exclusive: true });
  broker.declareQueue('quorum', { type: 'quorum' });
  broker.bindQueue('jobs', 'fleeting');
  broker.sendToQueue('quorum', 'always kept');
  broker.sendToQueue('jobs', 'held', { persistent: true });
  broker.sendToQueue('jobs', 'forgotten flag');
  broker.sendToQueue('jobs', 'waiting', { persistent: true });
  await channel.get('jobs');
  const closed = next(connection, 'close');
  broker.faults.restart();
  expect(await closed).toMatchObject({ code: 320 });
  expect(broker.inspect('queues').map(({ name }) => name)).toEqual(['jobs', 'quorum']);
  expect([bodies(broker, 'jobs'), bodies(broker, 'quorum')]).toEqual([['held', 'waiting'], ['always kept']]);
  expect(() => broker.checkExchange('fleeting')).toThrow('NOT_FOUND');
  await (await amqp.connect(URL)).close();
});

test("restart loses a transient message that the broker's own consumer had yet to see", () => {
  const [broker, seen] = [intercepted(), []];
  for (const queue of ['jobs', 'other']) {
    broker.declareQueue(queue);
    broker.consume(queue, (message) => seen.push(message.text()) && broker.ack(message), { prefetch: 2 });
  }
  broker.sendToQueue('jobs', 'forgotten flag');
  for (const body of ['a', 'b', 'c']) broker.sendToQueue('jobs', body, { persistent: true });
  broker.sendToQueue('other', 'd', { persistent: true });
  broker.faults.restart();
  broker.flush();
  expect(seen.toSorted()).toEqual(['a', 'b', 'c', 'd']);
});

test('resetConnections gives no reason, and requeues what was held', async () => {
  const { broker, connection, channel, send } = await connected();
  await send('one');
  await channel.get('jobs');
  const failed = next(connection, 'error');
  broker.faults.resetConnections();
  expect(await failed).toMatchObject({ code: 'ECONNRESET' });
  expect(broker.peek('jobs')).toMatchObject([{ redelivered: true }]);
});

test('a silent link carries nothing either way, and loses nothing if it comes back', async () => {
  const { broker, channel, send } = await connected();
  const seen = [];
  await channel.consume('jobs', ({ content }) => seen.push(String(content)), { noAck: true });
  broker.faults.silence();
  broker.sendToQueue('jobs', 'in');
  const confirmed = send('out');
  await broker.idle();
  expect([seen, broker.inspect('totals').published]).toEqual([[], 1]);
  broker.faults.silence(false);
  await confirmed;
  await broker.idle();
  expect(seen).toEqual(['in', 'out']);
});

test('on a silent link, each side finds out by heartbeats, on its own clock', async () => {
  vi.useFakeTimers();
  const broker = intercepted({ clock: 'manual' });
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'one');
  const connection = await amqp.connect(`${URL}?heartbeat=5`);
  await (await connection.createChannel()).get('jobs');
  const failed = next(connection, 'error');
  broker.faults.silence();
  await broker.advance(9999);
  expect(bodies(broker, 'jobs')).toEqual([]);
  await broker.advance(1);
  expect(bodies(broker, 'jobs')).toEqual(['one']);
  await vi.advanceTimersByTimeAsync(15_000);
  expect((await failed).message).toBe('Heartbeat timeout');
});

test.for([
  ['after', ['start one', 'end one', 'start one again', 'end one again']],
  ['during', ['start one', 'start one again', 'end one', 'end one again']],
])('duplicateNext delivers a message again %s its first delivery', async ([when, expected]) => {
  const { broker, channel } = await connected();
  const log = [];
  await channel.consume('jobs', async (message) => {
    const name = `${message.content}${message.fields.redelivered ? ' again' : ''}`;
    log.push(`start ${name}`);
    await turn().then(turn);
    log.push(`end ${name}`);
    channel.ack(message);
  });
  const { memoryUsed } = broker.inspect('totals');
  broker.faults.duplicateNext({ when, queue: 'jobs' });
  broker.sendToQueue('jobs', 'one');
  await broker.idle();
  expect(log).toEqual(expected);
  expect(broker.inspect('totals')).toMatchObject({ ready: 0, unacked: 0, memoryUsed });
});

test('a message that is duplicated and rejected both times is dead-lettered once', async () => {
  const broker = intercepted();
  broker.declareQueue('parked');
  broker.declareQueue('jobs', { deadLetterExchange: '', deadLetterRoutingKey: 'parked' });
  const handler = vi.fn((message) => broker.reject(message, false));
  broker.consume('jobs', handler);
  broker.faults.duplicateNext({ when: 'during' });
  broker.sendToQueue('jobs', 'one');
  await broker.idle();
  expect([handler.mock.calls.length, bodies(broker, 'parked')]).toEqual([2, ['one']]);
});

test("delayNext lets another queue's messages overtake, and keeps each queue's own order", async () => {
  const { broker, channel } = await connected();
  const seen = [];
  await channel.assertQueue('other');
  for (const queue of ['jobs', 'other']) await channel.consume(queue, ({ content }) => seen.push(String(content)));
  broker.faults.delayNext({ queue: 'jobs' });
  for (const queue of ['other', 'jobs', 'jobs', 'other'])
    broker.sendToQueue(queue, `${queue} ${broker.inspect('totals').published}`);
  await broker.idle();
  expect(seen).toEqual(['other 0', 'other 3', 'jobs 1', 'jobs 2']);
});

test.for([
  ['publish', { isConfirmed: false, handled: 0, left: [] }],
  ['confirm', { isConfirmed: false, handled: 0, left: ['one'] }],
  ['delivery', { isConfirmed: true, handled: 0, left: ['one'] }],
  ['ack', { isConfirmed: true, handled: 1, left: ['one'] }],
])('cutNext loses the next %s with its connection', async ([lost, expected]) => {
  const { broker, connection, channel, send } = await connected();
  const failed = next(connection, 'error');
  const handler = vi.fn((message) => channel.ack(message));
  broker.faults.cutNext(lost);
  const isConfirmed = (await send('one')) === null;
  if (isConfirmed) await channel.consume('jobs', handler);
  expect(await failed).toMatchObject({ code: 'ECONNRESET' });
  expect({ isConfirmed, handled: handler.mock.calls.length, left: bodies(broker, 'jobs') }).toEqual(expected);
});

test.for(['classic', 'quorum'])('duplicates leave the storage of a %s queue right', async (type) => {
  const directory = await mkdtemp(join(tmpdir(), 'leveret-faults-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const broker = await Broker.open(directory);
  broker.declareQueue('jobs', { type });
  const handler = vi.fn((message) => message.text() === 'kept' || broker.ack(message));
  broker.consume('jobs', handler);
  for (const when of ['during', 'after']) broker.faults.duplicateNext({ when });
  for (const body of ['one', 'two', 'kept']) broker.sendToQueue('jobs', body);
  await broker.idle();
  await broker.close();
  const reopened = await Broker.open(directory);
  expect([handler.mock.calls.length, bodies(reopened, 'jobs')]).toEqual([5, ['kept']]);
  await reopened.close();
});

test('a delayed delivery still comes ahead of the news that its queue has gone', async () => {
  const broker = intercepted();
  const seen = [];
  for (const queue of ['jobs', 'other']) {
    broker.declareQueue(queue);
    broker.consume(queue, (message) => seen.push(message.text()), { onCancel: () => seen.push('cancelled') });
  }
  broker.faults.delayNext();
  broker.sendToQueue('jobs', 'one');
  broker.deleteQueue('jobs');
  await broker.idle();
  expect(seen).toEqual(['one', 'cancelled']);
});
