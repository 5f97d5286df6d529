// What a socket in the page does. In a browser each test also runs on the real thing, dialling a real listener.
import { Broker } from 'leveret';
import { createWebSocket } from 'leveret/web';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { AMQP_URL, MQTT_URL, next, STOMP_URL } from './support.js';

const CONNECT = 'CONNECT\naccept-version:1.2\n\n\0';
const AMQP_HEADER = [65, 77, 81, 80, 0, 0, 9, 1];
const bytesOf = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));

function newBroker() {
  const broker = new Broker();
  onTestFinished(() => broker.close());
  return broker;
}

const real = inject('listener');
const KINDS = [
  {
    kind: 'in the page',
    urls: { stomp: STOMP_URL, mqtt: MQTT_URL, amqp: AMQP_URL },
    make: (...args) => createWebSocket(newBroker(), ...args),
  },
  ...(real ? [{ kind: 'over the network', urls: real, make: (...args) => new WebSocket(...args) }] : []),
];

/** Resolves with its events up to its close. */
function eventsOf(socket) {
  const events = [];
  for (const type of ['open', 'error'])
    socket.addEventListener(type, () => events.push(`${type} ${socket.readyState}`));
  return next(socket, 'close').then(({ code, reason, wasClean }) => [...events, { code, reason, wasClean }]);
}

const BROKEN = { code: 1006, reason: '', wasClean: false };
const named = (name) => expect.objectContaining({ name });

describe.for(KINDS)('a socket $kind', ({ urls, make }) => {
  async function open(...args) {
    const socket = make(...args);
    onTestFinished(() => socket.close());
    await next(socket, 'open');
    return socket;
  }

  test('starts out connecting, and takes nothing until it is open', async () => {
    const socket = make(urls.stomp, ['v10.stomp', 'v12.stomp', 'other']);
    const { url, readyState, protocol, extensions, binaryType, bufferedAmount, onopen } = socket;
    expect([url, readyState, protocol, extensions]).toEqual([urls.stomp, socket.CONNECTING, '', '']);
    expect([binaryType, bufferedAmount, onopen, String(socket)]).toEqual(['blob', 0, null, '[object WebSocket]']);
    expect(() => socket.send('early')).toThrow(named('InvalidStateError'));
    await next(socket, 'open');
    expect([socket.readyState, socket.protocol]).toEqual([socket.OPEN, 'v12.stomp']);
    socket.close();
  });

  test('refuses a wrong URL or subprotocol at once', () => {
    expect(() => make('ftp://localhost/ws')).toThrow(named('SyntaxError'));
    expect(() => make(`${urls.stomp}#part`)).toThrow(named('SyntaxError'));
    expect(() => make(urls.stomp, 'two words')).toThrow(named('SyntaxError'));
    expect(() => make(urls.stomp, ['v12.stomp', 'v12.stomp'])).toThrow(named('SyntaxError'));
  });

  test.for([
    ['stomp', ['mqtt']],
    ['mqtt', []],
  ])('fails if the %s port does not take %j', async ([protocol, offered]) => {
    expect(await eventsOf(make(urls[protocol], offered))).toEqual(['error 3', BROKEN]);
  });

  test('fails if it is closed while connecting', async () => {
    const socket = make(urls.stomp);
    const events = eventsOf(socket);
    socket.close();
    expect(socket.readyState).toBe(socket.CLOSING);
    expect(await events).toEqual(['error 3', BROKEN]);
  });

  test.for([
    [[], 1005, ''],
    [[1000], 1000, ''],
    [[4001, 'é'], 4001, 'é'],
  ])('closes cleanly with %j', async ([args, code, reason]) => {
    const socket = await open(urls.stomp);
    const events = eventsOf(socket);
    socket.close(...args);
    expect(socket.readyState).toBe(socket.CLOSING);
    expect(await events).toEqual([{ code, reason, wasClean: true }]);
    socket.send('late');
    expect([socket.readyState, socket.bufferedAmount]).toEqual([socket.CLOSED, 4]);
  });

  test('stays open after a wrong code or reason', async () => {
    const socket = await open(urls.stomp);
    expect(() => socket.close(1001)).toThrow(named('InvalidAccessError'));
    expect(() => socket.close(1000, 'é'.repeat(62))).toThrow(named('SyntaxError'));
    expect(socket.readyState).toBe(socket.OPEN);
  });

  test('gives binary messages as binaryType says', async () => {
    for (const [type, kind] of Object.entries({ blob: Blob, arraybuffer: ArrayBuffer })) {
      const socket = await open(urls.amqp);
      socket.binaryType = type;
      socket.binaryType = 'nonsense';
      socket.send(new Uint8Array(AMQP_HEADER));
      const event = await next(socket, 'message');
      expect(event).toBeInstanceOf(MessageEvent);
      expect(event.data).toBeInstanceOf(kind);
      expect(event.origin).toBe(new URL(urls.amqp).origin);
    }
  });

  test('sends text, blobs, buffers and views in order, as they were when sent', async () => {
    const socket = await open(urls.stomp);
    const reused = bytesOf('..accept-..');
    socket.send(new Blob(['CONNECT\n']));
    socket.send(reused.subarray(2, -2));
    reused.fill(0);
    socket.send(bytesOf('version:1.2').buffer);
    socket.send('\n\n\0');
    expect((await next(socket, 'message')).data).toMatch(/^CONNECTED\n.*version:1\.2\n/s);
  });

  test('has a message for each STOMP frame, with time to listen for the next, and as text if it can be', async () => {
    const socket = await open(urls.stomp);
    socket.binaryType = 'arraybuffer';
    const bodies = ['a\0\n\nb', '', '\xff\0'];
    const sends = bodies.map((body) => `SEND\ndestination:/topic/frames\ncontent-length:${body.length}\n\n${body}\0`);
    socket.send(bytesOf(`${CONNECT}SUBSCRIBE\nid:1\ndestination:/topic/frames\n\n\0${sends.join('')}`));
    expect((await next(socket, 'message')).data).toMatch(/^CONNECTED/);
    expect((await next(socket, 'message')).data).toMatch(/^MESSAGE\n(.+\n)+\na\0\n\nb\0\n$/);
    expect((await next(socket, 'message')).data).toMatch(/^MESSAGE\n(.+\n)+\n\0\n$/);
    expect([...new Uint8Array((await next(socket, 'message')).data).slice(-4)]).toEqual([0xff, 0, 0, 10]);
  });

  test('is closed with 1003 for text on a binary protocol', async () => {
    const socket = await open(urls.amqp);
    socket.send('AMQP');
    expect(await eventsOf(socket)).toEqual([{ code: 1003, reason: '', wasClean: true }]);
  });

  test("gets the broker's last words, and then a clean close", async () => {
    const socket = await open(urls.amqp);
    const [answer, events] = [next(socket, 'message'), eventsOf(socket)];
    socket.binaryType = 'arraybuffer';
    socket.send(bytesOf('AMQP\0\0\0\0'));
    expect([...new Uint8Array((await answer).data)]).toEqual(AMQP_HEADER);
    expect(await events).toEqual([{ code: 1000, reason: '', wasClean: true }]);
  });

  test('calls a handler in its place among the listeners', async () => {
    const socket = make(urls.stomp);
    const calls = [];
    socket.onopen = () => calls.push('replaced');
    socket.addEventListener('open', () => calls.push('listener'));
    socket.onopen = function () {
      calls.push(this === socket);
    };
    await next(socket, 'open');
    expect(calls).toEqual([true, 'listener']);
    socket.close();
  });
});

describe('a socket in the page', () => {
  test('fails while the broker refuses connections, and once it is closed', async () => {
    const broker = newBroker();
    broker.faults.refuseConnections();
    expect(await eventsOf(createWebSocket(broker))).toEqual(['error 3', BROKEN]);
    await broker.close();
    expect(await eventsOf(createWebSocket(broker))).toEqual(['error 3', BROKEN]);
  });

  test('closes with 1006 when its connection is reset, but not before that call returns', async () => {
    const broker = newBroker();
    const socket = createWebSocket(broker);
    await next(socket, 'open');
    broker.faults.resetConnections();
    expect(await eventsOf(socket)).toEqual([BROKEN]);
  });

  test('keeps what a blocked broker does not take, and sends it all before it closes', async () => {
    const broker = newBroker();
    const socket = createWebSocket(broker);
    await next(socket, 'open');
    broker.faults.block();
    socket.send(CONNECT);
    for (let index = 0; index < 5000; index++) socket.send(`SEND\ndestination:/queue/jobs\n\n${'x'.repeat(100)}\0`);
    socket.close();
    await broker.idle();
    expect(socket.bufferedAmount).toBeGreaterThan(400_000);
    broker.faults.unblock();
    await next(socket, 'close');
    expect([socket.bufferedAmount, broker.checkQueue('jobs').messageCount]).toEqual([0, 5000]);
  });

  test('needs a broker', () => {
    expect(() => createWebSocket({})).toThrow('broker must be a Broker');
  });
});
