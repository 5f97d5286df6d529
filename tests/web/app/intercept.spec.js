import { AMQPWebSocketClient } from '@cloudamqp/amqp-client/amqp-websocket-client';
import { Broker } from 'leveret';
import { createWebSocket, intercept } from 'leveret/web';
import { expect, inject, onTestFinished, test } from 'vitest';
import { AMQP_URL, connectStomp, next, STOMP_URL } from './support.js';

const Real = WebSocket;

function intercepting(options) {
  const broker = new Broker();
  const { restore } = intercept(broker, options);
  onTestFinished(() => broker.close().then(restore));
  return { broker, restore };
}

const protocolsOf = (broker) => broker.inspect('connections').map(({ protocol }) => protocol);

test('clients reach the broker on the usual ports of any host, with any login', async () => {
  const { broker } = intercepting();
  await connectStomp({ brokerURL: 'wss://rabbit.invalid:15673/ws', connectHeaders: { login: 'a', passcode: 'b' } });
  await new AMQPWebSocketClient(AMQP_URL, 'shop', 'orders', 'secret').connect();
  expect(protocolsOf(broker)).toEqual(['Web STOMP 1.2', 'Web AMQP 0-9-1']);
});

test('on other URLs, the subprotocol or the first bytes say what a client speaks', async () => {
  const { broker } = intercepting({ urls: ['wss://app.invalid/queue', /\/amqp\?v=\d$/] });
  await connectStomp({ brokerURL: 'wss://app.invalid/queue/stomp?token=1' });
  await new AMQPWebSocketClient('ws://app.invalid/amqp?v=2').connect();
  await connectStomp({ webSocketFactory: () => createWebSocket(broker) });
  expect(protocolsOf(broker)).toEqual(['Web STOMP 1.2', 'Web AMQP 0-9-1', 'Web STOMP 1.2']);
});

test.skipIf(!('process' in globalThis))('in jsdom, idle also waits for what a handler does after its ack', async () => {
  const { broker } = intercepting();
  const done = [];
  (await connectStomp()).subscribe('/queue/jobs', async ({ body }) => {
    await new Promise((resolve) => setTimeout(resolve, 30));
    done.push(body);
  });
  await broker.idle();
  broker.sendToQueue('jobs', 'a');
  await broker.idle();
  expect(done).toEqual(['a']);
});

test('other sockets are real ones', async () => {
  const url = inject('echo');
  intercepting({ urls: [`${url}queue`] });
  const socket = new WebSocket(`${url}queues`);
  expect(Object.getPrototypeOf(socket)).toBe(Real.prototype);
  await next(socket, 'open');
  socket.send('hello');
  expect((await next(socket, 'message')).data).toBe('hello');
  socket.close();
  expect(socket).toBeInstanceOf(WebSocket);
});

test('the global still looks like the real one, and can be extended', () => {
  intercepting();
  class Named extends WebSocket {
    label = 'orders';
    describe() {
      return `${this.label} at ${this.url}`;
    }
  }
  expect([WebSocket.name, WebSocket.OPEN, new WebSocket(STOMP_URL) instanceof WebSocket]).toEqual([
    'WebSocket',
    1,
    true,
  ]);
  expect(new Named(STOMP_URL).describe()).toBe(`orders at ${STOMP_URL}`);
  expect(new WebSocket(STOMP_URL) instanceof Named).toBe(false);
});

test('the latest interception wins, and restoring in any order gives the real one back', async () => {
  const [first, second] = [intercepting(), intercepting()];
  const client = await connectStomp();
  first.restore();
  await connectStomp();
  second.restore();
  expect(WebSocket).toBe(Real);
  expect([protocolsOf(first.broker).length, protocolsOf(second.broker).length, client.connected]).toEqual([0, 2, true]);
});

test('wrong options are refused', () => {
  const { broker } = intercepting();
  expect(() => intercept(broker, { urls: [] })).toThrow('urls must not be empty');
  expect(() => intercept(broker, { urls: ['amqp://rabbit'] })).toThrow("urls[0] must be a WebSocket's URL or a RegExp");
  expect(() => intercept(broker, { ports: [1] })).toThrow("unknown option 'ports'");
});
