// A load generator that costs far less than either broker: it writes prepared frames and only counts what it reads.
import assert from 'node:assert/strict';
import { connect } from 'node:net';

const [METHOD, HEADER, BODY] = [1, 2, 3];
const id = (classId, methodId) => (classId << 16) | methodId;
const [ACK, DELIVER] = [id(60, 80), id(60, 60)];
const CLOSES = [id(10, 50), id(20, 40), id(60, 120)];

const number = (size) => (value) => Buffer.from(value.toString(16).padStart(size * 2, '0'), 'hex');
const [u8, u16, u32, u64] = [1, 2, 4, 8].map(number);
const short = (text) => Buffer.concat([u8(text.length), Buffer.from(text)]);
const long = (...parts) => Buffer.concat([u32(Buffer.concat(parts).length), ...parts]);
const frame = (type, channel, ...parts) => Buffer.concat([u8(type), u16(channel), long(...parts), u8(0xce)]);
const method = (channel, classId, methodId, ...parts) => frame(METHOD, channel, u32(id(classId, methodId)), ...parts);

/** One connection with one channel. */
class Client {
  #rest = Buffer.alloc(0);
  #onReply;
  confirmed = 0;
  delivered = 0;
  bytes = 0;
  /** Called after each read, and with each body's place in what was read. */
  onRead = () => {};
  onBody;

  static async open(url) {
    const { port, pathname } = new URL(url);
    const client = new Client();
    const buffer = Buffer.alloc(1 << 20);
    const onread = { buffer, callback: (length) => client.#read(buffer.subarray(0, length)) };
    client.socket = connect({ host: '127.0.0.1', port, noDelay: true, onread });
    await client.call(Buffer.from('AMQP\0\0\x09\x01'));
    await client.call(method(0, 10, 11, long(), short('PLAIN'), long(Buffer.from('\0guest\0guest')), short('en_US')));
    client.socket.write(method(0, 10, 31, u16(1), u32(131_072), u16(0)));
    await client.call(method(0, 10, 40, short(pathname.slice(1) || '/'), short(''), u8(0)));
    await client.call(method(1, 20, 10, short('')));
    return client;
  }

  call(bytes) {
    this.socket.write(bytes);
    return new Promise((resolve) => {
      this.#onReply = resolve;
    });
  }

  #read(chunk) {
    const bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let at = 0;
    while (at + 8 <= bytes.length) {
      const size = view.getUint32(at + 3);
      if (at + size + 8 > bytes.length) break;
      if (bytes[at] === BODY) {
        this.delivered++;
        this.bytes += size;
        this.onBody?.(view, at + 7);
      } else if (bytes[at] === METHOD) {
        const which = view.getUint32(at + 7);
        // Confirms come in order, since each publish has the same way to go.
        if (which === ACK) this.confirmed = Math.max(this.confirmed, view.getUint32(at + 15));
        else if (CLOSES.includes(which)) assert.fail(`refused: ${bytes.toString('latin1', at + 11, at + 7 + size)}`);
        else if (which !== DELIVER) this.#onReply();
      }
      at += size + 8;
    }
    this.#rest = Buffer.from(bytes.subarray(at));
    this.onRead();
  }

  async close() {
    this.onRead = () => {};
    await this.call(method(0, 10, 50, u16(200), short(''), u32(0)));
    this.socket.destroy();
  }
}

export async function publisher(url) {
  const client = await Client.open(url);
  await client.call(method(1, 85, 10, u8(0)));
  return client;
}

/** It acks all that one read brought with one frame, which suits both brokers best. */
export async function consumer(url, queues, { prefetch, fromFirst, onRead, onBody }) {
  const client = await Client.open(url);
  const ack = method(1, 60, 80, u64(0), u8(1));
  let acked = 0;
  client.onBody = onBody;
  client.onRead = () => {
    if (client.delivered > acked) {
      acked = client.delivered;
      const bytes = Buffer.from(ack);
      bytes.writeUInt32BE(acked, 15);
      client.socket.write(bytes);
    }
    onRead?.(client);
  };
  await client.call(method(1, 60, 10, u32(0), u16(prefetch), u8(0)));
  const table = fromFirst ? long(short('x-stream-offset'), Buffer.from('S'), long(Buffer.from('first'))) : long();
  for (const queue of queues) await client.call(method(1, 60, 20, u16(0), short(queue), short(''), u8(0), table));
  return client;
}

const textField = ([key, value]) => Buffer.concat([short(key), Buffer.from('S'), long(Buffer.from(value))]);

/** The frames of one publish. Its body starts `size + 1` bytes before the end. */
export function publish(exchange, key, size, { contentType, headers, isPersistent, priority, messageId } = {}) {
  const given = [
    contentType && [0x8000, short(contentType)],
    headers && [0x2000, long(...Object.entries(headers).map(textField))],
    isPersistent && [0x1000, u8(2)],
    priority && [0x0800, u8(priority)],
    messageId && [0x0080, short(messageId)],
  ].filter(Boolean);
  const properties = [u16(given.reduce((flags, [flag]) => flags | flag, 0)), ...given.map(([, bytes]) => bytes)];
  return Buffer.concat([
    method(1, 60, 40, u16(0), short(exchange), short(key), u8(0)),
    frame(HEADER, 1, u32(id(60, 0)), u64(size), ...properties),
    frame(BODY, 1, Buffer.alloc(size, 1)),
  ]);
}
