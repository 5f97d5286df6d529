import type { Engine } from '../engine/engine.ts';
import type { PipeClient } from '../engine/pipe.ts';
import type { Protocol } from '../engine/transport.ts';
import { localEngineOf, openPipe, type WebPipe } from '../net/pipes.ts';
import { LOOPBACK } from '../net/services.ts';
import { CloseCode, isTextual, messagesOf, protocolStartedBy } from '../net/web-messages.ts';
import { EventQueue } from './event-queue.ts';
import { Steps } from './steps.ts';
import { portOf } from './url.ts';

/** What a link tells its socket. It never does so from inside one of the socket's own calls. */
export interface LinkListener {
  onOpen(): void;
  /** `mayBeText` says that the protocol sends as text whatever is UTF-8. */
  onMessage(bytes: Uint8Array, mayBeText: boolean): void;
  /** Called once, and last. */
  onClose(code: number, reason: string): void;
}

/** Where a link leads. */
export interface Destination {
  /** With none, the link is refused. */
  readonly broker: object | undefined;
  readonly url: URL;
  /** With none, the client's first bytes decide. */
  readonly protocol: Protocol | undefined;
  readonly grace?: number;
}

/** One of a client's messages. A `Blob` takes time to read, so its bytes come later. */
export interface Outgoing {
  readonly bytes: Uint8Array | Promise<Uint8Array>;
  readonly size: number;
  readonly isText: boolean;
}

/** Below those that `intercept` in Node makes up, since a connection's name must be its own. */
const CLIENT_PORTS = { first: 1024, count: 48_128 };
const dialled = new WeakMap<object, number>();

/** Stands in for the network and the server between a socket in the page and its broker. */
export class Link implements PipeClient {
  /** The bytes that the client has sent and the broker has not taken. */
  unsent = 0;
  readonly #destination: Destination;
  readonly #listener: LinkListener;
  /** Undefined for a broker in another tab. */
  readonly #engine: Engine | undefined;
  readonly #events = new EventQueue(() => this.#engine?.activity.note());
  readonly #steps = new Steps();
  #pipe: WebPipe | undefined;
  /** Until the client has spoken, any will do to learn whether the broker is there. */
  #protocol: Protocol = 'stomp';
  #isGuessing: boolean;
  #closing: [code: number, reason: string] = [CloseCode.normal, ''];
  #isOver = false;

  constructor(destination: Destination, listener: LinkListener) {
    this.#destination = destination;
    this.#listener = listener;
    this.#engine = destination.broker && localEngineOf(destination.broker);
    this.#isGuessing = destination.protocol === undefined;
    this.#connect(destination.protocol ?? this.#protocol, () => this.#events.add(() => listener.onOpen()));
  }

  send({ bytes, size, isText }: Outgoing): void {
    this.unsent += size;
    this.#steps.add((done) => {
      const onTaken = (): void => {
        this.unsent -= size;
        done();
      };
      if (bytes instanceof Promise) bytes.then((read) => this.#forward(read, isText, onTaken), this.abort);
      else this.#forward(bytes, isText, onTaken);
    });
  }

  #forward(bytes: Uint8Array, isText: boolean, done: () => void): void {
    if (this.#isOver) return;
    const protocol = this.#isGuessing && bytes.length > 0 ? protocolStartedBy(bytes) : this.#protocol;
    this.#isGuessing &&= bytes.length === 0;
    if (protocol !== this.#protocol) this.#connect(protocol, () => this.#forward(bytes, isText, done));
    else if (isText && !isTextual(protocol)) this.#finish(CloseCode.unsupportedData, '');
    else this.#pipe?.send(bytes, done);
  }

  /** Closes it, once all that was sent has gone. */
  close(code: number, reason: string): void {
    this.#steps.add(() => this.#finish(code, reason));
  }

  readonly abort = (): void => {
    this.#pipe?.destroy();
    this.reset();
  };

  push(bytes: Uint8Array): boolean {
    const protocol = this.#protocol;
    const messages = this.#isOver ? [] : messagesOf(protocol, bytes);
    for (const message of messages) {
      this.#events.add(() => {
        this.#listener.onMessage(message, isTextual(protocol));
        if (this.#events.isEmpty) this.#pipe?.drained();
      });
    }
    // What the page has no time for yet stays in the broker, where it is counted and can go to another consumer.
    return false;
  }

  readNow(): void {
    this.#events.flush();
  }

  end(): void {
    this.#tellClosed(() => this.#listener.onClose(...this.#closing));
  }

  reset(): void {
    const tell = (): void => this.#listener.onClose(CloseCode.abnormal, '');
    this.#tellClosed(() => (this.#engine ? this.#engine.tellDisconnected(tell) : tell()));
  }

  #tellClosed(tell: () => void): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#pipe = undefined;
    this.#steps.clear();
    this.#events.add(tell);
  }

  #connect(protocol: Protocol, onConnected: () => void): void {
    const { broker, url, grace } = this.#destination;
    if (!broker) {
      this.reset();
      return;
    }
    this.#protocol = protocol;
    const serial = dialled.get(broker) ?? 0;
    dialled.set(broker, serial + 1);
    this.#pipe?.destroy();
    this.#pipe = openPipe(broker, this, { protocol, isWeb: true, grace });
    const answer = this.#pipe.connect({
      client: { host: LOOPBACK, port: CLIENT_PORTS.first + (serial % CLIENT_PORTS.count) },
      server: { host: url.hostname, port: portOf(url) },
    });
    const onAnswer = (isTaken: boolean): void => (isTaken && !this.#isOver ? onConnected() : this.reset());
    if (typeof answer === 'boolean') onAnswer(answer);
    else answer.then(onAnswer, this.abort);
  }

  #finish(code: number, reason: string): void {
    // A server answers a close with the same code.
    this.#closing = [code, reason];
    this.#pipe?.finish(() => this.end());
  }
}
