import { once } from 'node:events';
import { request } from 'node:http';
import { AMQPWebSocketClient } from '@cloudamqp/amqp-client';
import { listen } from 'leveret/node';
import mqtt from 'mqtt';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { certificate, connect, eventually, ignore, newBroker, range, serve } from '../server/helpers.js';
import { connectStomp } from './app/support.js';

const MIB = 2 ** 20;
const WEB = { webStompPort: 0, webMqttPort: 0, webAmqpPort: 0 };
const serveWeb = (broker, options) => serve(broker, { ...WEB, ...options });

function dial(url, options, protocols) {
  const socket = new WebSocket(url, protocols, options).on('error', ignore);
  onTestFinished(() => socket.terminate());
  return socket;
}

/** The status of the answer to its upgrade. */
const statusOf = (socket) =>
  new Promise((resolve) => {
    socket.on('open', () => resolve(101)).on('unexpected-response', (_request, { statusCode }) => resolve(statusCode));
  });

/** A STOMP client that has sent CONNECT, and the broker's answer. */
async function greet(url, options) {
  const socket = dial(url, options);
  await once(socket, 'open');
  socket.send('CONNECT\naccept-version:1.2\nlogin:guest\npasscode:guest\n\n\0');
  return { socket, answer: String((await once(socket, 'message'))[0]) };
}

test('a message goes from stompjs to MQTT.js and to AMQP, and the management API names each', async () => {
  const { broker, api, webStompUrl, webMqttUrl, webAmqpUrl } = await serveWeb();
  vi.stubGlobal('WebSocket', WebSocket);
  onTestFinished(() => vi.unstubAllGlobals());
  const stomp = await connectStomp({ brokerURL: webStompUrl });
  const device = await mqtt.connectAsync(webMqttUrl, { protocolVersion: 5 });
  onTestFinished(() => device.end(true));
  await device.subscribeAsync('lamps/+');
  const channel = await (await new AMQPWebSocketClient(`${webAmqpUrl}/amqp`).connect()).channel();
  broker.declareQueue('all');
  broker.bindQueue('all', 'amq.topic', '#');
  const overAmqp = new Promise((resolve) => channel.basicConsume('all', {}, resolve));
  const overMqtt = once(device, 'message');

  stomp.publish({ destination: '/topic/lamps.hall', body: 'on' });
  expect([(await overAmqp).bodyToString(), String((await overMqtt)[1])]).toEqual(['on', 'on']);
  const { body } = await api('GET connections?sort=protocol');
  expect(body.map(({ protocol }) => protocol).join()).toMatch(/^Web AMQP 0-9-1,Web MQTT 5.0,Web STOMP 1.2$/);
});

test('plain and TLS listeners run together, and the management API lists those that are open', async () => {
  const { cert, key } = await certificate();
  const { broker, api, url } = await serve();
  const secure = await listen(broker, { ...WEB, port: 0, stompPort: 0, mqttPort: 0, tls: { cert, key } });
  const listed = async () => (await api('GET overview')).body.listeners.map(({ protocol }) => protocol).sort();
  expect((await listed()).join(' ')).toBe(
    'amqp amqp/ssl http https/web-amqp https/web-mqtt https/web-stomp mqtt/ssl stomp/ssl',
  );
  expect(secure.webStompUrl).toBe(`wss://127.0.0.1:${secure.webStompPort}/ws`);
  expect((await greet(secure.webStompUrl, { ca: cert })).answer).toMatch(/^CONNECTED/);
  await (await mqtt.connectAsync(secure.mqttUrl, { ca: cert })).endAsync();
  await Promise.all([connect(url), connect(secure.url, { ca: cert })]);
  await secure.close();
  expect(await listed()).toEqual(['amqp', 'http']);
});

describe('origins', () => {
  const statuses = (url, origins) => Promise.all(origins.map((origin) => statusOf(dial(url, { origin }))));

  test("by default, only this machine's pages and clients with none get in", async () => {
    const { webStompUrl, webAmqpUrl } = await serveWeb();
    const ours = [undefined, 'http://localhost:5173', 'https://app.localhost', 'http://127.0.0.2', 'http://[::1]:80'];
    const others = ['https://a.invalid', 'http://localhost.a.invalid', 'http://127.0.0.1.invalid', 'null', 'nonsense'];
    for (const url of [webStompUrl, webAmqpUrl]) {
      expect(await statuses(url, ours)).toEqual(ours.map(() => 101));
      expect(await statuses(url, others)).toEqual(others.map(() => 403));
    }
    expect(await statusOf(dial(webStompUrl, { origin: others[0], protocolVersion: 8 }))).toBe(403);
  });

  test('others can be listed, or all', async () => {
    const tried = ['https://app.invalid', 'http://app.invalid', 'https://app.invalid:8443', 'http://localhost'];
    const some = await serveWeb(undefined, { allowOrigins: ['https://App.invalid:443/'] });
    expect(await statuses(some.webStompUrl, tried)).toEqual([101, 403, 403, 101]);
    const all = await serveWeb(undefined, { allowOrigins: ['*'] });
    expect(await statuses(all.webStompUrl, tried)).toEqual([101, 101, 101, 101]);
  });

  test.for(['app.invalid', 'localhost:3000', 'https://app.invalid/chat', 'https://*.invalid'])(
    '%s is refused as one',
    async (origin) => {
      await expect(serveWeb(undefined, { allowOrigins: [origin] })).rejects.toThrow(
        'allowOrigins[0] must be an origin',
      );
    },
  );
});

test("the path is RabbitMQ's unless another is given, and a plain request is told what the port is for", async () => {
  const { webStompUrl } = await serveWeb();
  const paths = ['?token=1', '/', '/more'];
  expect(await Promise.all(paths.map((end) => statusOf(dial(webStompUrl + end))))).toEqual([101, 101, 404]);
  expect((await fetch(webStompUrl.replace('ws', 'http'))).status).toBe(426);
  const moved = await serveWeb(undefined, { webPath: '/mqtt' });
  expect(moved.webMqttUrl).toMatch(/\d\/mqtt$/);
  expect(await statusOf(dial(moved.webMqttUrl, {}, 'mqttv3.1'))).toBe(101);
  // A client would encode it, and so never find it.
  await expect(serveWeb(undefined, { webPath: '/café' })).rejects.toThrow('webPath must be a path as a URL has it');
});

test('guest cannot log in through a proxy', async () => {
  const { webStompUrl } = await serveWeb();
  expect((await greet(webStompUrl, { headers: { 'x-forwarded-for': '192.0.2.1' } })).answer).toMatch(/^ERROR/);
});

test('allowHosts lets HTTP be asked for by another name', async () => {
  const { httpPort } = await serve(undefined, { allowHosts: ['Rabbit.test'] });
  async function statusFor(host) {
    const asking = request({ host: '127.0.0.1', port: httpPort, path: '/live.json', headers: { host } }).end();
    return (await once(asking, 'response'))[0].resume().statusCode;
  }
  expect([await statusFor('rabbit.test:80'), await statusFor('other.test')]).toEqual([200, 403]);
});

test('with no AMQP, some other port must be given', async () => {
  await expect(listen(newBroker(), { port: false })).rejects.toThrow('another port must be given');
});

describe('limits', () => {
  const closeCode = async (socket) => (await once(socket, 'close'))[0];

  test('a message over the limit closes the socket with 1009', async () => {
    const { broker, webStompUrl } = await serveWeb();
    const { socket } = await greet(webStompUrl);
    socket.send(Buffer.alloc(17 * MIB + 1));
    expect(await closeCode(socket)).toBe(1009);
    expect(broker.inspect('connections')).toEqual([]);
  });

  test('before the login, a megabyte of an unfinished message does', async () => {
    const socket = dial((await serveWeb()).webAmqpUrl);
    await once(socket, 'open');
    socket.send(Buffer.alloc(2 * MIB), { fin: false });
    expect(await closeCode(socket)).toBe(1009);
  });

  test('pings are answered, and do not count towards that', async () => {
    const socket = dial((await serveWeb()).webAmqpUrl);
    await once(socket, 'open');
    for (const _ of range(10_000)) socket.pong(Buffer.alloc(125));
    socket.ping('still there?');
    expect(String((await once(socket, 'pong'))[0])).toBe('still there?');
  });
});

describe('back-pressure', () => {
  test('a consumer that stops reading is sent no more, and then gets the rest in order', async () => {
    const { broker, webStompUrl } = await serveWeb();
    const { socket } = await greet(webStompUrl);
    const received = [];
    socket.on('message', (frame) => received.push(Number.parseInt(String(frame).split('\n\n')[1], 10))).pause();
    broker.declareQueue('jobs');
    for (const index of range(1500)) broker.sendToQueue('jobs', `${index}`.padEnd(32 << 10));
    socket.send('SUBSCRIBE\nid:1\ndestination:/amq/queue/jobs\n\n\0');
    const depth = () => broker.checkQueue('jobs').messageCount;
    await eventually(() => expect(depth()).toBeLessThan(1500));
    // Each round trip gives the broker turns in which to send more.
    for (let before; before !== depth(); await greet(webStompUrl)) before = depth();
    expect(depth()).toBeGreaterThan(750);
    socket.resume();
    await eventually(() => expect(received).toEqual(range(1500)));
  });

  test('a blocked publisher is not read, and loses nothing', async () => {
    const { broker, webStompUrl } = await serveWeb();
    const { socket } = await greet(webStompUrl);
    broker.faults.block();
    for (const _ of range(1500)) socket.send(`SEND\ndestination:/queue/jobs\n\n${'x'.repeat(32 << 10)}\0`);
    socket.close();
    for (let before; before !== socket.bufferedAmount; await greet(webStompUrl)) before = socket.bufferedAmount;
    expect(socket.bufferedAmount).toBeGreaterThan(20 * MIB);
    broker.faults.unblock();
    await once(socket, 'close');
    expect(broker.checkQueue('jobs').messageCount).toBe(1500);
  });
});

test('closing the listener tells its clients why, and closes their sockets cleanly', async () => {
  const { webStompUrl, close } = await serveWeb();
  const { socket } = await greet(webStompUrl);
  const [[frame], [code]] = await Promise.all([once(socket, 'message'), once(socket, 'close'), close()]);
  expect([String(frame), code]).toEqual([expect.stringMatching(/^ERROR.*shutdown/s), 1000]);
});

test('while the broker refuses connections, no socket opens', async () => {
  const { broker, webStompUrl } = await serveWeb();
  broker.faults.refuseConnections();
  expect(await statusOf(dial(webStompUrl))).toBe(503);
});
