// A STOMP client that shows every frame as it came, shared by the conformance suite and the differential tester.
import { connect } from 'node:net';
import { ignore } from '../helpers.js';

const ESCAPES = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', ':': '\\c' };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([plain, escaped]) => [escaped, plain]));
const escaped = (text) => String(text).replace(/[\\\n\r:]/g, (each) => ESCAPES[each]);
const unescaped = (text) => text.replace(/\\./g, (each) => UNESCAPES[each]);

export const HANG_UP = { command: 'hang-up', headers: {} };

/** A header whose value is undefined is left out. */
export function frame(command, headers = {}, body = '') {
  const given = Object.entries(headers).filter(([, value]) => value !== undefined);
  const lines = given.map(([name, value]) => `${escaped(name)}:${escaped(value)}\n`);
  return Buffer.concat([`${command}\n${lines.join('')}\n`, body, '\0'].map((part) => Buffer.from(part)));
}

/** Bodies as text, with a `*` after each that is marked redelivered. */
export const bodies = (frames) => frames.map(({ body, headers }) => body + (headers.redelivered === 'true' ? '*' : ''));

export class Client {
  /** What has come and has not been taken. Each has its head's `lines`, and the `bytes` of its body. */
  frames = [];
  heartbeats = 0;
  isOpen = true;
  #unread = Buffer.alloc(0);
  #onFrame = ignore;
  #receipts = 0;

  constructor({ stompPort, vhost }) {
    this.vhost = vhost;
    this.socket = connect({ host: '127.0.0.1', port: stompPort, noDelay: true });
    this.socket.on('data', (bytes) => this.#read(bytes)).on('error', ignore);
    this.socket.on('close', () => {
      this.isOpen = false;
      this.#add(HANG_UP);
    });
  }

  #add(received) {
    this.frames.push(received);
    this.#onFrame();
  }

  #read(bytes) {
    for (this.#unread = Buffer.concat([this.#unread, bytes]); this.#readFrame(); );
  }

  #readFrame() {
    for (; this.#unread[0] === 10; this.heartbeats++) this.#unread = this.#unread.subarray(1);
    const start = this.#unread.indexOf('\n\n') + 2;
    if (start < 2) return false;
    const [command, ...lines] = this.#unread.toString('utf8', 0, start - 2).split('\n');
    const headers = Object.fromEntries(lines.map((line) => line.split(':').map(unescaped)).reverse());
    const end = start + Number(headers['content-length'] ?? 0);
    if (this.#unread.length < end + 2) return false;
    if (this.#unread.toString('latin1', end, end + 2) !== '\0\n') throw new Error(`${command} does not end in NUL, LF`);
    const bytes = this.#unread.subarray(start, end);
    this.#unread = this.#unread.subarray(end + 2);
    this.#add({ command, lines, headers, bytes, body: bytes.toString() });
    return true;
  }

  write(command, headers, body) {
    this.socket.write(frame(command, headers, body));
  }

  /** Waits for the first frame that passes, and takes it. A hang-up passes always, and stays. */
  async next(passes = () => true) {
    for (;;) {
      const index = this.frames.findIndex((each) => each === HANG_UP || passes(each));
      if (index >= 0) return this.frames[index] === HANG_UP ? HANG_UP : this.frames.splice(index, 1)[0];
      await new Promise((resolve) => {
        this.#onFrame = resolve;
      });
    }
  }

  /** The next `count` messages. */
  async take(count) {
    const messages = [];
    while (messages.length < count) {
      const received = await this.next(({ command }) => command !== 'RECEIPT');
      if (received.command !== 'MESSAGE') throw new Error(`expected a message, and got ${this.describe(received)}`);
      messages.push(received);
    }
    return messages;
  }

  /** Gives CONNECTED, or whatever came in its place. */
  logIn(headers) {
    this.write('CONNECT', { 'accept-version': '1.2', host: this.vhost, ...headers });
    return this.next();
  }

  /** Sends a frame that asks for a receipt, and fails if anything goes wrong before that comes. */
  async call(command, headers, body) {
    const receipt = `receipt-${++this.#receipts}`;
    this.write(command, { ...headers, receipt }, body);
    const answer = await this.next((each) => each.command === 'ERROR' || each.headers['receipt-id'] === receipt);
    if (answer.command !== 'RECEIPT') throw new Error(`${command} got ${this.describe(answer)}`);
  }

  async sendAll(destination, messages, headers) {
    for (const body of messages) await this.call('SEND', { destination, ...headers }, body);
  }

  /** Whether the connection is still open once the broker has read all that was sent. It changes nothing. */
  async roundTrip() {
    const receipt = `receipt-${++this.#receipts}`;
    // RabbitMQ's channel works behind its reader, and only a subscription makes the reader wait for it.
    const subscription = { id: receipt, destination: '/topic/round-trip' };
    this.write('SUBSCRIBE', subscription);
    this.write('UNSUBSCRIBE', { ...subscription, receipt });
    return (await this.next(({ headers }) => headers['receipt-id'] === receipt)) !== HANG_UP;
  }

  /** The next ERROR as `title: text`, with ` (closed)` after it if the connection ended. */
  async error() {
    const error = await this.next(({ command }) => command === 'ERROR');
    return this.describe(error) + ((await this.roundTrip()) ? '' : ' (closed)');
  }

  describe({ command, headers, body }) {
    return command === 'ERROR' ? `${headers.message}: ${body.trimEnd()}`.replaceAll(this.vhost, 'V') : command;
  }

  /** Returns once the broker has hung up. */
  async hangUp() {
    await this.next(() => false);
  }

  /** Returns once the broker has given back all that the connection held. */
  async disconnect() {
    await this.call('DISCONNECT');
    await this.hangUp();
  }
}
