import { expect } from 'vitest';
import { payloads } from './clients.js';
import { IS_OLD_PLUGIN, lasting, test, VERSIONS } from './fixtures.js';
import * as packets from './packets.js';

test.for([4, 5])('at level %i a session keeps subscriptions and messages', async (protocolVersion, { mqtt }) => {
  const options = { ...lasting('a'), protocolVersion };
  const [first, publisher] = [await mqtt(options), await mqtt()];
  expect(first.connack.sessionPresent).toBe(false);
  await first.subscribe('high');
  await first.subscribe('low', { qos: 0 });
  await first.leave();
  for (const topic of ['high', 'low']) await publisher.publish(topic, topic);

  const second = await mqtt(options);
  expect(second.connack.sessionPresent).toBe(true);
  expect(payloads(await second.take(2)).sort()).toEqual(['high', 'low']);
  await second.unsubscribe('low');
  expect(await publisher.publish('low', 'x')).toBe(0x10);
  await second.leave();

  expect((await mqtt({ ...options, clean: true })).connack.sessionPresent).toBe(false);
  expect(await publisher.publish('high', 'x')).toBe(0x10);
});

test('a session with no subscription is not kept, and a clean one goes with its connection', async ({
  mqtt,
  queue,
}) => {
  await (await mqtt(lasting('idle'))).leave();
  expect((await mqtt(lasting('idle'))).connack.sessionPresent).toBe(false);

  const [clean, publisher] = [await mqtt({ clientId: 'clean' }), await mqtt()];
  await clean.subscribe('a');
  await clean.subscribe('b', { qos: 0 });
  await clean.vanish();
  for (const topic of ['a', 'b']) await expect.poll(() => publisher.publish(topic, 'x')).toBe(0x10);
  expect(await queue('mqtt-subscription-cleanqos1')).toBeUndefined();
});

test('what was not acknowledged comes again, in order and marked', async ({ mqtt, raw, queue }) => {
  const [careless, publisher] = [await raw({ clientId: 'a', clean: false }), await mqtt()];
  await careless.ask(packets.subscribe('t', 1));
  for (const payload of ['1', '2', '3']) await publisher.publish('t', payload);
  const [, [, , , , high, low]] = await careless.take(3);
  careless.socket.end(packets.puback(high * 256 + low));
  await expect.poll(() => queue('mqtt-subscription-aqos1')).toMatchObject({ messageCount: 2 });
  await publisher.publish('t', '4');

  const messages = await (await mqtt(lasting('a'))).take(3);
  expect(messages.map(({ payload, dup }) => `${payload}${dup ? '*' : ''}`)).toEqual(['1*', '3*', '4']);
});

test('subscription options last as long as their session', async ({ mqtt }) => {
  const first = await mqtt(lasting('a'));
  await first.subscribe('theirs', { nl: true });
  await first.subscribe('t', { rap: true, properties: { subscriptionIdentifier: 9 } });
  await first.leave();
  const second = await mqtt(lasting('a'));
  expect(await second.publish('theirs', 'x')).toBe(0x10);
  await second.publish('t', 'x', { retain: true });
  expect(await second.next()).toMatchObject({ retain: true, properties: { subscriptionIdentifier: 9 } });
  await second.leave();

  const older = await mqtt({ clientId: 'a', clean: false, protocolVersion: 4 });
  await older.publish('theirs', 'own');
  expect(payloads([await older.next()])).toEqual(['own']);
});

test('a session expires, by the interval that its client gave last', async ({ mqtt, target }) => {
  const intervals = { brief: [1], shortened: [60, 1], ended: [60, 0], lengthened: [1, 60], never: [0, 60] };
  for (const [id, [atFirst, atLast]] of Object.entries(intervals)) {
    const client = await mqtt(lasting(id, atFirst));
    await client.subscribe(id);
    await client.leave(atLast === undefined ? {} : { reasonCode: 0, properties: { sessionExpiryInterval: atLast } });
  }
  for (const interval of [60, 1]) {
    const client = await mqtt(lasting('resumed', interval));
    await client.subscribe('resumed');
    await client.leave();
  }
  await target.pass(2500);
  const kept = [];
  for (const id of [...Object.keys(intervals), 'resumed']) {
    if ((await mqtt(lasting(id))).connack.sessionPresent) kept.push(id);
  }
  expect(kept).toEqual(['lengthened']);
});

test('a waiting message expires, or arrives with the time that it has left', async ({ mqtt, target }) => {
  const [away, publisher] = [await mqtt(lasting('a')), await mqtt()];
  await away.subscribe('t');
  await away.leave();
  for (const seconds of [1, 100]) {
    await publisher.publish('t', String(seconds), { properties: { messageExpiryInterval: seconds } });
  }
  await target.pass(2000);
  const { payload, properties } = await (await mqtt(lasting('a'))).next();
  expect(String(payload)).toBe('100');
  expect(properties.messageExpiryInterval).toSatisfy((left) => left > 90 && left <= 98);
});

test('a second connection takes the session over, and the will of the first is published', async ({ mqtt }) => {
  const watcher = await mqtt();
  await watcher.subscribe('gone');
  const first = await mqtt({ ...lasting('a'), will: { topic: 'gone', payload: 'first' } });
  await first.subscribe('t');
  const second = await mqtt({ ...lasting('a'), protocolVersion: 4 });
  expect([await first.closed, second.connack.sessionPresent]).toEqual([0x8e, true]);
  expect(payloads([await watcher.next()])).toEqual(['first']);
  await watcher.publish('t', 'for the second');
  expect(payloads([await second.next()])).toEqual(['for the second']);
  await mqtt({ clientId: 'a' });
  expect(await second.closed).toBe('hung up');
});

test.skipIf(IS_OLD_PLUGIN)('deleting the queue of a session ends its connection', async ({ mqtt, channel }) => {
  const client = await mqtt(lasting('a'));
  await client.subscribe('t');
  await channel.deleteQueue('mqtt-subscription-aqos1');
  expect(await client.closed).toBe('hung up');
});

test.for(VERSIONS)(
  'at level %i a will is published unless its client says goodbye',
  async (protocolVersion, { mqtt }) => {
    const watcher = await mqtt();
    await watcher.subscribe('status/#');
    const device = (name) =>
      mqtt({ protocolVersion, will: { topic: `status/${name}`, payload: name, qos: 1, retain: true } });
    await (await device('polite')).leave();
    await (await device('lost')).vanish();
    expect(await watcher.next()).toMatchObject({ topic: 'status/lost', qos: 1, retain: false });
    await watcher.publish('status/x', 'end');
    expect(await watcher.untilEnd()).toEqual([]);
    await watcher.subscribe(['status/polite', 'status/lost']);
    expect(await watcher.next()).toMatchObject({ topic: 'status/lost', retain: true });
  },
);

test('a DISCONNECT may ask for the will, which has its properties', async ({ mqtt }) => {
  const watcher = await mqtt();
  await watcher.subscribe('gone');
  const properties = { contentType: 'text/plain', userProperties: { why: 'test' } };
  // With no session to wait in, a delay does nothing.
  const will = { topic: 'gone', payload: 'x', properties: { ...properties, willDelayInterval: 600 } };
  await (await mqtt({ will })).leave({ reasonCode: 4 });
  const got = await watcher.next();
  expect([got.qos, got.properties]).toEqual([0, properties]);
});

test.skipIf(IS_OLD_PLUGIN)(
  'a delayed will waits for its delay or its session, and a return cancels it',
  async ({ mqtt, queue, target }) => {
    const watcher = await mqtt();
    await watcher.subscribe('gone/+');
    const device = (id, willDelayInterval, expiry) => {
      const properties = { willDelayInterval, messageExpiryInterval: 100 };
      return mqtt({ ...lasting(id, expiry), will: { topic: `gone/${id}`, payload: id, retain: true, properties } });
    };
    for (const [id, delay, expiry] of [
      ['patient', 600, 600],
      ['delayed', 2, 60],
      ['expired', 600, 2],
      ['back', 2, 60],
    ]) {
      await (await device(id, delay, expiry)).vanish();
      await expect.poll(() => queue(`mqtt-will-${id}`)).toMatchObject({ messageCount: 1 });
    }
    await device('back', 2, 60);
    await device('replaced', 1, 60);
    await device('replaced', 1, 60);
    await target.pass(2500);

    const wills = await watcher.take(2);
    expect(payloads(wills).sort()).toEqual(['delayed', 'expired']);
    const { qos, properties } = wills.find(({ topic }) => topic === 'gone/delayed');
    expect([qos, Object.keys(properties)]).toEqual([1, ['messageExpiryInterval']]);
    expect(properties.messageExpiryInterval).toBeGreaterThan(95);
    await watcher.subscribe('gone/delayed');
    await watcher.publish('gone/x', 'end');
    expect(await watcher.untilEnd()).toEqual([]);
  },
);

test('a takeover that starts afresh leaves the delayed will to be published', async ({ mqtt, queue, target }) => {
  const watcher = await mqtt();
  await watcher.subscribe('gone');
  await mqtt({ ...lasting('a'), will: { topic: 'gone', payload: 'x', properties: { willDelayInterval: 2 } } });
  await mqtt({ clientId: 'a' });
  await expect.poll(() => queue('mqtt-will-a')).toMatchObject({ messageCount: 1 });
  await target.pass(2000);
  expect(payloads([await watcher.next()])).toEqual(['x']);
});
