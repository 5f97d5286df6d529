import { EventEmitter, on } from 'node:events';
import { Client } from '@stomp/stompjs';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { contents, publish } from '../helpers.js';
import { test as base } from './fixtures.js';

const destination = '/queue/q';

const test = base.extend({
  /** Gives a stompjs client that has connected over WebSocket. */
  activate: async ({ target }, use) => {
    const clients = [];
    await use(async (options) => {
      const client = new Client({
        webSocketFactory: () => new WebSocket(`ws://127.0.0.1:${target.webStompPort}/ws`, ['v11.stomp', 'v12.stomp']),
        connectHeaders: { host: target.vhost },
        ...options,
      });
      clients.push(client);
      client.activate();
      await fired(client, 'onConnect');
      return client;
    });
    await Promise.all(clients.map((client) => client.deactivate()));
  },
});

const fired = (client, callback) => new Promise((resolve) => client.configure({ [callback]: resolve }));
const receipt = (client, id) => new Promise((resolve) => client.watchForReceipt(id, resolve));

/** Gives a function that waits for the next message. */
async function subscribe(client, to, headers) {
  const emitter = new EventEmitter();
  const messages = on(emitter, 'message');
  client.subscribe(to, (message) => emitter.emit('message', message), { ...headers, receipt: to });
  await receipt(client, to);
  return async () => (await messages.next()).value[0];
}

test('stompjs chats on a topic, with AMQP clients too', async ({ activate, channel }) => {
  const [ann, bob] = [await activate(), await activate({ splitLargeFrames: true, maxWebSocketChunkSize: 16 })];
  expect(ann.connectedVersion).toBe('1.2');
  const next = await subscribe(ann, '/topic/room.*');
  bob.publish({ destination: '/topic/room.1', body: 'héllo ✓', headers: { from: 'bob: the\nbuilder' } });
  expect(await next()).toMatchObject({ body: 'héllo ✓', headers: { from: 'bob: the\nbuilder' } });
  await publish(channel, 'amq.topic', 'room.2', 'from the back end');
  expect((await next()).body).toBe('from the back end');
});

test('it sends binary bodies', async ({ activate, channel }) => {
  const client = await activate();
  client.publish({ destination, binaryBody: Uint8Array.of(0, 255, 10, 0), headers: { receipt: 'sent' } });
  await receipt(client, 'sent');
  expect([...(await channel.get('q')).content]).toEqual([0, 255, 10, 0]);
});

test('it nacks, and acks in a transaction', async ({ activate, channel }) => {
  const client = await activate();
  const next = await subscribe(client, destination, { ack: 'client-individual', 'prefetch-count': '1' });
  client.publish({ destination, body: 'job' });
  (await next()).nack();
  const again = await next();
  expect(again.headers.redelivered).toBe('true');
  const { id: transaction, commit } = client.begin();
  client.publish({ destination: '/queue/done', body: 'result', headers: { transaction, receipt: 'committed' } });
  again.ack({ transaction });
  commit();
  await receipt(client, 'committed');
  await client.deactivate();
  expect(await contents(channel, 'q', 'done')).toEqual({ q: [], done: ['result'] });
});

test('it gets replies on a temporary queue, and hears of errors', async ({ activate }) => {
  const client = await activate();
  const next = await subscribe(client, destination);
  client.publish({ destination, body: 'ping', headers: { 'reply-to': '/temp-queue/t' } });
  client.publish({ destination: (await next()).headers['reply-to'], body: 'pong' });
  expect((await fired(client, 'onUnhandledMessage')).body).toBe('pong');
  client.publish({ destination: '/app/chat' });
  expect((await fired(client, 'onStompError')).headers.message).toBe('Unknown destination');
});
