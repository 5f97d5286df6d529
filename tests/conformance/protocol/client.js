// A client that sends whatever bytes it is given, for all that amqplib will not send or does not show.
import { connect } from 'node:net';
import { describeClose } from '../methods.js';
import { bytes, decodeMethod, FrameType, method, PROTOCOL_HEADER } from './frames.js';

const WITH_CONTENT = ['basic.deliver', 'basic.get-ok', 'basic.return'];
const CAPABILITIES = { authentication_failure_close: true, consumer_cancel_notify: true };

export class Client {
  #socket;
  #chunks;
  #unread = Buffer.alloc(0);

  constructor({ port, vhost }) {
    this.vhost = vhost;
    this.#socket = connect({ host: '127.0.0.1', port, noDelay: true });
    this.#chunks = this.#socket[Symbol.asyncIterator]();
  }

  write(...frames) {
    return new Promise((resolve) => this.#socket.write(bytes(...frames), resolve));
  }

  /** The next `size` bytes, or fewer if the broker hangs up first. */
  async read(size) {
    while (this.#unread.length < size) {
      const { value } = await this.#chunks.next().catch(() => ({}));
      if (!value) break;
      this.#unread = bytes(this.#unread, value);
    }
    const taken = this.#unread.subarray(0, size);
    this.#unread = this.#unread.subarray(size);
    return taken;
  }

  async #frame() {
    const head = await this.read(7);
    if (head.length < 7) return undefined;
    const payload = (await this.read(head.readUInt32BE(3) + 1)).subarray(0, -1);
    return { type: head[0], channel: head.readUInt16BE(1), payload };
  }

  /** The next method, with its content if it has any, or else one named `heartbeat` or `hang-up`. */
  async next() {
    const frame = await this.#frame();
    if (!frame) return { name: 'hang-up' };
    if (frame.type === FrameType.heartbeat) return { name: 'heartbeat' };
    const received = { channel: frame.channel, ...decodeMethod(frame.payload) };
    return WITH_CONTENT.includes(received.name) ? { ...received, ...(await this.#content()) } : received;
  }

  async #content() {
    const { payload } = await this.#frame();
    const parts = [];
    for (let left = Number(payload.readBigUInt64BE(4)); left > 0; left -= parts.at(-1).length) {
      parts.push((await this.#frame()).payload);
    }
    return { properties: payload.subarray(12), parts, body: bytes(...parts).toString() };
  }

  /** Sends a method and gives the next thing received. */
  call(name, fields, channel) {
    this.write(method(name, fields, channel));
    return this.next();
  }

  /** Sends frames, and gives all that arrives before the answer to a harmless method sent after them. */
  async replies(...frames) {
    this.write(...frames, method('channel.flow', { active: true }));
    const received = [];
    for (let next = await this.next(); next.name !== 'channel.flow-ok'; next = await this.next()) {
      received.push(next);
      if (next.name === 'hang-up' || next.name.endsWith('.close')) break;
    }
    return received;
  }

  /** Sends frames and waits for a close, given in the one-line form, or for `hang-up`. */
  async refusal(...frames) {
    this.write(...frames);
    for (;;) {
      const next = await this.next();
      if (next.name === 'hang-up') return next.name;
      if (next.name.endsWith('.close')) return describeClose(next.name.split('.')[0], next, this.vhost);
    }
  }

  // The steps of the handshake. Each gives the broker's answer.

  greet() {
    this.write(PROTOCOL_HEADER);
    return this.next();
  }

  async logIn(options) {
    await this.greet();
    this.write(startOk(options));
    return this.next();
  }

  async open(options = {}) {
    const { channelMax = 2047, frameMax = 131_072, heartbeat = 0 } = options;
    await this.logIn(options);
    this.write(method('connection.tune-ok', { channelMax, frameMax, heartbeat }));
    return this.call('connection.open', { vhost: this.vhost });
  }

  destroy() {
    this.#socket.destroy();
  }
}

export const startOk = ({ mechanism = 'PLAIN', response = '\0guest\0guest', capabilities = CAPABILITIES } = {}) =>
  method('connection.start-ok', { properties: { capabilities }, mechanism, response, locale: 'en_US' });
