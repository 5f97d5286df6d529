import { expect } from 'vitest';
import { payloads } from './clients.js';
import { test, VERSIONS } from './fixtures.js';
import * as packets from './packets.js';

test.for(VERSIONS)('at level %i a message has the lower of two QoS', async (protocolVersion, { mqtt }) => {
  const client = await mqtt({ protocolVersion });
  const got = [];
  for (const asked of [0, 1, 2]) {
    expect(await client.subscribe(`t/${asked}`, { qos: asked })).toEqual([Math.min(asked, 1)]);
    for (const qos of [0, 1]) {
      await client.publish(`t/${asked}`, 'x', { qos });
      got.push((await client.next()).qos);
    }
  }
  expect(got).toEqual([0, 0, 0, 1, 0, 1]);
});

test('a publish at QoS 2 gets a PUBACK in 3.1.1, and a DISCONNECT in 5', async ({ raw }) => {
  const old = await raw({});
  expect(await old.ask(packets.packet(0x34, packets.string('a'), [0, 7]))).toEqual([0x40, 0, 7]);
  const current = await raw({ properties: [] });
  expect((await current.ask(packets.packet(0x34, packets.string('a'), [0, 7, 0]))).slice(0, 2)).toEqual([0xe0, 0x9b]);
});

const TOPICS = ['a', 'a/b', 'a/b/c', 'a/', '/a', 'b/b', '$SYS/b', 'é/中'];

test.for([
  ['a/+', ['a/b', 'a/']],
  ['a/#', ['a', 'a/b', 'a/b/c', 'a/']],
  ['+/b', ['a/b', 'b/b', '$SYS/b']],
  ['/+', ['/a']],
  ['#', TOPICS],
  ['a/*', ['a/b', 'a/']],
  ['a.b', ['a/b']],
  ['é/+', ['é/中']],
  ['$share/group/a', []],
])('the filter %s', async ([filter, expected], { mqtt }) => {
  const client = await mqtt();
  expect(await client.subscribe([filter, 'end'])).toEqual([1, 1]);
  for (const topic of [...TOPICS, 'end']) await client.publish(topic, topic);
  expect(await client.untilEnd()).toEqual(expected);
});

test('a dot in a topic arrives as a slash, and a topic of 255 bytes arrives whole', async ({ mqtt }) => {
  const client = await mqtt();
  await client.subscribe('#');
  const long = 'x/'.repeat(127).concat('y');
  for (const topic of ['version/1.5', long]) await client.publish(topic, '');
  expect((await client.take(2)).map(({ topic }) => topic)).toEqual(['version/1/5', long]);
});

test('overlapping subscriptions give one copy for each QoS', async ({ mqtt }) => {
  const client = await mqtt();
  await client.subscribe(['a/+', 'a/#', 'end']);
  await client.subscribe('+/b', { qos: 0 });
  await client.publish('a/b', 'x');
  expect((await client.take(2)).map(({ qos }) => qos).sort()).toEqual([0, 1]);
  await client.publish('end', 'end');
  expect(await client.untilEnd()).toEqual([]);
});

test('subscribing again replaces the subscription, and unsubscribing ends it', async ({ mqtt }) => {
  const client = await mqtt();
  await client.subscribe('a', { qos: 1 });
  await client.subscribe('a', { qos: 0 });
  await client.publish('a', 'once');
  expect(await client.next()).toMatchObject({ qos: 0 });
  expect(await client.unsubscribe(['a', 'never'])).toEqual([0, 0x11]);
  expect(await client.publish('a', 'nobody')).toBe(0x10);
  await client.subscribe('end');
  await client.publish('end', 'end');
  expect(await client.untilEnd()).toEqual([]);
});

test('a queue that refuses a message fails the PUBACK in 5, and withholds it before', async ({
  mqtt,
  raw,
  channel,
}) => {
  await channel.assertQueue('full', { maxLength: 0, overflow: 'reject-publish' });
  await channel.assertQueue('roomy');
  for (const queue of ['full', 'roomy']) await channel.bindQueue(queue, 'amq.topic', queue);
  expect(await (await mqtt()).publish('full', 'x')).toBe(0x83);
  const old = await raw({});
  old.send(packets.publish('full', 'x', { id: 1 }));
  expect(await old.ask(packets.publish('roomy', 'x', { id: 2 }))).toEqual([0x40, 0, 2]);
  expect(await old.ask(packets.PINGREQ)).toEqual([0xd0]);
});

test.for([
  [10, []],
  [3, [0x21, 0, 3]],
  [10, [0x21, 0, 50]],
])('%i messages are in flight with the properties %j', async ([most, properties], { mqtt, raw, queue }) => {
  const [slow, publisher] = [
    await raw({ clientId: 'slow', properties: [...properties, 0x11, 0, 0, 0, 9] }),
    await mqtt(),
  ];
  await slow.ask(packets.subscribe('a', 1, []));
  for (let count = 0; count < 12; count++) await publisher.publish('a', 'x');
  const [[, , , , high, low]] = await slow.take(most);
  expect(await queue('mqtt-subscription-slowqos1')).toMatchObject({ messageCount: 12 - most, consumerCount: 1 });
  expect((await slow.ask(packets.puback(high * 256 + low)))[0]).toBe(0x32);
  expect(await slow.ask(packets.PINGREQ)).toEqual([0xd0]);
});

test('what a client refuses, or is too large for it, is dead-lettered', async ({ mqtt, raw, channel, target }) => {
  await channel.assertQueue('dead');
  await channel.bindQueue('dead', 'amq.fanout', '');
  await target.setPolicy('dead', { pattern: '^mqtt-', definition: { 'dead-letter-exchange': 'amq.fanout' } });
  const [small, publisher] = [await raw({ properties: [0x27, 0, 0, 0, 100] }), await mqtt()];
  await small.ask(packets.subscribe('a', 1, []));
  const [tooLarge, largest] = ['x'.repeat(93), 'y'.repeat(92)];
  for (const payload of [tooLarge, largest]) await publisher.publish('a', payload);
  const [, , , , high, low, , ...payload] = await small.next();
  expect(String(Buffer.from(payload))).toBe(largest);
  small.send(packets.puback(high * 256 + low, 0x80));

  const dead = [];
  await channel.consume('dead', (message) => dead.push(String(message.content)), { noAck: true });
  await expect.poll(() => dead).toEqual([tooLarge, largest]);
});

test("a client's topic aliases stand for their topics until they are set again", async ({ mqtt, raw }) => {
  const [watcher, client] = [await mqtt(), await raw({ properties: [] })];
  await watcher.subscribe('#');
  for (const topic of ['first', '', 'second', '']) {
    client.send(packets.publish(topic, 'x', { properties: [0x23, 0, 16] }));
  }
  const messages = await watcher.take(4);
  expect(messages.map(({ topic }) => topic)).toEqual(['first', 'first', 'second', 'second']);
  expect(messages[0].properties).toBeUndefined();
});

test.for([
  ['', 1, 0x82],
  ['a', 0, 0x94],
  ['a', 17, 0x94],
])('the topic %j with the alias %i is refused', async ([topic, alias, code], { raw }) => {
  const client = await raw({ properties: [] });
  expect((await client.ask(packets.publish(topic, '', { properties: [0x23, 0, alias] }))).slice(0, 2)).toEqual([
    0xe0,
    code,
  ]);
});

test('the broker gives out as many aliases as the client takes', async ({ mqtt }) => {
  const client = await mqtt({ properties: { topicAliasMaximum: 2 } });
  await client.subscribe('#');
  for (const topic of ['x', 'one', 'two', 'three', 'two']) await client.publish(topic, '');
  expect((await client.take(5)).map(({ topic, properties }) => [topic, properties?.topicAlias])).toEqual([
    ['x', undefined],
    ['one', 1],
    ['two', 2],
    ['three', undefined],
    ['', 2],
  ]);
});

test('a message has the identifiers of all the subscriptions that it matches', async ({ mqtt }) => {
  const client = await mqtt();
  const identified = (subscriptionIdentifier) => ({ properties: { subscriptionIdentifier } });
  await client.subscribe('a/+', identified(1));
  await client.subscribe('a/b', identified(2));
  await client.subscribe('a/b', identified(268_435_455));
  await client.subscribe('#');
  for (const topic of ['a/b', 'a/c', 'z']) await client.publish(topic, '');
  const ids = (await client.take(3)).map(({ properties }) => [properties?.subscriptionIdentifier ?? []].flat().sort());
  expect(ids).toEqual([[1, 268_435_455], [1], []]);
});

test("no-local keeps a client's own messages from it, unless another subscription wants them", async ({ mqtt }) => {
  const [client, other] = [await mqtt(), await mqtt()];
  await client.subscribe('chat/#', { nl: true });
  await client.subscribe('chat/echo');
  expect(await client.publish('chat/room', 'own')).toBe(0x10);
  await other.publish('chat/room', 'theirs');
  await client.publish('chat/echo', 'wanted');
  await other.subscribe('chat/room');
  expect(await client.publish('chat/room', 'own again')).toBe(0);
  await other.publish('chat/room', 'end');
  expect(await client.untilEnd()).toEqual(['theirs', 'wanted']);
  expect(await other.untilEnd()).toEqual(['own again']);
});

test('from MQTT to MQTT, every property arrives as it was sent', async ({ mqtt }) => {
  const [client, old] = [await mqtt(), await mqtt({ protocolVersion: 4 })];
  for (const each of [client, old]) await each.subscribe('a');
  const properties = {
    payloadFormatIndicator: true,
    contentType: `text/é${'x'.repeat(300)}`,
    responseTopic: 'replies/1.5',
    correlationData: Buffer.from([0, 255, 1]),
    userProperties: { z: ['1', '2', '1'], a: '', CC: 'b', ['k'.repeat(300)]: 'v'.repeat(60_000) },
  };
  await client.publish('a', 'x', { properties });
  const got = (await client.next()).properties;
  expect(got).toEqual(properties);
  expect(Object.keys(got.userProperties)).toEqual(Object.keys(properties.userProperties));
  expect(payloads([await old.next()])).toEqual(['x']);
});

test('a request finds its way back by its response topic', async ({ mqtt }) => {
  const [asker, responder] = [await mqtt(), await mqtt()];
  await asker.subscribe('replies/7');
  await responder.subscribe('ask');
  await asker.publish('ask', '?', { properties: { responseTopic: 'replies/7', correlationData: Buffer.from('id') } });
  const { responseTopic, correlationData } = (await responder.next()).properties;
  await responder.publish(responseTopic, '!', { properties: { correlationData } });
  expect(await asker.next()).toMatchObject({ payload: Buffer.from('!'), properties: { correlationData } });
});
