import { expect, vi } from 'vitest';
import { publish, typed } from '../helpers.js';
import { IS_OLD_PLUGIN, test } from './fixtures.js';

/** Returns a function that gives the next message that reaches `amq.topic`. */
async function tap(channel) {
  await channel.assertQueue('tap');
  await channel.bindQueue('tap', 'amq.topic', '#');
  return async () => {
    const message = await vi.waitUntil(() => channel.get('tap', { noAck: true }), 10_000);
    const given = Object.entries(message.properties).filter(([, value]) => value !== undefined);
    return { ...message, properties: Object.fromEntries(given) };
  };
}

test('an AMQP consumer gets a topic as a key, and a QoS as a delivery mode', async ({ mqtt, channel }) => {
  const [next, client] = [await tap(channel), await mqtt({ protocolVersion: 4 })];
  for (const qos of [0, 1]) {
    await client.publish('sensors/1/heat', Buffer.from([0, 255]), { qos, retain: qos === 1 });
    const { fields, properties, content } = await next();
    expect(fields).toMatchObject({ exchange: 'amq.topic', routingKey: 'sensors.1.heat' });
    expect([properties, content]).toEqual([{ deliveryMode: qos + 1 }, Buffer.from([0, 255])]);
  }
});

test("an AMQP consumer gets version 5's properties as far as it has room for them", async ({ mqtt, channel }) => {
  const [next, client] = [await tap(channel), await mqtt()];
  const cross = async (properties) => {
    await client.publish('a', 'x', { properties });
    return (await next()).properties;
  };
  expect(
    await cross({
      payloadFormatIndicator: true,
      contentType: 'text/plain',
      messageExpiryInterval: 60,
      responseTopic: 'replies/+/1',
      correlationData: Buffer.from('id-é'),
      userProperties: { b: ['first', 'second'], CC: 'text', ['k'.repeat(256)]: 'dropped' },
    }),
  ).toEqual({
    deliveryMode: 2,
    contentType: 'text/plain',
    expiration: '60000',
    timestamp: expect.any(Number),
    correlationId: 'id-é',
    headers: { b: 'first', CC: 'text', 'x-reply-to-topic': 'replies.*.1' },
  });
  for (const data of ['x'.repeat(256), 'a\0b']) {
    expect(await cross({ contentType: 'tëxt', correlationData: Buffer.from(data) })).toEqual({
      deliveryMode: 2,
      headers: { 'x-correlation-id': data },
    });
  }
});

test('a subscriber gets a key as a topic, and a transient message at QoS 0', async ({ mqtt, channel }) => {
  const client = await mqtt();
  await client.subscribe('orders/+');
  for (const persistent of [false, true]) await publish(channel, 'amq.topic', 'orders.new', 'x', { persistent });
  expect(await client.take(2)).toMatchObject([0, 1].map((qos) => ({ topic: 'orders/new', qos, retain: false })));
});

test('transient messages do not use up the prefetch of a QoS 1 subscription', async ({ mqtt, channel }) => {
  const client = await mqtt();
  await client.subscribe('a');
  for (let count = 0; count < 100; count++) channel.publish('amq.topic', 'a', Buffer.from(String(count)));
  expect((await client.take(100)).map(({ payload }) => Number(payload))).toEqual([...Array(100).keys()]);
});

test.skipIf(IS_OLD_PLUGIN)(
  "a subscriber gets AMQP's properties, and simple headers as text",
  async ({ mqtt, channel }) => {
    const client = await mqtt();
    await client.subscribe('a');
    await publish(channel, 'amq.topic', 'a', 'x', {
      contentType: 'text/plain',
      correlationId: 'id',
      expiration: '60999',
      replyTo: 'dropped',
      messageId: 'dropped',
      headers: {
        'x-reply-to-topic': 'replies.1',
        text: 'é',
        small: 1,
        large: typed('long', -(2 ** 40)),
        yes: true,
        nothing: null,
        fraction: typed('double', 1.5),
        tiny: typed('double', 2 ** -400),
        time: typed('timestamp', 1700),
        zero: 'a\0b',
        bytes: Buffer.from('dropped'),
        list: ['dropped'],
        table: { is: 'dropped' },
      },
    });
    expect((await client.next()).properties).toEqual({
      contentType: 'text/plain',
      correlationData: Buffer.from('id'),
      responseTopic: 'replies/1',
      userProperties: {
        text: 'é',
        small: '1',
        large: '-1099511627776',
        yes: 'true',
        nothing: '',
        fraction: '1.50000000000000000000e+00',
        tiny: '3.87259191484931827282e-121',
        time: '1700',
      },
    });
    await publish(channel, 'amq.topic', 'a', 'x', { headers: { 'x-correlation-id': 'long' } });
    expect((await client.next()).properties).toEqual({ correlationData: Buffer.from('long') });
  },
);

test('a message that is dead-lettered to a topic has the properties that it was published with', async ({
  mqtt,
  channel,
}) => {
  await channel.assertQueue('brief', { messageTtl: 0, deadLetterExchange: 'amq.topic', deadLetterRoutingKey: 'dead' });
  await channel.bindQueue('brief', 'amq.topic', 'live');
  const client = await mqtt();
  await client.subscribe('dead');
  const properties = { userProperties: { a: ['1', '2'] } };
  await client.publish('live', 'x', { properties: { ...properties, messageExpiryInterval: 60 } });
  expect((await client.next()).properties).toEqual(properties);
  await publish(channel, 'amq.topic', 'live', 'x', { headers: { a: '1' } });
  expect((await client.next()).properties).toEqual({ userProperties: { a: '1' } });
});
