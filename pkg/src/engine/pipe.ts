import type { Engine } from './engine.ts';
import { type Ends, nameOf, type Peer, type Port, type Transport } from './transport.ts';

/** What a client may write before the broker has said whether it wants more, as a kernel's buffer would take. */
const WINDOW = 64 << 10;

/** The client's end of a pipe: an imitation of whatever kind of socket the client thinks that it has. */
export interface PipeClient {
  /** Returns false if the client is not keeping up. It gets no more until it calls `Pipe.drained`. */
  push(bytes: Uint8Array): boolean;
  /** Has the client read what was pushed now, where it would otherwise do so in a later microtask. */
  readNow?(): void;
  /** It expects heartbeats, and has had nothing for this many milliseconds. */
  onSilence?(ms: number): void;
  /** Asks it for any bytes that it has yet to write. */
  prompt?(): void;
  end(): void;
  reset(): void;
}

export type PipeOptions = Pick<Peer, 'protocol' | 'isWeb' | 'grace'>;

/** What a `PipeClient` sends to: a `Pipe`, or something on the way to one. */
export interface FarEnd extends Pick<Pipe, 'send' | 'drained' | 'finish' | 'destroy'> {
  connect(ends: Ends): boolean;
}

/** A transport to a client in this process. It stands in for the network: its delay, and its buffer. */
export class Pipe implements Transport {
  readonly #engine: Engine;
  readonly #client: PipeClient;
  /** What the client has sent and the broker has yet to get. */
  readonly #inFlight: Uint8Array[] = [];
  readonly #options: PipeOptions;
  #name = '';
  #port: Port | undefined;
  #window = WINDOW;
  #heldSend: (() => void) | undefined;
  #silentFor = 0;
  #stopHeartbeats: (() => void) | undefined;

  constructor(engine: Engine, client: PipeClient, options: PipeOptions) {
    this.#options = options;
    this.#engine = engine;
    this.#client = client;
  }

  /** Returns whether the broker took the connection. */
  connect(ends: Ends): boolean {
    const name = nameOf(ends);
    this.#name = name;
    this.#port = this.#engine.sockets.attach(this, {
      name,
      ...ends,
      isLocal: true,
      isIntercepted: true,
      ...this.#options,
    });
    return this.#port !== undefined;
  }

  /** Takes the client's bytes, which it must not change afterwards. Calls `done` when it may send more. */
  send(bytes: Uint8Array, done: () => void): void {
    if (this.#window <= 0) {
      this.#heldSend = () => this.send(bytes, done);
      return;
    }
    if (this.#port) {
      this.#window -= bytes.length;
      if (this.#inFlight.push(bytes) === 1) this.#engine.asBroker(this.#forwardSoon);
    }
    done();
  }

  /** The client has read what it was given. */
  drained(): void {
    this.#port?.drained();
  }

  /** Sends a heartbeat if one is due to a client that has had nothing for this many milliseconds. */
  keepAlive(silence: number): void {
    const heartbeat = this.#port?.heartbeat();
    if (heartbeat && silence >= heartbeat / 2) this.#port?.sendHeartbeat();
  }

  /** The client has ended its side, and still gets the answers to what it sent. */
  finish(done: () => void): void {
    this.#engine.asBroker(() =>
      this.#engine.scheduler.afterClientWrite(() => {
        this.#forward();
        this.#port?.flush();
        this.#port?.closed();
        this.end();
        done();
      }),
    );
  }

  /** The client has gone. */
  destroy(): void {
    this.#engine.asBroker(() => {
      this.#forward();
      this.#port?.closed();
    });
    this.#detach();
  }

  write(bytes: Uint8Array): boolean {
    this.#silentFor = 0;
    this.#startHeartbeats();
    let hasRoom = true;
    const push = (): void => {
      hasRoom = this.#client.push(bytes);
    };
    const { errors, handlerWatch, scheduler } = this.#engine;
    // A client may run its handlers in here.
    errors.guard(handlerWatch ? () => handlerWatch.deliver(this.#name, push) : push);
    this.#engine.asBroker(() => scheduler.promptForAnswer(this.prompt));
    return hasRoom;
  }

  setReading(on: boolean): void {
    this.#window = on ? WINDOW : 0;
    if (!on || !this.#heldSend) return;
    this.#engine.scheduler.afterClientWrite(this.#heldSend);
    this.#heldSend = undefined;
  }

  end(): void {
    this.#detach();
    this.#client.end();
  }

  reset(): void {
    this.#detach();
    this.#engine.tellDisconnected(() => this.#client.reset());
  }

  readonly prompt = (): void => this.#client.prompt?.();

  readonly #forwardSoon = (): void => {
    const count = this.#inFlight.length;
    this.#engine.scheduler.afterClientWrite(() => {
      this.#forward(count);
      if (this.#inFlight.length > 0) this.#forwardSoon();
    });
  };

  #forward(count = this.#inFlight.length): void {
    const chunks = this.#inFlight.splice(0, count);
    if (chunks.length > 0) this.#port?.receive(concat(chunks));
  }

  #detach(): void {
    this.#port = undefined;
    this.#stopHeartbeats?.();
    this.setReading(true);
  }

  /** A client that wants heartbeats looks for them by the global timers, real or fake, so they are sent by those. */
  #startHeartbeats(): void {
    const heartbeat = this.#stopHeartbeats ? 0 : this.#port?.heartbeat();
    if (!heartbeat) return;
    const beat = (): void => {
      this.#silentFor += heartbeat / 2;
      this.#port?.sendHeartbeat();
      if (this.#silentFor > 0) this.#client.onSilence?.(this.#silentFor);
      // A synchronous jump of fake timers has no microtask between this and the client's own timer.
      this.#client.readNow?.();
    };
    const [timer, clear] = [setInterval(beat, heartbeat / 2), clearInterval];
    // In a browser, or under jsdom, a timer is a number.
    if (typeof timer === 'object') timer.unref();
    this.#stopHeartbeats = () => clear(timer);
  }
}

function concat(chunks: Uint8Array[]): Uint8Array {
  if (chunks.length === 1) return chunks[0] as Uint8Array;
  const joined = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}
