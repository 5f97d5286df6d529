// A STOMP load generator that costs far less than either broker: it writes prepared frames and only counts what it reads.
import assert from 'node:assert/strict';
import { connect } from 'node:net';

/**
 * With this body, a MESSAGE has from 257 to 511 bytes. Its length in a WebSocket frame then has no zero byte, so on
 * either transport each NUL ends a message.
 */
export const BODY_SIZE = 256;

const UPGRADE = [
  'GET /ws HTTP/1.1',
  'Host: 127.0.0.1',
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  `Sec-WebSocket-Key: ${btoa('sixteen bytes...')}`,
  '\r\n',
].join('\r\n');

/** One text message for each frame, as stompjs sends them. Its mask is zero, which changes no byte. */
function inWebSocketFrame(text) {
  const length = text.length < 126 ? [0x80 | text.length] : [0x80 | 126, text.length >> 8, text.length & 255];
  return `${String.fromCharCode(0x81, ...length)}\0\0\0\0${text}`;
}

export class Client {
  delivered = 0;
  /** Called after each read of messages. */
  onRead = () => {};
  #onReply;
  #wrap;
  #session;
  #acks = false;

  static async open({ port, isWeb }) {
    const client = new Client();
    const buffer = Buffer.alloc(1 << 20);
    const onread = { buffer, callback: (length) => client.#read(buffer.subarray(0, length)) };
    client.socket = connect({ host: '127.0.0.1', port, noDelay: true, onread });
    client.#wrap = isWeb ? inWebSocketFrame : (text) => text;
    if (isWeb) assert.match(await client.#exchange(UPGRADE), /^HTTP\/1.1 101/);
    const connected = await client.#exchange(client.#wrap('CONNECT\naccept-version:1.2\n\n\0'));
    [client.#session] = connected.match(/session-.*/);
    return client;
  }

  #exchange(text) {
    this.socket.write(text, 'latin1');
    return new Promise((resolve) => {
      this.#onReply = resolve;
    });
  }

  async #call(command, ...headers) {
    const reply = await this.#exchange(this.#wrap(`${[command, ...headers].join('\n')}\nreceipt:0\n\n\0`));
    assert.match(reply, /RECEIPT\n/);
  }

  #read(bytes) {
    const onReply = this.#onReply;
    this.#onReply = undefined;
    if (onReply) return onReply(bytes.toString('latin1'));
    let acks = '';
    for (let end = bytes.indexOf(0); end >= 0; end = bytes.indexOf(0, end + BODY_SIZE)) {
      this.delivered++;
      if (this.#acks) acks += this.#wrap(`ACK\nid:T_0@@${this.#session}@@${this.delivered}\n\n\0`);
    }
    if (acks) this.socket.write(acks, 'latin1');
    this.onRead();
  }

  /** With a `prefetch`, it acks each message by itself. */
  subscribe(destination, prefetch) {
    this.#acks = prefetch !== undefined;
    const acking = this.#acks ? ['ack:client-individual', `prefetch-count:${prefetch}`] : [];
    return this.#call('SUBSCRIBE', 'id:0', `destination:${destination}`, 'auto-delete:true', ...acking);
  }

  /** That many SEND frames, with `headers` and those that stompjs gives them. */
  sends(destination, headers, count) {
    const head = ['SEND', `destination:${destination}`, ...headers, `content-length:${BODY_SIZE}`].join('\n');
    const frame = `${head}\n\n${'x'.repeat(BODY_SIZE)}\0`;
    return Buffer.from(this.#wrap(frame).repeat(count), 'latin1');
  }

  /** Fails unless the broker has taken all that was sent, acks included. */
  async close() {
    await this.#call('DISCONNECT');
    this.socket.destroy();
  }
}
