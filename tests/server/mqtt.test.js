// What the conformance suite cannot ask of RabbitMQ: Leveret's own limits, settings, memory and storage.
import { once } from 'node:events';
import { Broker } from 'leveret';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectTo, payloads, rawSocketTo } from '../conformance/mqtt/clients.js';
import { lasting } from '../conformance/mqtt/fixtures.js';
import * as packets from '../conformance/mqtt/packets.js';
import { certificate, EVERYTHING, eventually, newBroker, range, serve, temporaryDirectory } from './helpers.js';

const RETAIN = { retain: true };
const MINUTE = 60_000;

async function start(broker = newBroker(), options = {}) {
  const server = await serve(broker, { mqttPort: 0, ...options });
  const log = [];
  broker.on('log', (entry) => log.push(entry));
  return {
    ...server,
    log,
    async mqtt(clientOptions) {
      const connection = await connectTo(server.mqttUrl, clientOptions);
      onTestFinished(() => void connection.client.end(true));
      return connection;
    },
    async raw(connectOptions) {
      const client = await rawSocketTo(server.mqttPort);
      onTestFinished(() => void client.socket.destroy());
      return { ...client, connack: await client.ask(packets.connect(connectOptions)) };
    },
  };
}

const textOf = (packet) => Buffer.from(packet).toString();

describe('limits', () => {
  test('a topic or a filter of more than 255 bytes is refused, with the cause', async () => {
    const { mqtt, raw, log } = await start();
    const [topic, cause] = ['x'.repeat(256), 'takes 256 bytes, and a routing key holds 255'];
    const refused = await (await raw({ properties: [] })).ask(packets.publish(topic, '', { properties: [] }));
    expect([refused[0], refused[1], textOf(refused)]).toEqual([0xe0, 0x90, expect.stringContaining(cause)]);
    expect(await (await mqtt()).subscribe(['a', topic])).toEqual([1, 0x8f]);
    expect((await mqtt({ will: { topic, payload: '' } })).connack.reasonCode).toBe(0x90);
    expect(await (await mqtt({ protocolVersion: 4 })).publish(topic, '')).toBe('hung up');
    await eventually(() => expect(log.filter(({ message }) => message.includes(cause))).toHaveLength(4));
  });

  test('a topic that is not UTF-8 ends the connection, as the standard says', async () => {
    const client = await (await start()).raw();
    client.send(packets.publish([0xc3, 0x28], ''));
    expect(await client.closed).toEqual([]);
  });

  test("a client id must fit a queue's name, and cannot reach another's session", async () => {
    const { mqtt } = await start();
    expect(await (await mqtt({ clientId: 'x'.repeat(233) })).subscribe('a')).toEqual([1]);
    for (const clientId of ['x'.repeat(234), 'a\n']) {
      const { reasonCode, properties } = (await mqtt({ clientId })).connack;
      expect([reasonCode, properties.reasonString]).toEqual([0x85, expect.stringContaining('at most 233 bytes')]);
    }
  });

  test('a SUBSCRIBE may have 4,096 filters, and a packet 256 KiB of properties', async () => {
    const { mqtt, log } = await start();
    const filters = range(4097).map(String);
    expect(await (await mqtt()).subscribe(filters.slice(1))).toHaveLength(4096);
    const [greedy, wordy] = [await mqtt(), await mqtt()];
    await greedy.subscribe(filters);
    const userProperties = { a: range(5).map(() => 'x'.repeat(60_000)) };
    expect([await greedy.closed, await wordy.publish('a', '', { properties: { userProperties } })]).toEqual([
      0x97, 0x97,
    ]);
    for (const cause of ['4096 filters', '262144 bytes of properties']) {
      await eventually(() => expect(log.some(({ message }) => message.includes(cause))).toBe(true));
    }
  });

  test('packet ids come round without reusing one that is still in flight', async () => {
    const { broker, raw } = await start(newBroker({ mqtt: { prefetch: 5000 } }));
    const client = await raw();
    await client.ask(packets.subscribe('a', 1));
    const idOf = ([, , , , high, low]) => high * 256 + low;
    broker.publish('amq.topic', 'a', '', { persistent: true });
    const stuck = idOf(await client.next());
    for (let round = 0; round < 17; round++) {
      for (const _ of range(4000)) broker.publish('amq.topic', 'a', '', { persistent: true });
      const ids = (await client.take(4000)).map(idOf);
      expect(ids.filter((id) => id === stuck || id === 0)).toEqual([]);
      client.socket.write(Buffer.concat(ids.map((id) => packets.puback(id))));
    }
    await eventually(() => expect(broker.inspect().queues).toMatchObject([{ unacked: 1 }]));
  });
});

describe('settings', () => {
  test('choose the vhost, the exchange, the limits and the kind of queue', async () => {
    const settings = { exchange: 'devices', maxSessionExpiry: Infinity, maxPacketSize: 1000, topicAliasMaximum: 2 };
    const broker = newBroker({ mqtt: { ...settings, vhost: 'plant', durableQueueType: 'quorum' } });
    broker.addVhost('plant');
    broker.connect({ vhost: 'plant' }).channel().declareExchange('devices', 'topic');
    const { mqtt } = await start(broker);
    const client = await mqtt(lasting('a', 0xffff_ffff));
    const promised = { maximumPacketSize: 1000, topicAliasMaximum: 2, sessionExpiryInterval: 0xffff_ffff };
    expect(client.connack.properties).toMatchObject(promised);
    await client.subscribe('t');
    await client.publish('t', 'x');
    expect(payloads([await client.next()])).toEqual(['x']);
    const { queues, bindings } = broker.inspect();
    expect(queues).toMatchObject([{ vhost: 'plant', type: 'quorum' }]);
    expect(queues[0].arguments).not.toHaveProperty('x-expires');
    expect(bindings).toMatchObject([{ source: 'devices' }]);
    expect(() => new Broker({ mqtt: { prefetch: 0 } })).toThrow('prefetch must be a whole number from 1 to 65535');
  });

  test('a port can stand for a vhost', async () => {
    const { broker, mqtt, mqttPort } = await start();
    broker.addVhost('plant');
    broker.importDefinitions({
      global_parameters: [{ name: 'mqtt_port_to_vhost_mapping', value: { [mqttPort]: 'plant' } }],
    });
    await mqtt();
    await mqtt({ username: '/:guest', password: 'guest' });
    expect(broker.inspect().connections.map(({ vhost }) => vhost)).toEqual(['plant', '/']);
  });

  test('keep anonymous clients out, and let a connection outlive a refusal', async () => {
    const broker = newBroker({ mqtt: { allowAnonymous: false, disconnectOnUnauthorized: false } });
    broker.addUser('ada', 'secret');
    broker.setPermissions('ada', '/', EVERYTHING);
    broker.setTopicPermissions('ada', '/', { exchange: 'amq.topic', read: '^mine', write: '^mine' });
    const { mqtt } = await start(broker);
    expect((await mqtt()).connack.reasonCode).toBe(0x86);
    const client = await mqtt({ username: 'ada', password: 'secret' });
    expect(await client.subscribe(['theirs', 'mine'])).toEqual([0x87, 1]);
    expect([await client.publish('theirs', 'x'), await client.publish('mine', 'y')]).toEqual([0x87, 0]);
    expect(payloads([await client.next()])).toEqual(['y']);
  });
});

describe('memory', () => {
  test('a QoS 0 subscriber that stops reading loses messages, and holds nobody up', async () => {
    const { broker, raw } = await start(newBroker({ memoryLimit: 8 << 20 }));
    const [stuck, publisher] = [await raw(), await raw()];
    await stuck.ask(packets.subscribe('a', 0));
    stuck.socket.pause();
    for (const _ of range(8000)) publisher.send(packets.publish('a', Buffer.alloc(5000)));
    expect(await publisher.ask(packets.publish('a', 'last', { id: 1 }))).toEqual([0x40, 0, 1]);
    expect(broker.inspect().queues[0].counters.dropped).toBeGreaterThan(1000);
  });

  test('retained messages count toward the limit, and can be removed while it blocks publishers', async () => {
    const { broker, mqtt } = await start(newBroker({ memoryLimit: 100_000 }));
    const [filler, cleaner] = [await mqtt(), await mqtt()];
    for (const _ of range(5)) await filler.publish('same', Buffer.alloc(60_000), RETAIN);
    await filler.publish('other', Buffer.alloc(60_000), RETAIN);
    expect(() => broker.publish('amq.topic', 'a', '')).toThrow('low on memory');
    const waiting = filler.publish('a', '');
    await cleaner.publish('same', '', RETAIN);
    expect(await waiting).toBe(0x10);
  });

  test('a retained message is written only as fast as its subscriber reads', async () => {
    const { broker, mqtt, raw } = await start();
    await (await mqtt()).publish('a', Buffer.alloc(4 << 20), RETAIN);
    const greedy = await raw();
    greedy.socket.pause();
    greedy.send(packets.packet(0x82, [0, 1], ...range(4000).flatMap(() => [packets.string('a'), [0]])));
    await eventually(() => expect(broker.inspect().bindings).toHaveLength(1));
    expect(await (await mqtt()).publish('b', '')).toBe(0x10);
  });

  test('wills stop once they have taken memory far past the limit', async () => {
    const { broker, raw, log } = await start(newBroker({ memoryLimit: 1 << 20 }));
    broker.declareQueue('wills');
    broker.bindQueue('wills', 'amq.topic', 'gone');
    for (const _ of range(600)) (await raw({ will: { topic: 'gone', payload: Buffer.alloc(65_000) } })).socket.end();
    await eventually(() => expect(broker.inspect().connections).toEqual([]));
    expect(broker.inspect().totals.memoryUsed).toSatisfy((used) => used > 32 << 20 && used < 34 << 20);
    expect(log.some(({ message }) => message.includes('low on memory'))).toBe(true);
  });

  test('retained messages give their memory back when they expire, and when their vhost goes', async () => {
    const { broker, mqtt } = await start(newBroker({ clock: 'manual' }));
    broker.addVhost('plant');
    const client = await mqtt({ username: 'plant:guest', password: 'guest' });
    const used = () => broker.inspect().totals.memoryUsed;
    for (const minutes of [3, 1, 4, 2]) {
      const properties = { messageExpiryInterval: minutes * 60 };
      await client.publish(String(minutes), Buffer.alloc(minutes * 100_000), { ...RETAIN, properties });
    }
    const left = [];
    for (const _ of range(3)) {
      await broker.advance(MINUTE);
      left.push(Math.floor(used() / 100_000));
    }
    broker.deleteVhost('plant');
    expect([...left, used()]).toEqual([9, 7, 4, 0]);
  });
});

describe('lasting', () => {
  async function prepare(broker) {
    const { mqtt } = await start(broker);
    const will = { topic: 'news/gone', payload: 'will', properties: { willDelayInterval: 60 } };
    const [display, sensor] = [await mqtt(lasting('display', 3600)), await mqtt({ ...lasting('sensor', 3600), will })];
    await display.subscribe('news/#', { properties: { subscriptionIdentifier: 7 } });
    await display.leave();
    await sensor.publish('news/1', 'queued', { properties: { userProperties: { a: ['1', '2'] } } });
    await sensor.publish('unit', '°C', { ...RETAIN, properties: { contentType: 'text/plain' } });
    await sensor.publish('brief', 'x', { ...RETAIN, properties: { messageExpiryInterval: 30 } });
    await sensor.vanish();
    await eventually(() => expect(broker.checkQueue('mqtt-will-sensor').messageCount).toBe(1));
  }

  async function check(broker) {
    onTestFinished(() => broker.close());
    await broker.advance(MINUTE);
    const display = await (await start(broker)).mqtt(lasting('display'));
    await display.subscribe(['brief', 'unit']);
    expect(display.connack.sessionPresent).toBe(true);
    expect((await display.take(3)).map(({ payload, properties }) => [String(payload), properties])).toEqual([
      ['queued', { subscriptionIdentifier: 7, userProperties: { a: ['1', '2'] } }],
      ['will', { subscriptionIdentifier: 7 }],
      ['°C', { contentType: 'text/plain' }],
    ]);
  }

  const MANUAL = { clock: 'manual', seed: 1 };

  test('storage keeps sessions, their messages, delayed wills and retained messages', async () => {
    const directory = temporaryDirectory();
    const first = await Broker.open(directory, MANUAL);
    await prepare(first);
    await first.close();
    await check(await Broker.open(directory, MANUAL));
  });

  test('so does a snapshot', async () => {
    const first = newBroker(MANUAL);
    await prepare(first);
    await check(Broker.restore(first.snapshot(), MANUAL));
  });

  test('so does a restart', async () => {
    const broker = newBroker(MANUAL);
    await prepare(broker);
    await broker.faults.restart();
    await check(broker);
  });

  test('a client may take as long as it likes to acknowledge', async () => {
    const { broker, raw } = await start(newBroker(MANUAL));
    const client = await raw();
    await client.ask(packets.subscribe('a', 1));
    broker.publish('amq.topic', 'a', '', { persistent: true });
    await client.next();
    await broker.advance(120 * MINUTE);
    expect(await client.ask(packets.PINGREQ)).toEqual([0xd0]);
  });
});

test('TLS works, and the log and the management API know the client by its id', async () => {
  const { cert, key } = await certificate();
  const { broker, mqtt, mqttUrl, log } = await start(newBroker(), { tls: { cert, key } });
  const { api } = await serve(broker);
  const will = { topic: 'gone', payload: 'cut off' };
  const [watcher, device] = [await mqtt({ ca: cert }), await mqtt({ ca: cert, clientId: 'pump-7', will })];
  await watcher.subscribe('gone');
  const [, row] = (await api('GET connections')).body;
  expect(mqttUrl).toMatch(/^mqtts:/);
  expect(row).toMatchObject({ protocol: 'MQTT 5.0', client_properties: { client_id: 'pump-7' } });

  await api(`DELETE connections/${encodeURIComponent(row.name)}`);
  expect([await device.closed, payloads([await watcher.next()])]).toEqual(['hung up', ['cut off']]);
  await eventually(() => expect(log.filter(({ client }) => client === 'pump-7')).toHaveLength(2));
});

test('STOMP and MQTT reach each other', async () => {
  const { mqtt, stompPort } = await start(newBroker(), { stompPort: 0 });
  const [device, { socket }] = [await mqtt(), await rawSocketTo(stompPort)];
  onTestFinished(() => void socket.destroy());
  let frames = '';
  socket.removeAllListeners('data').on('data', (bytes) => {
    frames += bytes;
  });
  await device.subscribe('orders/+');
  socket.write('CONNECT\naccept-version:1.2\n\n\0SUBSCRIBE\nid:1\ndestination:/topic/heat.*\n\n\0');
  socket.write('SEND\ndestination:/topic/orders.new\npersistent:true\nshop:7\n\nhello\0');
  expect(await device.next()).toMatchObject({
    topic: 'orders/new',
    qos: 1,
    properties: { userProperties: { shop: '7' } },
  });
  await device.publish('heat/attic', '31', { properties: { userProperties: { unit: 'C' } } });
  while (!frames.includes('31\0')) await once(socket, 'data');
  expect(frames).toMatch(/destination:\/topic\/heat\.attic\n.*unit:C\n/s);
});
