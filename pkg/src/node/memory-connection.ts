import { isIP, type Socket } from 'node:net';
import { constants } from 'node:os';
import { Writable } from 'node:stream';
import { nextTurn } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Socket as BrokerEnd, Port } from '../engine/sockets.ts';

/** What a client asked `Socket.connect` for. */
export interface Dial {
  readonly host: string;
  readonly port: number;
  readonly onConnect: (() => void) | undefined;
}

/** The parts of a `TLSSocket` that a handshake would have seen to. */
interface TlsInternals {
  _start?: () => void;
  _handle?: { close(): void } | null;
}

type Done = (error?: Error | null) => void;

const LOOPBACK = '127.0.0.1';
const FIRST_CLIENT_PORT = 49_152;
/** What a client may write before the broker has said whether it wants more, as a kernel's buffer would take. */
const WINDOW = 64 << 10;
/** The rounds of ticks and promises that a client is given to answer in, ahead of the next timer. */
const PROMPTS = 3;

/** Calls back as `process.nextTick` does. Jest fakes that, but not for Node's own streams. */
function nextTick(callback: () => void): void {
  ticks.write('', callback);
}
const ticks = new Writable({ write: (_chunk, _encoding, done) => done() });

/** Calls back once the ticks and the promises that are under way have run out, but ahead of any timer. */
function soon(callback: () => void): void {
  nextTick(() => Promise.resolve().then(() => nextTick(callback)));
}

/** Joins a client's own `Socket` to a broker, in place of the network. There is no TLS on it, though it may say so. */
export class MemoryConnection implements BrokerEnd {
  readonly #engine: Engine;
  readonly #socket: Socket & TlsInternals;
  readonly #overrides: PropertyDescriptorMap;
  readonly #written: Buffer[] = [];
  #port: Port | undefined;
  #isDestroyed = false;
  #isFull = false;
  #window = WINDOW;
  #heldWrite: (() => void) | undefined;
  #promptsLeft = 0;
  #stopBeating: (() => void) | undefined;

  constructor(engine: Engine, socket: Socket & TlsInternals, dial: Dial, serial: number) {
    this.#engine = engine;
    this.#socket = socket;
    const localPort = FIRST_CLIENT_PORT + (serial % (0x1_0000 - FIRST_CLIENT_PORT));
    // Node lets a socket that has closed connect again.
    if (socket.destroyed) (socket as Socket & { _undestroy(): void })._undestroy();
    this.#overrides = Object.getOwnPropertyDescriptors(this.#imitate(dial, localPort));
    Object.defineProperties(socket.setTimeout(0), this.#overrides);
    // `tls.connect` asks for its handshake to be started.
    if (dial.onConnect && dial.onConnect !== socket._start) socket.once('connect', dial.onConnect);
    nextTurn(() => this.#answer(dial, `${LOOPBACK}:${localPort} -> ${dial.host}:${dial.port}`));
  }

  /** All of a socket that would otherwise go to the operating system. */
  #imitate({ host, port }: Dial, localPort: number): Partial<Socket> {
    const socket = Object.assign(this.#socket, { connecting: true });
    const whenConnected = (action: () => void): unknown =>
      socket.connecting ? socket.once('connect', action) : action();
    const ignore = (): Socket => socket;
    return {
      _read: () => this.#onRead(),
      _write: (chunk, encoding, done) => whenConnected(() => this.#onWrite(Buffer.from(chunk, encoding), done)),
      _writev: undefined,
      _final: (done) => whenConnected(() => soon(() => this.#onEnd(done))),
      _destroy: (error, done) => this.#onDestroy(error, done),
      resetAndDestroy: () => socket.destroy(),
      // It is never slow and never lost, and it keeps no process alive.
      setTimeout: ignore,
      ref: ignore,
      unref: ignore,
      address: () => ({ address: LOOPBACK, family: 'IPv4', port: localPort }),
      localAddress: LOOPBACK,
      localPort,
      remoteAddress: isIP(host) ? host : LOOPBACK,
      remoteFamily: isIP(host) === 6 ? 'IPv6' : 'IPv4',
      remotePort: port,
      get pending() {
        return socket.connecting;
      },
    };
  }

  #answer({ host, port }: Dial, name: string): void {
    const [engine, socket] = [this.#engine, this.#socket];
    if (this.#isDestroyed) return;
    if (!engine.isOpen || engine.parts().core.refusesConnections()) {
      const details = { errno: -constants.errno.ECONNREFUSED, code: 'ECONNREFUSED', syscall: 'connect' };
      socket.destroy(
        Object.assign(new Error(`connect ECONNREFUSED ${host}:${port}`), details, { address: host, port }),
      );
      return;
    }
    this.#port = engine.sockets.attach(this, { name, isLocal: true, isIntercepted: true });
    Object.assign(socket, { connecting: false }).emit('connect');
    socket.emit('ready');
    if ('encrypted' in socket) {
      // Without `_hadError`, Node takes the end of the stream for a handshake that was cut short.
      Object.assign(socket, { authorized: true, secureConnecting: false, _hadError: true }).emit('secureConnect');
    }
    socket.read(0);
  }

  #onRead(): void {
    if (!this.#isFull) return;
    this.#isFull = false;
    this.#port?.drained();
  }

  /** `bytes` is a copy, since a client may use its buffer again as soon as it is told that the write is done. */
  #onWrite(bytes: Buffer, done: Done): void {
    if (this.#window <= 0) {
      this.#heldWrite = () => this.#onWrite(bytes, done);
      return;
    }
    if (this.#port) {
      this.#window -= bytes.length;
      if (this.#written.push(bytes) === 1) this.#passOnSoon();
    }
    done();
  }

  /** Not at once: on a network, a client is done with a write, callback and all, before the answer can come. */
  #passOnSoon(): void {
    const count = this.#written.length;
    soon(() => {
      this.#passOn(count);
      if (this.#written.length > 0) this.#passOnSoon();
    });
  }

  #passOn(count = this.#written.length): void {
    const chunks = this.#written.splice(0, count);
    this.#port?.receive(Buffer.concat(chunks));
  }

  #onEnd(done: Done): void {
    this.#passOn();
    this.#port?.poll();
    this.#port?.closed();
    this.hangUp();
    done();
  }

  #onDestroy(error: Error | null, done: Done): void {
    const socket = this.#socket;
    this.#isDestroyed = true;
    this.#passOn();
    this.#port?.closed();
    this.#detach();
    for (const key of Object.keys(this.#overrides)) Reflect.deleteProperty(socket, key);
    socket._handle?.close();
    Object.assign(socket, { connecting: false, _handle: null });
    done(error);
    nextTick(() => socket.emit('close', Boolean(error)));
  }

  #detach(): void {
    this.#port = undefined;
    this.#stopBeating?.();
    this.setReading(true);
  }

  send(bytes: Uint8Array): boolean {
    this.#keepBeating();
    // A client that listens for 'data' runs its handlers in here.
    this.#engine.errors.guard(() => {
      this.#isFull = !this.#socket.push(bytes);
    });
    if (this.#promptsLeft === 0) this.#promptSoon();
    this.#promptsLeft = PROMPTS;
    return !this.#isFull;
  }

  setReading(on: boolean): void {
    this.#window = on ? WINDOW : 0;
    if (!on || !this.#heldWrite) return;
    nextTick(this.#heldWrite);
    this.#heldWrite = undefined;
  }

  hangUp(): void {
    this.#detach();
    this.#socket.push(null);
  }

  /**
   * amqplib writes from the `setImmediate` that it found when it was loaded, or on 'drain'. The first may be a fake
   * that never fires, and a real one is too late for `advanceTimersByTimeAsync`, which has moved on by then.
   */
  prompt(): void {
    const socket = this.#socket;
    if (socket.writable && !socket.writableNeedDrain) socket.emit('drain');
  }

  #promptSoon(): void {
    soon(() => {
      this.prompt();
      if (--this.#promptsLeft > 0) this.#promptSoon();
    });
  }

  /** A client that insists on heartbeats looks for them by the global timers, real or fake, so they are sent by those. */
  #keepBeating(): void {
    const heartbeat = this.#stopBeating ? 0 : this.#port?.heartbeat();
    if (!heartbeat) return;
    const beat = (): void => {
      this.#port?.beat();
      // Now, since a synchronous jump of fake timers leaves no tick to hear it in.
      if (this.#socket.readableLength > 0) this.#socket.emit('readable');
    };
    const [timer, clear] = [setInterval(beat, heartbeat / 2), clearInterval];
    // Under jsdom a timer is a number.
    if (typeof timer === 'object') timer.unref();
    this.#stopBeating = () => clear(timer);
  }
}
