// Two MQTT clients for tests: MQTT.js with a record of what it is sent, and a bare socket.
import { once } from 'node:events';
import { createConnection } from 'node:net';
import mqtt from 'mqtt';
import { ignore } from '../helpers.js';
import * as packets from './packets.js';

/** Things that arrive, to be taken in order. */
function inbox() {
  const [items, takers] = [[], []];
  const next = () => (items.length > 0 ? Promise.resolve(items.shift()) : new Promise((take) => takers.push(take)));
  return {
    items,
    next,
    take: (count) => Promise.all(Array.from({ length: count }, next)),
    add: (item) => (takers.length > 0 ? takers.shift()(item) : items.push(item)),
  };
}

export const payloads = (messages) => messages.map(({ payload }) => String(payload));

/** Resolves once the broker has answered, whatever it says. The default version is 5. */
export async function connectTo(url, options) {
  const client = mqtt.connect(url, { protocolVersion: 5, reconnectPeriod: 0, ...options }).on('error', ignore);
  const [messages, answers] = [inbox(), inbox()];
  let reason;
  client.on('packetreceive', (packet) => {
    if (packet.cmd === 'publish') messages.add({ ...packet });
    else if (packet.cmd === 'disconnect') reason = packet.reasonCode;
    else answers.add(packet);
  });
  const closed = new Promise((resolve) => client.once('close', () => resolve(reason ?? 'hung up')));
  const answer = () => Promise.race([answers.next(), closed]);
  const connack = await answer();
  return {
    client,
    connack,
    /** The reason code of the broker's DISCONNECT, or `'hung up'`. */
    closed,
    next: messages.next,
    take: messages.take,
    /** The payloads that arrive before one that is `'end'`. */
    async untilEnd() {
      const [payload] = payloads([await messages.next()]);
      return payload === 'end' ? [] : [payload, ...(await this.untilEnd())];
    },
    /** Gives the codes of the SUBACK. */
    async subscribe(filters, options) {
      client.subscribe(filters, { qos: 1, ...options }, ignore);
      return (await answer()).granted;
    },
    async unsubscribe(filters) {
      client.unsubscribe(filters, ignore);
      return (await answer()).granted;
    },
    /** At QoS 1 unless told otherwise. Gives the reason code of the PUBACK, or what `closed` does. */
    async publish(topic, payload, options) {
      client.publish(topic, payload, { qos: 1, ...options }, ignore);
      if (options?.qos === 0) return undefined;
      const puback = await answer();
      return puback.cmd ? (puback.reasonCode ?? 0) : puback;
    },
    /** Says goodbye, and waits for the broker to hang up. */
    leave: (options) => client.endAsync(false, options),
    /** Goes with no goodbye. */
    async vanish() {
      client.stream.end();
      await closed;
    },
  };
}

/** Each packet that it is sent is given as its first byte and the bytes of its body. */
export async function rawSocketTo(port) {
  const socket = createConnection({ port, host: '127.0.0.1', noDelay: true }).on('error', ignore);
  const received = inbox();
  socket.on(
    'data',
    packets.splitter((first, bytes, start, end) => received.add([first, ...bytes.subarray(start, end)])),
  );
  const closed = new Promise((resolve) => socket.once('close', () => resolve(received.items)));
  await once(socket, 'connect');
  return {
    socket,
    /** The packets that had not been taken when the broker hung up. */
    closed,
    next: received.next,
    take: received.take,
    send: (...parts) => socket.write(Buffer.concat(parts.map((part) => Buffer.from(part)))),
    ask(packet) {
      socket.write(packet);
      return received.next();
    },
  };
}
