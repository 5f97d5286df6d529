import { expect } from 'vitest';
import { payloads } from './clients.js';
import { IS_OLD_PLUGIN, test, VERSIONS } from './fixtures.js';
import * as packets from './packets.js';

const ALL = { configure: '.*', write: '.*', read: '.*' };
const codeOf = ({ connack }) => connack.reasonCode ?? connack.returnCode;

test.skipIf(IS_OLD_PLUGIN).for(VERSIONS)(
  'protocol level %i works over TCP and over WebSocket',
  async (protocolVersion, { mqtt, target }) => {
    const page = await mqtt({ protocolVersion, url: `ws://127.0.0.1:${target.webMqttPort}/ws` });
    const device = await mqtt({ protocolVersion });
    expect([page, device].map(codeOf)).toEqual([0, 0]);
    await page.subscribe('a');
    await device.publish('a', 'x'.repeat(200_000));
    expect(payloads([await page.next()])).toEqual(['x'.repeat(200_000)]);
  },
);

test.skipIf(IS_OLD_PLUGIN)(
  'the CONNACK of version 5 says what the broker can do, and assigns a client id',
  async ({ mqtt }) => {
    const { connack } = await mqtt({ clientId: '', properties: { sessionExpiryInterval: 0xffff_ffff } });
    expect(connack.properties).toEqual({
      maximumQoS: 1,
      sharedSubscriptionAvailable: false,
      topicAliasMaximum: 16,
      maximumPacketSize: 16 * 2 ** 20,
      sessionExpiryInterval: 86_400,
      assignedClientIdentifier: expect.stringMatching(/^[\w-]{22}$/),
    });
  },
);

test('a client with no login is guest in the default vhost', async ({ mqtt }) => {
  expect(codeOf(await mqtt({ username: undefined, password: undefined }))).toBe(0);
});

test('a refused login says why, in the codes of its version', async ({ mqtt, addUser, target }) => {
  const stranger = await addUser('stranger');
  const attempts = [
    { password: 'wrong' },
    { password: undefined },
    { username: `${target.vhost}:nobody` },
    { username: 'nowhere:guest' },
    { login: stranger },
  ];
  const codes = (protocolVersion) =>
    Promise.all(attempts.map(async (options) => codeOf(await mqtt({ protocolVersion, ...options }))));
  expect(await Promise.all([codes(4), codes(5)])).toEqual([
    [4, 4, 4, 4, 5],
    [0x86, 0x86, 0x86, 0x86, 0x87],
  ]);
});

test('extended authentication, a will at QoS 2 and a session with no id are refused', async ({ mqtt, raw }) => {
  expect(codeOf(await mqtt({ properties: { authenticationMethod: 'SCRAM-SHA-1' } }))).toBe(0x8c);
  expect(codeOf(await mqtt({ will: { topic: 'w', payload: 'x', qos: 2 } }))).toBe(0x9b);
  const nameless = await raw();
  nameless.send(packets.connect({ clean: false }));
  expect(await nameless.closed).toEqual([[0x20, 0, 2]]);
});

test('vhosts share neither topics, client ids nor retained messages', async ({ mqtt, target }) => {
  await target.addVhost(`${target.vhost}:other`);
  const here = await mqtt({ clientId: 'same' });
  const there = await mqtt({ clientId: 'same', username: `${target.vhost}:other:guest` });
  expect(await here.publish('t', 'kept', { retain: true })).toBe(0x10);
  await there.subscribe('t');
  expect(await here.publish('t', 'live')).toBe(0x10);
  await there.publish('t', 'end');
  expect(await there.untilEnd()).toEqual([]);
});

test('a ping is answered, and silence for one and a half keep-alives ends the connection', async ({ mqtt, raw }) => {
  const watcher = await mqtt();
  await watcher.subscribe('gone');
  const silent = await raw({ keepalive: 1, properties: [], will: { topic: 'gone', payload: 'silent' } });
  const start = performance.now();
  expect(await silent.ask(packets.PINGREQ)).toEqual([0xd0]);
  expect((await silent.closed).map((packet) => packet.slice(0, 2))).toEqual([[0xe0, 0x8d]]);
  expect(performance.now() - start).toBeGreaterThan(1000);
  expect(payloads([await watcher.next()])).toEqual(['silent']);
});

test('a packet that is split at every byte is understood', async ({ raw }) => {
  const client = await raw({});
  await client.ask(packets.subscribe('a', 0));
  for (const byte of packets.publish('a', 'x'.repeat(130))) {
    await new Promise((resolve) => client.socket.write(Buffer.from([byte]), () => setImmediate(resolve)));
  }
  expect(await client.next()).toEqual([0x30, 0, 1, 97, ...Buffer.from('x'.repeat(130))]);
});

const MALFORMED = {
  'a length of five bytes': [0x30, 0xff, 0xff, 0xff, 0xff, 0x01],
  'a reserved type': [0x00, 0x00],
  'a second CONNECT': packets.connect(),
  'a packet that only servers send': [0x20, 0x02, 0, 0],
  'a PUBREL': [0x62, 0x02, 0, 1],
  'an AUTH': [0xf0, 0x00],
  'a topic longer than its packet': packets.packet(0x30, [0, 9, 97]),
  'QoS 3': packets.packet(0x36, packets.string('a'), [0, 1, 0]),
  'an unknown property': packets.publish('a', '', { properties: [0x7f, 0] }),
  'a property cut short': packets.publish('a', '', { properties: [0x02, 0] }),
  'a SUBSCRIBE with the wrong flags': packets.packet(0x80, [0, 1, 0], packets.string('a'), [0]),
  'a ping with a body': [0xc0, 0x01, 0],
};

test('a malformed packet ends that connection alone, with no answer', async ({ mqtt, raw }) => {
  const bystander = await mqtt();
  await bystander.subscribe('#');
  for (const [what, bytes] of Object.entries(MALFORMED)) {
    const client = await raw({ properties: [] });
    client.send(bytes);
    expect(await client.closed, what).toEqual([]);
  }
  await bystander.publish('a', 'end');
  expect(await bystander.untilEnd()).toEqual([]);
});

test('before a CONNECT, anything else ends the connection', async ({ raw }) => {
  const unknownLevel = packets.packet(0x10, packets.string('MQTT'), [6, 2, 0, 0], packets.string('a'));
  for (const bytes of [packets.PINGREQ, 'GET / HTTP/1.1\r\n\r\n', unknownLevel, [0x10, ...packets.varint(65_537)]]) {
    const client = await raw();
    client.send(bytes);
    expect(await client.closed).toEqual([]);
  }
});

test.skipIf(IS_OLD_PLUGIN)('a packet of more than 16 MiB is refused by its header', async ({ raw }) => {
  const client = await raw({ properties: [] });
  client.send([0x30, ...packets.varint(16 * 2 ** 20 + 1)]);
  expect((await client.closed).map((packet) => packet.slice(0, 2))).toEqual([[0xe0, 0x95]]);
});

test('publishing without permission ends the connection with no word', async ({ mqtt, addUser }) => {
  const reader = await mqtt({ login: await addUser('reader', { ...ALL, write: '^mqtt-' }) });
  expect(await reader.subscribe('a')).toEqual([1]);
  expect(await reader.publish('a', 'x')).toBe('hung up');
});

test.for([
  [4, 0x80],
  [5, 0x87],
])('subscribing without permission at level %i fails, and ends the connection', async (row, { mqtt, addUser }) => {
  const [protocolVersion, code] = row;
  for (const right of Object.keys(ALL)) {
    const client = await mqtt({ protocolVersion, login: await addUser(right, { ...ALL, [right]: '^$' }) });
    expect(await client.subscribe('a'), right).toEqual([code]);
    expect(await client.closed).toBe('hung up');
  }
});

test('topic permissions hold a device to the topics of its client id', async ({ mqtt, addUser, target }) => {
  const login = await addUser('device', ALL);
  const own = '^devices\\.{client_id}\\.';
  await target.setTopicPermissions(login.username, { exchange: 'amq.topic', write: own, read: own });
  const watcher = await mqtt();
  await watcher.subscribe('#');

  const will = { topic: 'devices/b/status', payload: 'forged will', qos: 1 };
  const device = await mqtt({ login, clientId: 'a', will });
  expect(await device.publish('devices/a/heat', 'own')).toBe(0);
  expect(await device.publish('devices/b/heat', 'forged', { retain: true })).toBe('hung up');
  const nosy = await mqtt({ login, clientId: 'a' });
  expect(await nosy.subscribe(['devices/a/#', 'devices/+/heat', 'devices/a/x'])).toEqual([1, 0x87, 0x87]);
  expect(await nosy.closed).toBe('hung up');

  await watcher.subscribe('devices/b/heat');
  await watcher.publish('x', 'end');
  expect(await watcher.untilEnd()).toEqual(['own']);
});
