// A real client of each protocol, behind one interface. Each function takes a broker of brokers.js, and gives:
//
//   send(key, body)       publishes a persistent message to amq.topic, and resolves once it is confirmed
//   consume(queue, work)  `work(body)` resolves with true to ack, false to reject, or undefined to do neither
//   close(), cut()        leave with a word, and without one
//   closed                resolves once the connection has ended, for any reason
import { connect } from 'node:net';
import { Client } from '@stomp/stompjs';
import amqplib from 'amqplib';
import mqtt from 'mqtt';
import { WebSocket } from 'ws';

const PREFETCH = 20;
const ignore = () => {};
const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));

async function settle(outcome, ack, reject) {
  const isGood = await outcome;
  if (isGood === undefined) return;
  try {
    await (isGood ? ack() : reject());
  } catch {
    // The connection has gone meanwhile, so the message will come again.
  }
}

export function ofClass({ broker }) {
  const connection = broker.connect();
  const channel = connection.channel();
  const close = () => connection.close();
  return {
    async send(key, body) {
      channel.publish('amq.topic', key, body, { persistent: true });
      await channel.waitForConfirms();
    },
    consume(queue, work) {
      const handle = (message) =>
        settle(
          work(message.text()),
          () => channel.ack(message),
          () => channel.reject(message, false),
        );
      channel.consume(queue, handle, { prefetch: PREFETCH });
    },
    close,
    cut: close,
    closed: connection.closed,
  };
}

export async function ofAmqp({ urls }) {
  const connection = (await amqplib.connect(urls.url, { noDelay: true })).on('error', ignore);
  const closed = next(connection, 'close');
  const channel = (await connection.createConfirmChannel()).on('error', ignore);
  return {
    send: (key, body) =>
      new Promise((resolve, reject) => {
        const confirm = (error) => (error ? reject(error) : resolve());
        channel.publish('amq.topic', key, Buffer.from(body), { persistent: true }, confirm);
      }),
    async consume(queue, work, prefetch = PREFETCH) {
      await channel.prefetch(prefetch);
      await channel.consume(queue, (message) =>
        settle(
          work(String(message.content)),
          () => channel.ack(message),
          () => channel.reject(message, false),
        ),
      );
    },
    close: () => connection.close(),
    cut: () => connection.connection.stream.destroy(new Error('gone')),
    closed,
  };
}

/** As much of a WebSocket as stompjs needs, over TCP. */
function likeWebSocket({ hostname, port }) {
  const tcp = connect({ host: hostname, port, noDelay: true }).setEncoding('utf8');
  const socket = { readyState: WebSocket.CONNECTING, send: (data) => tcp.write(data) };
  const enter = (readyState, handler) => () => Object.assign(socket, { readyState })[handler]?.({});
  tcp.on('connect', enter(WebSocket.OPEN, 'onopen')).on('close', enter(WebSocket.CLOSED, 'onclose'));
  tcp.on('data', (data) => socket.onmessage?.({ data })).on('error', ignore);
  return Object.assign(socket, { close: () => tcp.end(), terminate: () => tcp.destroy() });
}

async function ofStompOver(socket) {
  const client = new Client({ webSocketFactory: () => socket, reconnectDelay: 0 });
  const fired = (callback) => new Promise((resolve) => client.configure({ [callback]: resolve }));
  const closed = fired('onWebSocketClose');
  client.activate();
  await Promise.race([fired('onConnect'), closed.then(() => Promise.reject(new Error('STOMP did not connect')))]);
  let receipts = 0;
  return {
    send: (key, body) =>
      new Promise((resolve) => {
        const receipt = String(++receipts);
        client.watchForReceipt(receipt, resolve);
        client.publish({ destination: `/topic/${key}`, body, headers: { persistent: 'true', receipt } });
      }),
    consume(queue, work) {
      const handle = (message) => settle(work(message.body), message.ack, () => message.nack({ requeue: 'false' }));
      client.subscribe(`/amq/queue/${queue}`, handle, { ack: 'client-individual', 'prefetch-count': PREFETCH });
    },
    close: () => client.deactivate(),
    cut: () => socket.terminate(),
    closed,
  };
}

export const ofStomp = ({ urls }) => ofStompOver(likeWebSocket(new URL(urls.stompUrl)));
export const ofWebStomp = ({ urls }) => ofStompOver(new WebSocket(urls.webStompUrl, 'v12.stomp'));

/** With a `session`, it resumes the one of that name. It consumes a topic, and not a queue. */
async function ofMqttAt(url, session) {
  const resuming = session && { clientId: session, clean: false, properties: { sessionExpiryInterval: 3600 } };
  const options = { protocolVersion: 5, reconnectPeriod: 0, ...resuming };
  let startWork;
  const work = new Promise((resolve) => {
    startWork = resolve;
  });
  // A session's messages come before it has subscribed again. 0x80 is the reason code that refuses one.
  async function customHandleAcks(_topic, payload, _packet, answer) {
    const outcome = (await work)(String(payload));
    await settle(
      outcome,
      () => answer(0),
      () => answer(0x80),
    );
  }
  const client = (await mqtt.connectAsync(url, { ...options, customHandleAcks }, false)).on('error', ignore);
  return {
    send: (key, body) => client.publishAsync(key, body, { qos: 1 }),
    consume(topic, handle) {
      startWork(handle);
      return client.subscribeAsync(topic, { qos: 1 });
    },
    close() {
      // MQTT.js reads no further than a message that it has yet to answer, so it would not see the socket end.
      client.stream.unpipe().resume();
      return client.endAsync();
    },
    cut: () => client.end(true),
    closed: next(client.stream, 'close'),
  };
}

export const ofMqtt = ({ urls }, session) => ofMqttAt(urls.mqttUrl, session);
export const ofWebMqtt = ({ urls }, session) => ofMqttAt(urls.webMqttUrl, session);
