import { everyRealTime, realTime } from '#platform';
import type { Activity } from './activity.ts';
import type { Boundary } from './boundary.ts';
import { type Core, SocketStatus } from './core.ts';
import type { Peer, Port, Transport } from './transport.ts';

/** The most sockets that are served before other work has its turn. */
const ROUND = 16;
/** The size of a heartbeat. Every other frame is longer. */
const EMPTY_FRAME = 8;
/** How often the core is told that real time has passed, in milliseconds. */
const TICK = 250;

/** Moves bytes between transports and the core, which speaks the protocol. */
export class Sockets {
  /** How long an intercepted client may be silent and still be at work. Undefined if none was ever let in. */
  clientGrace: number | undefined;
  bytesSent = 0;
  readonly #boundary: Boundary;
  readonly #activity: Activity;
  /** By the core's handle for each socket. */
  readonly #transports = new Map<number, Transport>();
  readonly #intercepted = new Set<number>();
  #stopTicking: (() => void) | undefined;

  constructor(boundary: Boundary, activity: Activity) {
    this.#boundary = boundary;
    this.#activity = activity;
  }

  /** Whether a client in this process may connect or write at any moment. */
  get expectsClients(): boolean {
    return this.clientGrace !== undefined;
  }

  /** Returns nothing if the broker is closed, or is refusing connections. */
  attach(transport: Transport, { name, isLocal, isIntercepted, isOwn = false }: Peer): Port | undefined {
    const boundary = this.#boundary;
    if (!boundary.isOpen || (!isOwn && boundary.wasm.core.refusesConnections())) return undefined;
    const id = boundary.call((core) => core.acceptSocket(name, isLocal, isIntercepted, isOwn));
    this.#transports.set(id, transport);
    if (isIntercepted) this.#intercepted.add(id);
    this.#stopTicking ??= keepTicking(new WeakRef(this));
    const call = (command: (core: Core) => void): void => {
      if (this.#transports.has(id)) boundary.inBackground(() => boundary.call(command));
    };
    const flush = (): void => boundary.inBackground(() => this.#poll(id));
    return {
      receive: (bytes) => {
        if (bytes.length > EMPTY_FRAME) this.#noteTraffic(id);
        call((core) => core.receive(id, bytes));
      },
      drained: () => call((core) => core.setWritable(id, true)),
      closed: () => boundary.inBackground(() => this.#remove(id)),
      shutDown: () => call((core) => core.shutDownSocket(id)),
      flush,
      heartbeat: () => (boundary.isOpen ? boundary.wasm.core.heartbeatOf(id) : 0),
      sendHeartbeat: () => {
        call((core) => core.sendHeartbeat(id));
        flush();
      },
    };
  }

  /** Heartbeats and time-outs run on real time, of which `elapsed` milliseconds have passed. */
  tick(elapsed: number): void {
    this.#boundary.inBackground(() => this.#boundary.call((core) => core.tickSockets(elapsed)));
  }

  prompt(): void {
    for (const id of this.#intercepted) this.#transports.get(id)?.prompt?.();
  }

  /** Serves the sockets that the core has something for. Returns whether there may be more. */
  poll(): boolean {
    for (let count = 0; count < ROUND; count++) {
      const id = this.#transports.size > 0 && this.#boundary.isOpen ? this.#boundary.wasm.core.nextSocket() : 0;
      if (id === 0) return false;
      this.#poll(id);
    }
    return true;
  }

  #poll(id: number): void {
    const transport = this.#transports.get(id);
    if (!transport) return;
    this.#boundary.flushAcks();
    const { core } = this.#boundary.wasm;
    const bytes = core.pollSocket(id);
    const status = core.socketStatus();
    if (bytes) {
      if (bytes.length > EMPTY_FRAME) this.#noteTraffic(id);
      this.bytesSent += bytes.length;
      if (!transport.write(bytes)) core.setWritable(id, false);
    }
    if (status === SocketStatus.HangUp) {
      this.#remove(id);
      transport.end();
    } else {
      transport.setReading(status === SocketStatus.Read);
    }
  }

  #noteTraffic(id: number): void {
    if (this.#intercepted.has(id)) this.#activity.note();
  }

  #remove(id: number): void {
    this.#noteTraffic(id);
    if (this.#forget(id)) this.#boundary.call((core) => core.removeSocket(id));
  }

  #forget(id: number): boolean {
    this.#intercepted.delete(id);
    const wasKnown = this.#transports.delete(id);
    if (this.#transports.size === 0) {
      this.#stopTicking?.();
      this.#stopTicking = undefined;
    }
    return wasKnown;
  }

  /** Tells every client that the broker is going away, without waiting for an answer. */
  close(): void {
    const transports = [...this.#transports];
    // First, because a client in this process may answer at once.
    for (const [id] of transports) this.#forget(id);
    for (const [id, transport] of transports) {
      this.#boundary.inBackground(() => {
        const { core } = this.#boundary.wasm;
        core.shutDownSocket(id);
        core.setWritable(id, true);
        const bytes = core.pollSocket(id);
        if (bytes) transport.write(bytes);
      });
      // A core that has trapped can say no goodbye.
      if (this.#boundary.failure) transport.reset();
      else transport.end();
    }
  }
}

/** The timer holds the sockets weakly, so that a broker that nobody can reach is collected. */
function keepTicking(sockets: WeakRef<Sockets>): () => void {
  let last = realTime();
  const stop = everyRealTime(TICK, () => {
    const now = realTime();
    // Time that this process spent busy, or in a debugger, is not held against its clients.
    sockets.deref()?.tick(Math.round(Math.min(now - last, 2 * TICK)));
    last = now;
    if (!sockets.deref()) stop();
  });
  return stop;
}
