// The options that stand for keys of rabbitmq.conf.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Broker } from 'leveret';
import { audit } from 'leveret/testing';
import { expect, onTestFinished, test } from 'vitest';

function brokerWith(options) {
  const broker = new Broker({ clock: 'manual', ...options });
  onTestFinished(() => broker.close());
  return broker;
}

const typesOf = (broker) => Object.fromEntries(broker.inspect('queues').map(({ name, type }) => [name, type]));

test.for([100, 17 * 2 ** 20])('maxMessageSize %i is the largest body, and no upgrade refuses it', (size) => {
  const broker = brokerWith({ maxMessageSize: size });
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', new Uint8Array(size));
  expect(() => broker.sendToQueue('jobs', new Uint8Array(size + 1))).toThrow(`configured max size ${size}`);
  expect(broker.checkQueue('jobs').messageCount).toBe(1);
  expect(audit(broker).filter(({ rule }) => rule === 'breaks-on-upgrade')).toEqual([]);
});

test.for([
  [{}, 5000],
  [{ 'x-consumer-timeout': 9000 }, 9000],
])('consumerTimeout holds unless the queue has its own: %j', async ([args, timeout]) => {
  const broker = brokerWith({ consumerTimeout: 5000 });
  broker.declareQueue('jobs', { arguments: args });
  broker.sendToQueue('jobs', 'a');
  broker.connect().channel().get('jobs');
  await broker.advance(timeout - 1);
  expect(broker.checkQueue('jobs').messageCount).toBe(0);
  await broker.advance(1);
  expect(broker.checkQueue('jobs').messageCount).toBe(1);
});

test('channelMax and maxConnections are exact, and closing makes room', () => {
  const broker = brokerWith({ channelMax: 2, maxConnections: 2 });
  const [first] = [broker.connect(), broker.connect()];
  expect(() => broker.connect()).toThrow('the limit of 2 connections');
  first.channel();
  first.channel();
  expect(() => first.channel()).toThrow('at most 2 channels');
  first.close();
  broker.connect();
  expect(broker.inspect('connections')).toHaveLength(2);
});

test('defaultQueueType is for the vhosts that have none of their own', () => {
  const definitions = { vhosts: [{ name: 'imported' }], queues: [{ name: 'imported', vhost: 'imported' }] };
  const broker = brokerWith({ defaultQueueType: 'quorum', definitions });
  broker.addVhost('plain');
  broker.addVhost('own', { defaultQueueType: 'classic' });
  for (const vhost of ['/', 'plain', 'own']) broker.vhost(vhost).declareQueue(vhost);
  expect(typesOf(broker)).toEqual({ '/': 'quorum', plain: 'quorum', imported: 'quorum', own: 'classic' });
});

test('a stored vhost follows a new defaultQueueType, and its queues keep their types', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const first = await Broker.open(directory);
  first.declareQueue('old');
  first.addVhost('own', { defaultQueueType: 'classic' });
  await first.close();
  const second = await Broker.open(directory, { defaultQueueType: 'quorum' });
  second.declareQueue('new');
  second.vhost('own').declareQueue('own');
  expect(typesOf(second)).toEqual({ old: 'classic', new: 'quorum', own: 'classic' });
  await second.close();
});

test.for([
  [{ maxMessageSize: 0 }, 'maxMessageSize must be a whole number from 1 to 536870912'],
  [{ heartbeat: '60' }, 'heartbeat must be a number'],
  [{ frameMax: 512 }, 'frameMax must be a whole number from 4096'],
  [{ defaultQueueType: 'lazy' }, "defaultQueueType must be 'classic' or"],
  [{ loopbackUsers: 'guest' }, 'loopbackUsers must be an array'],
  [{ anonymousLogin: { username: 'ann' } }, 'anonymousLogin.password must be a string'],
  [{ authMechanisms: ['EXTERNAL'] }, "authMechanisms[0] must be 'PLAIN' or"],
])('%j is refused', ([options, message]) => {
  expect(() => new Broker(options)).toThrow(message);
});
