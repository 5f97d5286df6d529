import { once } from 'node:events';
import { createRequire } from 'node:module';
import net, { connect, createConnection, createServer, Socket } from 'node:net';
import tls, { connect as connectTls } from 'node:tls';
import amqp from 'amqplib';
import { intercept } from 'leveret/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allowed, escaped } from './fence.cjs';
import { bodies, intercepted, newBroker, next, URL } from './support.js';

const require = createRequire(import.meta.url);
const HEADER = 'AMQP\x00\x00\x09\x01';
const host = 'rabbit.invalid';

async function send(url, queue, body) {
  const connection = await amqp.connect(url);
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(queue);
  channel.sendToQueue(queue, Buffer.from(body));
  await channel.waitForConfirms();
  await connection.close();
}

describe('every way to dial reaches the broker', () => {
  const captured = net.connect;
  const ways = {
    'net.connect(options)': (done) => net.connect({ host, port: 5672 }, done),
    'net.connect(port, host)': (done) => net.connect(5672, host, done),
    'net.connect(port)': (done) => net.connect(5672, done),
    'a port as text': (done) => net.connect('5672', host, done),
    'a named import': (done) => connect(5672, host, done),
    'a reference taken earlier': (done) => captured(5672, host, done),
    createConnection: (done) => createConnection({ host, port: 5672, timeout: 1, keepAlive: true }, done),
    'new Socket().connect(port, host)': (done) => new Socket().connect(5672, host, done),
    'new Socket().connect(options)': (done) => new Socket().connect({ host, port: 5672 }, done),
    'tls.connect(options)': (done) => tls.connect({ host, port: 5671, servername: host }, done),
    'a named import of tls.connect(port, host)': (done) => connectTls(5671, host, done),
    'new TLSSocket().connect': (done) => new tls.TLSSocket().connect(5671, host, done),
  };

  test.each(Object.keys(ways))('%s', async (way) => {
    intercepted();
    let connected = 0;
    const socket = ways[way](() => connected++);
    socket.write(HEADER, 'latin1');
    expect(String(await next(socket, 'data'))).toContain('Leveret');
    expect(await once(socket.end(), 'close')).toEqual([false]);
    expect(connected).toBe(1);
  });
});

describe('a socket', () => {
  test('says who it is connected to', async () => {
    const broker = intercepted();
    const socket = connect(5672, '192.0.2.7');
    expect(socket).toMatchObject({ connecting: true, pending: true, readyState: 'opening' });
    await once(socket, 'ready');
    expect(socket).toMatchObject({ pending: false, readyState: 'open', remoteAddress: '192.0.2.7', remotePort: 5672 });
    await amqp.connect(URL);
    expect(broker.inspect('connections').at(-1).name).toBe('127.0.0.1:49154 -> rabbit.invalid:5672');
  });

  test('may be destroyed before it connects, and may connect again after it closes', async () => {
    intercepted();
    const socket = connect(5672, host, () => socket.write(HEADER, 'latin1')).destroy();
    expect(await next(socket, 'close')).toBe(false);
    socket.connect(5672, host);
    expect(String(await next(socket, 'data'))).toContain('Leveret');
  });

  test('is done with a write, and free to use its buffer again, before the answer comes', async () => {
    intercepted();
    const socket = connect(5672, host);
    const [header, order] = [Buffer.from(HEADER, 'latin1'), []];
    const answered = next(socket, 'data').then((answer) => order.push(answer.includes('Leveret')));
    await new Promise((resolve) => socket.write(header, resolve));
    header.fill(0);
    for (let count = 0; count < 20; count++) await undefined;
    order.push('written');
    await answered;
    expect(order).toEqual(['written', true]);
  });

  test('that is cut gives back what its client held', async () => {
    const broker = intercepted();
    broker.declareQueue('jobs');
    broker.sendToQueue('jobs', 'one');
    const connection = (await amqp.connect(URL)).on('error', () => {});
    await (await connection.createChannel()).get('jobs');
    connection.connection.stream.destroy();
    await broker.idle();
    expect(broker.peek('jobs')).toMatchObject([{ redelivered: true }]);
  });

  test('carries large messages, and many, in order both ways', async () => {
    const broker = intercepted();
    const channel = await (await amqp.connect(URL)).createChannel();
    await channel.assertQueue('jobs');
    const sizes = [3 << 20, ...Array.from({ length: 3000 }, (_, index) => index), 1 << 20];
    const received = [];
    await channel.consume('jobs', ({ content }) => received.push(content.length), { noAck: true });
    for (const size of sizes) channel.sendToQueue('jobs', Buffer.alloc(size));
    await broker.idle();
    expect(received).toEqual(sizes);
  });

  test('that is not read stops getting messages until it is', async () => {
    const broker = intercepted();
    const connection = await amqp.connect(URL);
    const channel = await connection.createChannel();
    await channel.assertQueue('jobs');
    await channel.consume('jobs', () => {}, { noAck: true });
    const { stream } = connection.connection;
    const [read] = stream.listeners('readable');
    stream.off('readable', read).pause();
    for (let count = 0; count < 100; count++) broker.sendToQueue('jobs', new Uint8Array(100_000));
    await broker.idle();
    expect(broker.checkQueue('jobs').messageCount).toBeGreaterThan(50);
    stream.on('readable', read);
    await broker.idle();
    expect(broker.checkQueue('jobs').messageCount).toBe(0);
  });
});

test('publishes on two connections arrive in the order that they were made, however long that took', async () => {
  const broker = intercepted();
  broker.declareQueue('jobs');
  const open = async () => (await amqp.connect(URL)).createChannel();
  const [older, newer] = [await open(), await open()];
  await broker.idle();
  newer.sendToQueue('jobs', Buffer.from('one'));
  older.sendToQueue('jobs', Buffer.from('two'));
  // Holds the thread, so that every real timer is due.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  await broker.idle();
  expect(bodies(broker, 'jobs')).toEqual(['one', 'two']);
});

describe('logging in', () => {
  test("a production URL's credentials and vhost work as they are", async () => {
    const broker = intercepted();
    await send('amqps://orders:s3cret@rabbit.invalid/shop', 'jobs', 'one');
    expect(bodies(broker.vhost('shop'), 'jobs')).toEqual(['one']);
  });

  test('a broker that was given users checks them', async () => {
    const broker = intercepted();
    broker.addUser('orders', 'right');
    broker.setPermissions('orders', '/', { configure: '^jobs$', write: '.*', read: '.*' });
    await expect(amqp.connect('amqp://orders:wrong@rabbit.invalid')).rejects.toThrow('ACCESS_REFUSED');
    await expect(amqp.connect('amqp://orders:right@rabbit.invalid/shop')).rejects.toThrow('ConnectionClose');
    const channel = await (await amqp.connect('amqp://orders:right@rabbit.invalid')).createChannel();
    await channel.assertQueue('jobs');
    await expect(channel.on('error', () => {}).assertQueue('other')).rejects.toMatchObject({ code: 403 });
  });

  test('one whose users have been deleted no longer does', async () => {
    const broker = intercepted();
    broker.addUser('orders', 'right');
    broker.deleteUser('orders');
    await send('amqp://orders:wrong@rabbit.invalid', 'jobs', 'one');
    expect(bodies(broker, 'jobs')).toEqual(['one']);
  });
});

describe('what is taken over', () => {
  test('other traffic is untouched', async () => {
    intercepted();
    const server = createServer((socket) => socket.end('hello')).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    allowed.add(server.address().port);
    expect(String(await next(connect(server.address().port, '127.0.0.1'), 'data'))).toBe('hello');
  });

  test('ports replaces the usual two', async () => {
    const broker = intercepted({}, { ports: [5000] });
    await send(`${URL}:5000`, 'jobs', 'one');
    await expect(amqp.connect(URL)).rejects.toThrow('fenced off');
    expect([bodies(broker, 'jobs'), escaped.splice(0)]).toEqual([['one'], ['rabbit.invalid:5672']]);
  });

  test('a closed broker refuses connections until restore', async () => {
    const broker = intercepted();
    const closed = next(await amqp.connect(URL), 'close');
    await broker.close();
    expect(await closed).toMatchObject({ code: 320 });
    await expect(amqp.connect(URL)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await expect(amqp.connect('amqps://rabbit.invalid')).rejects.toMatchObject({ code: 'ECONNREFUSED', port: 5671 });
  });

  test.each(['restore', Symbol.dispose])('%s undoes it, and leaves open connections be', async (undo) => {
    const original = Socket.prototype.connect;
    const interception = intercept(newBroker());
    const connection = await amqp.connect(URL);
    interception[undo]();
    interception[undo]();
    expect(Socket.prototype.connect).toBe(original);
    await expect(amqp.connect(URL)).rejects.toThrow('fenced off');
    expect(escaped.splice(0)).toHaveLength(1);
    await (await connection.createChannel()).checkExchange('amq.topic');
  });

  test.each([0, 1])('of two, the later wins until it is restored; restoring number %i first', async (first) => {
    const original = Socket.prototype.connect;
    // One from each build, each on a broker from the other.
    const brokers = [newBroker(), new (require('leveret').Broker)()];
    const interceptions = [require('leveret/node').intercept(brokers[0]), intercept(brokers[1])];
    await send(URL, 'both', 'one');
    interceptions[first].restore();
    await send(URL, 'left', 'two');
    interceptions[1 - first].restore();
    expect([bodies(brokers[1], 'both'), bodies(brokers[1 - first], 'left')]).toEqual([['one'], ['two']]);
    expect(Socket.prototype.connect).toBe(original);
  });

  test("restore keeps another library's patch", async () => {
    const original = Socket.prototype.connect;
    onTestFinished(() => Object.assign(Socket.prototype, { connect: original }));
    const interception = intercept(newBroker());
    const ours = Socket.prototype.connect;
    function theirs(...args) {
      return ours.apply(this, args);
    }
    Socket.prototype.connect = theirs;
    interception.restore();
    expect(Socket.prototype.connect).toBe(theirs);
    await expect(amqp.connect(URL)).rejects.toThrow('fenced off');
    expect(escaped.splice(0)).toHaveLength(1);
  });

  test.each([URL, 'amqps://rabbit.invalid'])(
    'it outlasts the restore of a patch under it, as nock has: %s',
    async (url) => {
      const original = Object.getOwnPropertyDescriptor(Socket.prototype, 'connect');
      Socket.prototype.connect = function theirs(...args) {
        return original.value.apply(this, args);
      };
      const broker = newBroker();
      const { restore } = intercept(broker);
      Object.defineProperty(Socket.prototype, 'connect', original);
      await send(url, 'jobs', 'one').finally(restore);
      expect([bodies(broker, 'jobs'), Socket.prototype.connect]).toEqual([['one'], original.value]);
    },
  );

  test('wrong arguments are refused, and patch nothing', async () => {
    const [broker, original] = [newBroker(), Socket.prototype.connect];
    expect(() => intercept({})).toThrow('broker must be a Broker');
    expect(() => intercept(broker, { port: 1 })).toThrow("unknown option 'port'");
    expect(() => intercept(broker, { ports: [] })).toThrow('ports must not be empty');
    expect(() => intercept(broker, { ports: [70_000] })).toThrow('ports[0] must be');
    await broker.close();
    expect(() => intercept(broker)).toThrow('the broker is closed');
    expect(Socket.prototype.connect).toBe(original);
  });
});
