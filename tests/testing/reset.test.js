import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { audit } from 'leveret/testing';
import { test } from 'leveret/vitest';
import { expect, onTestFinished } from 'vitest';
import { bodies, HOUR, URL } from './support.js';

const ofType = (type, more) => ({ arguments: { 'x-queue-type': type, ...more } });

/** Leaves a message in every place where one can wait. */
function fill(broker) {
  const options = { persistent: true };
  broker.declareExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  for (const type of ['classic', 'quorum', 'stream']) {
    broker.declareQueue(type, ofType(type));
    broker.bindQueue(type, 'later', '');
    broker.sendToQueue(type, 'old', options);
  }
  broker.publish('later', '', 'old', { ...options, headers: { 'x-delay': 60_000 } });
  const atLeastOnce = { 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };
  broker.declareQueue('stuck', { deadLetterExchange: 'amq.fanout', ...ofType('quorum', atLeastOnce) });
  broker.sendToQueue('stuck', 'old', options);
  broker.reject(broker.get('stuck'), false);
  broker.bindQueue('classic', 'amq.fanout', '');
}

test('it empties every kind of queue, and keeps the topology', async ({ broker }) => {
  fill(broker);
  const definitions = broker.exportDefinitions();
  broker.reset();
  await broker.advance(HOUR);
  expect(broker.inspect('totals')).toMatchObject({ ready: 0, published: 0, memoryUsed: 0 });
  expect(broker.history()).toEqual([]);
  expect(broker.exportDefinitions()).toEqual(definitions);
  expect(broker).not.toHavePublished();
  expect(broker).not.toHaveDeadLettered();
  broker.publish('later', '', 'new');
  for (const queue of ['classic', 'quorum', 'stream']) expect(bodies(broker, queue)).toEqual(['new']);
});

test('it empties storage too', async () => {
  const directory = await mkdtemp(join(tmpdir(), 'leveret-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const broker = await Broker.open(directory);
  fill(broker);
  broker.reset();
  await broker.close();

  const reopened = await Broker.open(directory, { clock: 'manual' });
  await reopened.advance(HOUR);
  expect(reopened.inspect('totals').ready).toBe(0);
  expect(reopened.nextExpiry()).toBeUndefined();
  const offsets = [];
  reopened.consume('stream', ({ properties }) => offsets.push(properties.headers['x-stream-offset']), { prefetch: 1 });
  reopened.sendToQueue('stream', 'new');
  await reopened.idle();
  expect(offsets).toEqual([1]);
  await reopened.close();
});

test('a client goes on, gets nothing old that it has not seen, and can still ack what it holds', async ({ broker }) => {
  broker.declareQueue('jobs');
  const channel = await (await amqp.connect(URL)).createChannel();
  const seen = [];
  await channel.prefetch(2);
  await channel.consume('jobs', (message) => seen.push(message));
  broker.sendToQueue('jobs', 'held');
  await broker.idle();
  for (const body of ['assigned', 'ready']) broker.sendToQueue('jobs', body);
  broker.reset();
  broker.sendToQueue('jobs', 'new');
  await broker.idle();
  expect(seen.map(({ content }) => String(content))).toEqual(['held', 'new']);
  channel.ackAll();
  await broker.idle();
  expect(broker).toHaveNoUnacked();
  expect(broker).toPassAudit();
});

test('a handler may call it', async ({ broker }) => {
  broker.declareQueue('jobs');
  const seen = [];
  broker.consume('jobs', (message) => {
    seen.push(message.text());
    broker.reset();
    broker.ack(message);
  });
  for (const body of ['first', 'second']) broker.sendToQueue('jobs', body);
  await broker.idle();
  expect(seen).toEqual(['first']);
});

test('it ends every fault', async ({ broker }) => {
  broker.declareQueue('jobs');
  const channel = await (await amqp.connect(URL)).createConfirmChannel();
  const seen = [];
  await channel.consume('jobs', (message) => {
    seen.push(String(message.content));
    channel.ack(message);
  });
  for (const fault of ['block', 'nackNext', 'refuseConnections', 'duplicateNext', 'silence']) broker.faults[fault]();
  broker.faults.cutNext('publish');
  broker.reset();
  channel.sendToQueue('jobs', Buffer.from('new'));
  await channel.waitForConfirms();
  await (await amqp.connect(URL)).close();
  await broker.idle();
  expect(seen).toEqual(['new']);
});

test('it forgets refusals and what clients did, but not what is wrong with the topology', async ({ broker }) => {
  broker.declareQueue('jobs', { deadLetterExchange: 'missing' });
  broker.declareQueue('short', { maxLength: 0 });
  const channel = await (await amqp.connect(URL)).createChannel();
  for (const queue of ['short', 'missing']) channel.sendToQueue(queue, Buffer.from('m'));
  expect(() => broker.connect().channel().purgeQueue('missing')).toThrow();
  await broker.idle();
  expect(audit(broker)).toHaveLength(6);
  broker.reset();
  expect(audit(broker)).toMatchObject([{ rule: 'dead-letter-lost' }]);
  expect(() => expect(broker).toHavePublished()).toThrow(/found none\.(?!.*refused)/s);
});
