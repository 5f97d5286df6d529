import { audit, explore, matchers, testBroker } from 'leveret/testing';
import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { connectTo, payloads } from '../conformance/mqtt/clients.js';
import { lasting } from '../conformance/mqtt/fixtures.js';
import { HOUR, MINUTE } from './support.js';

expect.extend(matchers);

const URL = 'mqtt://devices.invalid';
const OPTIONS = { protocols: ['mqtt'] };

function start(options) {
  const broker = testBroker({ ...OPTIONS, ...options });
  onTestFinished(() => broker.close());
  return broker;
}

async function connect(options, url = URL) {
  const connection = await connectTo(url, { username: 'plant', password: 'production', ...options });
  onTestFinished(() => void connection.client.end(true));
  return connection;
}

test.for([URL, 'ws://devices.invalid:15675/ws'])('a client of %s is intercepted, and waited for', async (url) => {
  const broker = start();
  const { client, subscribe } = await connect({}, url);
  await subscribe('ask/+');
  client.on('message', async (_topic, payload) => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    client.publish('answer', `${payload}!`, { qos: 1 });
  });
  broker.publish('amq.topic', 'ask.1', 'hello', { persistent: true });
  await broker.idle();
  expect(broker).toHavePublished({ exchange: 'amq.topic', routingKey: 'answer', body: 'hello!' });
});

test('sessions and wills follow the manual clock to the millisecond', async () => {
  const broker = start();
  const will = { topic: 'gone', payload: 'x', properties: { willDelayInterval: 600 } };
  const device = await connect({ ...lasting('pump', 3600), will });
  await device.subscribe('orders');
  broker.declareQueue('alarms');
  broker.bindQueue('alarms', 'amq.topic', 'gone');
  await device.vanish();
  const states = [];
  for (const span of [10 * MINUTE - 1, 1, HOUR - 10 * MINUTE - 1, 1]) {
    await broker.advance(span);
    const hasSession = broker.inspect().queues.some(({ name }) => name === 'mqtt-subscription-pumpqos1');
    states.push([broker.peek('alarms').length, hasSession]);
  }
  expect(states).toEqual([
    [0, true],
    [1, true],
    [1, true],
    [1, false],
  ]);
});

test('a silent network ends a connection after one and a half keep-alives, and its will is published', async () => {
  const broker = start();
  broker.declareQueue('alarms');
  broker.bindQueue('alarms', 'amq.topic', 'gone');
  await connect({ keepalive: 60, will: { topic: 'gone', payload: 'x' } });
  broker.faults.silence();
  await broker.advance(1.5 * MINUTE - 1);
  expect(broker).toHaveQueued('alarms', 0);
  await broker.advance(1);
  expect(broker).toHaveQueued('alarms', 1);
});

test('reset forgets retained messages', async () => {
  const broker = start();
  const client = await connect();
  await client.publish('a', 'last test', { retain: true });
  broker.reset();
  await client.subscribe('a');
  await client.publish('a', 'end');
  expect(await client.untilEnd()).toEqual([]);
});

test('the audit finds nothing in what RabbitMQ does well', async () => {
  const broker = start();
  const will = { topic: 'gone', payload: 'x', properties: { willDelayInterval: 5 } };
  const [client, unheard] = [await connect({ ...lasting('a'), will }), await connect({ will })];
  await client.publish('settings', 'x', { retain: true, qos: 0 });
  await client.publish('nobody', 'but it is told');
  await client.subscribe(['settings', 'heat/+']);
  await client.subscribe('#', { rh: 2, qos: 0, nl: true });
  await client.publish('own', 'x', { qos: 0 });
  await client.unsubscribe('#');
  await Promise.all([client.vanish(), unheard.vanish()]);
  expect(audit(broker)).toEqual([]);
  await broker.advance(MINUTE);
  expect(audit(broker)).toEqual([]);
});

test('the audit gives advice in the words of MQTT', async () => {
  const broker = start({ mqtt: { maxSessionExpiry: Infinity } });
  const client = await connect({ protocolVersion: 4, clientId: 'pump', clean: false });
  await client.subscribe('orders', { qos: 0 });
  await client.publish('orders', 'x', { qos: 0 });
  await broker.idle();
  expect(audit(broker).map(({ rule, message }) => [rule, message.split('. ').at(-1)])).toEqual([
    ['not-persistent', 'Publish it at QoS 1.'],
    ['auto-ack', 'Subscribe at QoS 1.'],
  ]);
});

const RELIANCES = {
  'a subscription at QoS 2': [(client) => client.subscribe('a', { qos: 2 }), 'QoS 2'],
  'a publish at QoS 2': [(client) => client.publish('a', '', { qos: 2, retain: true }), 'QoS 2'],
  'a will at QoS 2': [() => connect({ protocolVersion: 4, will: { topic: 'a', payload: '', qos: 2 } }), 'QoS 2'],
  'a shared subscription': [(client) => client.subscribe('$share/workers/jobs'), "'$share/workers/jobs', but"],
  'a dot in a filter': [(client) => client.subscribe('firmware/1.5'), 'takes a dot for a slash'],
  'a retained message on a wildcard': [
    async (client) => {
      await client.publish('status/pump', 'on', { retain: true });
      await client.subscribe('status/+');
    },
    "'status/+', and did not get the retained message of 'status/pump'",
  ],
  'a delayed will that is retained': [
    () =>
      connect({
        ...lasting('b'),
        will: { topic: 'a', payload: 'x', retain: true, properties: { willDelayInterval: 1 } },
      }),
    'both delayed and retained',
  ],
};

test.for(Object.entries(RELIANCES))('the audit reports %s', async ([, [act, words]]) => {
  const broker = start();
  await act(await connect({ protocolVersion: 4 }));
  expect(audit(broker)).toMatchObject([
    { rule: 'unsupported', level: 'error', count: 1, vhost: '/', message: expect.stringContaining(words) },
  ]);
});

test('explore finds a subscriber that cannot take a message twice', async () => {
  const counting = (isCareful) => async (broker) => {
    const [client, seen] = [await mqtt.connectAsync(URL, { reconnectPeriod: 0 }), []];
    try {
      client.on('message', (_topic, payload) => {
        if (!(isCareful && seen.includes(String(payload)))) seen.push(String(payload));
      });
      await client.subscribeAsync('orders', { qos: 1 });
      broker.publish('amq.topic', 'orders', '7', { persistent: true });
      await broker.idle();
      expect(seen).toEqual(['7']);
    } finally {
      await client.endAsync(true);
    }
  };
  const options = { faults: ['duplicate'], broker: OPTIONS };
  await expect(explore(counting(false), options)).rejects.toMatchObject({ replay: expect.any(String) });
  await explore(counting(true), options);
});

test("explore does not wait for a client's reconnect period", async () => {
  const body = async (broker) => {
    const client = (await mqtt.connectAsync(URL, { clean: false, clientId: 'a', reconnectPeriod: HOUR })).on(
      'error',
      () => {},
    );
    try {
      await client.subscribeAsync('orders', { qos: 1 });
      broker.publish('amq.topic', 'orders', '7', { persistent: true });
      await broker.idle();
      expect(broker).toHaveQueued('mqtt-subscription-aqos1', 0);
    } finally {
      await client.endAsync(true);
    }
  };
  expect(await explore(body, { runs: 20, broker: OPTIONS })).toMatchObject({ runs: 20, untried: 0 });
});

test('explore says why a publisher before MQTT 5 is left waiting', async () => {
  const body = async () => {
    const client = await mqtt.connectAsync(URL, { reconnectPeriod: 0 });
    await client.publishAsync('orders', '7', { qos: 1 });
    await client.endAsync(true);
  };
  await expect(explore(body, { faults: ['nack'], broker: OPTIONS })).rejects.toThrow(
    'was refused, which only MQTT 5 can tell a client, so no PUBACK came; then the test did not finish',
  );
});

test('a dropped connection publishes its will, whatever faults wait for publishers', async () => {
  const broker = start();
  broker.declareQueue('alarms');
  broker.bindQueue('alarms', 'amq.topic', 'gone');
  const device = await connect({ will: { topic: 'gone', payload: 'x' } });
  broker.faults.nackNext();
  broker.faults.dropConnections();
  await device.closed;
  expect(broker).toHaveQueued('alarms', 1);
  const next = await connect();
  await next.subscribe('a');
  expect([await next.publish('a', '1'), await next.publish('a', '2')]).toEqual([0x83, 0]);
  expect(payloads([await next.next()])).toEqual(['2']);
});
