import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Broker } from 'leveret';
import { describe, expect } from 'vitest';
import { expectRefusal, open, queueInfo, ready, send, test, thrownBy } from './fixtures.js';

const text = readFileSync(new URL('shop.json', import.meta.url), 'utf8');
const shop = JSON.parse(text);
const login = { vhost: '/shop', username: 'shop-app', password: 'sesame' };
const topology = (definitions) => {
  const { users, ...rest } = open({ definitions }).exportDefinitions();
  return { ...rest, users: users.map(({ name, tags }) => ({ name, tags })) };
};
const edited = (reviver) => JSON.parse(text, reviver);

test('a broker starts from a file, and behaves as it says', () => {
  const broker = open({ definitions: text });
  const channel = broker.connect(login).channel();
  expect(channel.publish('amq.headers', 'order.placed', 'm', { headers: { rate: 0.5 } })).toBe(1);
  channel.reject(channel.get('orders'), false);
  expect(ready(channel, 'audit')).toEqual(['m']);
  expect(queueInfo(broker, 'audit').operatorPolicy).toBe('cap');
  expectRefusal(() => channel.deleteQueue('orders'), 403);
});

test('an export imports to the same, and holds no password', () => {
  const exported = open({ definitions: shop }).exportDefinitions();
  const copy = open();
  expect(copy.importDefinitions(JSON.stringify(exported))).toEqual({ warnings: [] });
  expect(copy.exportDefinitions()).toEqual(exported);
  expect(copy.connect(login).channel().checkQueue('café').queue).toBe('café');
  expect(JSON.stringify(exported)).not.toContain('sesame');
});

test('importing again keeps messages, and never changes a queue', ({ broker }) => {
  send(broker, 'a');
  const { warnings } = broker.importDefinitions({ queues: [{ name: 'q', arguments: { 'x-max-length': 0 } }] });
  expect(warnings).toEqual([expect.stringMatching(/'q'.*x-max-length/)]);
  expect(ready(broker)).toEqual(['a']);
});

describe('the forms that real files take', () => {
  const isEmpty = (value) => JSON.stringify(value) === '{}';
  const OPTIONAL = ['durable', 'auto_delete', 'rabbitmq_version'];

  test.for([
    ['text', text],
    ['bytes', Buffer.from(text)],
    ['a byte-order mark and CRLF', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
    ['[] for an empty map', edited((_, value) => (isEmpty(value) ? [] : value))],
    ['null for an empty map', edited((_, value) => (isEmpty(value) ? null : value))],
    ['tags as a string', edited((key, value) => (key === 'tags' ? value.join(', ') : value))],
    ['no optional fields', edited((key, value) => (OPTIONAL.includes(key) || isEmpty(value) ? undefined : value))],
    ['no list of vhosts', { ...shop, vhosts: undefined }],
    ['sections in another order', Object.fromEntries(Object.entries(shop).reverse())],
    ["3.6's version key", { ...shop, rabbitmq_version: undefined, rabbit_version: '3.6.16' }],
    ['empty sections', { ...shop, global_parameters: [], topic_permissions: [] }],
  ])('%s', ([, definitions]) => {
    expect(topology(definitions)).toEqual(topology(shop));
  });

  test.for(['users', 'permissions', 'parameters', 'policies', 'bindings'])('no %s', (section, { broker }) => {
    broker.importDefinitions({ ...shop, [section]: undefined });
    expect(queueInfo(broker, 'orders')).toMatchObject({ vhost: '/shop', type: 'quorum' });
  });

  test('the export of one vhost goes where it is told', ({ broker }) => {
    const { exchanges, queues, bindings, policies } = edited((key, value) => (key === 'vhost' ? undefined : value));
    broker.importDefinitions({ exchanges, queues, bindings, policies });
    broker.importDefinitions({ exchanges, queues, bindings, policies }, { vhost: 'other' });
    for (const vhost of ['/', 'other']) expect(broker.vhost(vhost).publish('events', 'order.a', '')).toBe(1);
  });

  test.for(['sha256', 'sha512', 'md5'])('a password_hash by %s', (algorithm) => {
    const salt = Buffer.from([1, 2, 3, 4]);
    const user = {
      name: 'shop-app',
      password_hash: Buffer.concat([salt, createHash(algorithm).update(salt).update('sesame').digest()]).toString(
        'base64',
      ),
      hashing_algorithm: `rabbit_password_hashing_${algorithm}`,
    };
    const broker = open({ definitions: { ...shop, users: [user] } });
    broker.connect(login);
    expectRefusal(() => broker.connect({ ...login, password: 'other' }), 403);
  });

  test('what does not apply here comes back as warnings, with no secret in them', ({ broker }) => {
    const { warnings } = broker.importDefinitions({
      parameters: [{ component: 'federation-upstream', name: 'up', value: { uri: 'amqp://u:sesame@up.invalid' } }],
      policies: [{ name: 'ha', pattern: '', definition: { 'ha-mode': 'all', 'max-length': 5 } }],
      queues: [{ name: 'amq.gen-abc' }],
      bindings: [{ source: 'amq.topic', destination: 'amq.gen-abc', routing_key: '#' }],
    });
    expect(warnings).toEqual(
      ['federation-upstream', 'ha-mode', 'amq.gen-abc'].map((word) => expect.stringContaining(word)),
    );
    expect(warnings.join()).not.toContain('sesame');
    expect(queueInfo(broker).policyDefinition).toEqual({ 'max-length': 5 });
  });
});

describe('a wrong file is refused whole', () => {
  const plus = (section, entry) => ({ ...shop, [section]: [...shop[section], { vhost: '/shop', ...entry }] });

  test.for([
    [/queues\[3\].*'name' is missing/, plus('queues', {})],
    [/queues\[3\] 'bad'.*durable/, plus('queues', { name: 'bad', durable: 7 })],
    [/queues\[3\] 'bad'.*x-message-ttl/, plus('queues', { name: 'bad', arguments: { 'x-message-ttl': -1 } })],
    [/exchanges\[1\] 'bad'.*topik/, plus('exchanges', { name: 'bad', type: 'topik' })],
    [/bindings\[3\].*no queue 'nowhere'/, plus('bindings', { source: 'events', destination: 'nowhere' })],
    [/policies\[1\] 'bad'/, plus('policies', { name: 'bad', pattern: '(', definition: { 'max-length': 1 } })],
    [/'queues' must be a list/, { ...shop, queues: 'orders' }],
    [/not a definitions file/, { name: 'some-package', version: '1.0.0' }],
    [/not valid JSON/, text.slice(0, -10)],
    [/not valid JSON/, ''],
    [/contents, not its path/, './definitions.json'],
    [/UTF-16/, Buffer.from(`\uFEFF${text}`, 'utf16le')],
    [/UTF-8/, Buffer.from(text, 'latin1')],
    [/object/, '[]'],
  ])('%s', ([cause, definitions], { broker }) => {
    const before = broker.exportDefinitions();
    expect(thrownBy(() => broker.importDefinitions(definitions)).message).toMatch(cause);
    expect(broker.exportDefinitions()).toEqual(before);
  });
});

test.for(['source', 'destination'])("a binding with RabbitMQ's log as its %s is kept by a snapshot", (end) => {
  const binding = {
    source: 'amq.topic',
    destination: 'amq.topic',
    destination_type: 'exchange',
    [end]: 'amq.rabbitmq.log',
  };
  const restored = Broker.restore(open({ definitions: { bindings: [binding] } }).snapshot());
  expect(restored.exportDefinitions().bindings).toMatchObject([binding]);
});
