import { isIP, type Socket } from 'node:net';
import { constants } from 'node:os';
import { nextTurn } from '#platform';
import type { FarEnd, PipeClient } from '../engine/pipe.ts';
import { LOOPBACK } from '../net/services.ts';
import { nextTick } from '../platform/node.ts';
import type { Dial } from './dialling.ts';

/** Makes what is at the other end of the connection. */
export type Wiring = (client: PipeClient) => FarEnd;

/** The parts of a `TLSSocket` that a handshake would have seen to. */
interface TlsInternals {
  _start?: () => void;
  _handle?: { close(): void } | null;
}

type Done = (error?: Error | null) => void;

const FIRST_CLIENT_PORT = 49_152;

/** Joins a client's own `Socket` to a broker, in place of the network. There is no TLS on it, though it may say so. */
export class MemoryConnection implements PipeClient {
  /** Undefined for a connection that is to be refused. */
  readonly #farEnd: FarEnd | undefined;
  readonly #socket: Socket & TlsInternals;
  readonly #overrides: PropertyDescriptorMap;
  #isDestroyed = false;
  #isFull = false;
  #timeout = 0;

  constructor(socket: Socket & TlsInternals, dial: Dial, serial: number, wiring: Wiring | undefined) {
    this.#farEnd = wiring?.(this);
    this.#socket = socket;
    const localPort = FIRST_CLIENT_PORT + (serial % (0x1_0000 - FIRST_CLIENT_PORT));
    // Node lets a socket that has closed connect again.
    if (socket.destroyed) (socket as Socket & { _undestroy(): void })._undestroy();
    this.#overrides = Object.getOwnPropertyDescriptors(this.#imitate(dial, localPort));
    Object.defineProperties(socket.setTimeout(0), this.#overrides);
    // `tls.connect` asks for its handshake to be started.
    if (dial.onConnect && dial.onConnect !== socket._start) socket.once('connect', dial.onConnect);
    nextTurn(() => this.#answer(dial, localPort));
  }

  /** All of a socket that would otherwise go to the operating system. */
  #imitate({ host, port }: Dial, localPort: number): Partial<Socket> {
    const socket = Object.assign(this.#socket, { connecting: true });
    const whenConnected = (action: () => void): unknown =>
      socket.connecting ? socket.once('connect', action) : action();
    const ignore = (): Socket => socket;
    return {
      _read: () => this.#onRead(),
      // A copy, since a client may use its buffer again as soon as it is told that the write is done.
      _write: (chunk, encoding, done) => whenConnected(() => this.#farEnd?.send(Buffer.from(chunk, encoding), done)),
      _writev: undefined,
      _final: (done) => whenConnected(() => this.#farEnd?.finish(done)),
      _destroy: (error, done) => this.#onDestroy(error, done),
      resetAndDestroy: () => socket.destroy(),
      // It is never slow, so it times out only when a fault holds up its heartbeats.
      setTimeout: (ms, onTimeout) => {
        this.#timeout = ms;
        return onTimeout ? socket.once('timeout', onTimeout) : socket;
      },
      // It keeps no process alive.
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

  #answer({ host, port }: Dial, localPort: number): void {
    const socket = this.#socket;
    if (this.#isDestroyed) return;
    if (
      !this.#farEnd?.connect({
        client: { host: LOOPBACK, port: localPort },
        server: { host, port },
      })
    ) {
      const error = systemError('connect', 'ECONNREFUSED', ` ${host}:${port}`);
      socket.destroy(Object.assign(error, { address: host, port }));
      return;
    }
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
    this.#farEnd?.drained();
  }

  #onDestroy(error: Error | null, done: Done): void {
    const socket = this.#socket;
    this.#isDestroyed = true;
    this.#farEnd?.destroy();
    for (const key of Object.keys(this.#overrides)) Reflect.deleteProperty(socket, key);
    socket._handle?.close();
    Object.assign(socket, { connecting: false, _handle: null });
    done(error);
    nextTick(() => socket.emit('close', Boolean(error)));
  }

  push(bytes: Uint8Array): boolean {
    this.#isFull = !this.#socket.push(bytes);
    return !this.#isFull;
  }

  readNow(): void {
    if (this.#socket.readableLength > 0) this.#socket.emit('readable');
  }

  onSilence(ms: number): void {
    if (this.#timeout > 0 && ms >= this.#timeout) this.#socket.emit('timeout');
  }

  end(): void {
    this.#socket.push(null);
  }

  reset(): void {
    this.#socket.destroy(systemError('read', 'ECONNRESET'));
  }

  /**
   * amqplib writes from the `setImmediate` that it found when it was loaded, or on 'drain'. The first may be a fake
   * that never fires, and a real one is too late for `advanceTimersByTimeAsync`, which has moved on by then.
   */
  prompt(): void {
    const socket = this.#socket;
    if (socket.writable && !socket.writableNeedDrain) socket.emit('drain');
  }
}

/** An error as Node makes one for a system call that failed. */
function systemError(syscall: string, code: 'ECONNREFUSED' | 'ECONNRESET', detail = ''): Error {
  return Object.assign(new Error(`${syscall} ${code}${detail}`), { errno: -constants.errno[code], code, syscall });
}
