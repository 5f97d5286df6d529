import { Broker } from 'leveret';
import { expect } from 'vitest';
import { newLocation } from '../storage/support/directory.js';
import { expectRefusal, open, queueInfo, test } from './fixtures.js';

const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };
const value = { pattern: '', 'apply-to': 'queues', definition: { 'max-length': 9 }, priority: 0 };
const FILE = {
  users: [{ name: 'app', password: 'secret', tags: [], limits: { 'max-channels': 1 } }],
  permissions: [{ user: 'app', vhost: 'shop', ...EVERYTHING }],
  topic_permissions: ['amq.topic', 'events'].map((exchange) => ({
    user: 'app',
    vhost: 'shop',
    exchange,
    write: '^{username}$',
    read: '',
  })),
  global_parameters: [
    { name: 'cluster_name', value: 'rabbit@prod' },
    { name: 'limits', value: [1, null, { a: 0.5 }] },
  ],
  // One name for all, which must not make them one entry in storage.
  parameters: [
    { vhost: 'shop', component: 'operator_policy', name: 'limits', value },
    { vhost: 'shop', component: 'vhost-limits', name: 'limits', value: { 'max-queues': 0 } },
    { vhost: 'shop', component: 'federation-upstream', name: 'limits', value: { uri: 'amqp://up.invalid' } },
    { vhost: 'shop', component: 'federation-upstream-set', name: 'limits', value: [{ upstream: 'limits' }] },
  ],
  policies: [
    { vhost: 'shop', name: 'limits', ...value, definition: { 'ha-mode': 'all', 'federation-upstream-set': 'all' } },
  ],
};
const APP = { vhost: 'shop', username: 'app', password: 'secret' };

function expectFileToHold(broker) {
  const exported = broker.exportDefinitions();
  for (const section of ['topic_permissions', 'global_parameters', 'parameters', 'policies'])
    expect(exported[section]).toEqual(FILE[section]);
  const connection = broker.connect(APP);
  expectRefusal(() => connection.channel().publish('amq.topic', 'other', ''), 403);
  expectRefusal(() => connection.channel().declareQueue('q'), 406, 'queue limit');
  connection.channel().publish('amq.topic', 'app', '');
  expectRefusal(() => connection.channel(), 530, 'user limit of 1');
  connection.close();
}

test('all of a file is exported as it came, and holds after a snapshot and after reopening', async () => {
  const location = newLocation();
  const first = await Broker.open(location, { definitions: FILE });
  expectFileToHold(first);
  const restored = Broker.restore(first.snapshot());
  expectFileToHold(restored);
  await first.close();

  const second = await Broker.open(location);
  expectFileToHold(second);
  second.deleteVhost('shop');
  await second.close();
  const third = await Broker.open(location);
  expect(third.exportDefinitions()).toMatchObject({ vhosts: [{ name: '/' }], topic_permissions: [], parameters: [] });
  await third.close();
});

test('a policy whose keys do nothing here still outranks another, as it would in production', ({ broker }) => {
  broker.setPolicy('short', { pattern: '', definition: { 'max-length': 1 } });
  broker.importDefinitions({ policies: [{ name: 'ha', pattern: '', priority: 1, definition: { 'ha-mode': 'all' } }] });
  expect(queueInfo(broker)).toMatchObject({ policy: 'ha', settings: {} });
});

test('topic permissions reach a channel that is publishing already', ({ broker, channel }) => {
  channel.publish('amq.topic', 'a', '');
  broker.setTopicPermissions('guest', '/', { exchange: 'amq.topic', write: '^b', read: '' });
  expectRefusal(() => channel.publish('amq.topic', 'a', ''), 403, "write access to topic 'a'");
  broker.clearTopicPermissions('guest', '/');
  expect(broker.connect().channel().publish('amq.topic', 'a', '')).toBe(0);
});

test("a user's name stands for itself in a pattern, and the permissions go with the user", ({ broker }) => {
  const add = () => {
    broker.addUser('.*', 'secret');
    broker.setPermissions('.*', '/', EVERYTHING);
    return broker.connect({ username: '.*', password: 'secret' }).channel();
  };
  const channel = add();
  broker.setTopicPermissions('.*', '/', { exchange: 'amq.topic', write: '^{username}$', read: '' });
  channel.publish('amq.topic', '.*', '');
  expectRefusal(() => channel.publish('amq.topic', 'other', ''), 403);
  broker.deleteUser('.*');
  expect(add().publish('amq.topic', 'other', '')).toBe(0);
});

test('a reply address is no queue to a limit, and an import is held to one', ({ broker, channel }) => {
  broker.setParameter('vhost-limits', 'limits', { 'max-queues': 2 });
  channel.consume('amq.rabbitmq.reply-to', () => {}, { noAck: true });
  expectRefusal(() => broker.importDefinitions({ queues: [{ name: 'a' }, { name: 'b' }] }), 406, 'queue limit');
  channel.declareQueue('a');
  broker.clearParameter('vhost-limits', 'limits');
  channel.declareQueue('b');
});

test('a limit that is given with its vhost holds too', () => {
  const broker = open({ definitions: { vhosts: [{ name: 'v', limits: [['max-connections', 0]] }] } });
  expectRefusal(() => broker.connect({ vhost: 'v' }), 530, 'connection limit (0) is reached');
});
