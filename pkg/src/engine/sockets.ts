import { everyRealTime, realTime } from '#platform';
import type { Activity } from './activity.ts';
import type { Boundary } from './boundary.ts';
import { type Core, SocketOrigin, SocketProtocol, SocketStatus } from './core.ts';
import { type Peer, type Port, TO_NEW_BUFFER, type Transport } from './transport.ts';

/** The most sockets that are served before other work has its turn. */
const ROUND = 16;
/** How often the core is told that real time has passed, in milliseconds. */
const TICK = 250;

const PROTOCOLS = { amqp: SocketProtocol.Amqp, stomp: SocketProtocol.Stomp, mqtt: SocketProtocol.Mqtt };

function originOf({ isOwn, isIntercepted, isLocal }: Peer): SocketOrigin {
  if (isOwn) return SocketOrigin.Broker;
  if (isIntercepted) return SocketOrigin.Intercepted;
  return isLocal ? SocketOrigin.Loopback : SocketOrigin.Remote;
}

interface Socket {
  /** The core's handle for it. */
  readonly id: number;
  readonly transport: Transport;
  readonly peer: Peer;
  /** While its link is silent: what would have crossed it, either way. */
  delayed?: (() => void)[];
}

/** Moves bytes between transports and the core, which speaks the protocol. */
export class Sockets {
  /** Whether a client in this process may dial at any moment. */
  isIntercepting = false;
  /** Whether the bytes that are being received have more behind them. */
  isMidBurst = false;
  bytesSent = 0;
  readonly #boundary: Boundary;
  readonly #activity: Activity;
  readonly #sockets = new Map<number, Socket>();
  /** Those that the core has closed stay here, since their clients hear of it only when the silence ends. */
  readonly #silenced = new Set<Socket>();
  #stopTicking: (() => void) | undefined;

  constructor(boundary: Boundary, activity: Activity) {
    this.#boundary = boundary;
    this.#activity = activity;
  }

  get expectsClients(): boolean {
    return this.isIntercepting || this.#sockets.size > 0;
  }

  get isSilenced(): boolean {
    return this.#silenced.size > 0;
  }

  peers(): Peer[] {
    return this.#clients().map(({ peer }) => peer);
  }

  /** All but the broker's own, which no network is between. */
  #clients(names?: readonly string[]): Socket[] {
    return [...this.#sockets.values()].filter(({ peer }) => !peer.isOwn && (names?.includes(peer.name) ?? true));
  }

  /** Returns nothing if the broker is closed, or is refusing connections. */
  attach(transport: Transport, peer: Peer): Port | undefined {
    const boundary = this.#boundary;
    const { name, client, server, protocol, isWeb = false, isOwn } = peer;
    if (!boundary.isOpen || (!isOwn && boundary.wasm.core.refusesConnections())) return undefined;
    const id = boundary.call((core) =>
      core.acceptSocket(name, client, server, originOf(peer), PROTOCOLS[protocol], isWeb),
    );
    const socket: Socket = { id, transport, peer };
    this.#sockets.set(id, socket);
    this.#stopTicking ??= keepTicking(new WeakRef(this));
    const call = (command: (core: Core) => void): void => this.#call(socket, command);
    const flush = (): void => boundary.inBackground(() => this.#poll(id));
    const receive = (bytes: Uint8Array, hasMore = false): void => {
      if (socket.delayed) {
        socket.delayed.push(() => receive(bytes));
        return;
      }
      this.isMidBurst = hasMore;
      call((core) => {
        core.receive(id, bytes);
        this.#noteTraffic(core);
      });
      this.isMidBurst = false;
    };
    return {
      id,
      receive,
      withhold: (size) => {
        let isAllowed = false;
        call((core) => {
          isAllowed = core.withhold(id, size);
        });
        return isAllowed;
      },
      drained: () => call((core) => core.setWritable(id, true)),
      closed: () => {
        this.#silenced.delete(socket);
        boundary.inBackground(() => this.#remove(id));
      },
      flush,
      heartbeat: () => (boundary.isOpen ? boundary.wasm.core.heartbeatOf(id) : 0),
      sendHeartbeat: () => {
        call((core) => core.sendHeartbeat(id));
        flush();
      },
    };
  }

  #call({ id }: Socket, command: (core: Core) => void): void {
    if (this.#sockets.has(id)) this.#boundary.inBackground(() => this.#boundary.call(command));
  }

  #noteTraffic(core: Core): void {
    if (core.takeTraffic()) this.#activity.note();
  }

  /** Heartbeats and time-outs run on real time, of which `elapsed` milliseconds have passed. */
  tick(elapsed: number): void {
    this.#boundary.inBackground(() => this.#boundary.call((core) => core.tickSockets(elapsed)));
  }

  onWaiting(): void {
    for (const { transport } of this.#sockets.values()) transport.onWaiting?.();
  }

  get hasBytesInFlight(): boolean {
    return [...this.#sockets.values()].some(({ transport }) => transport.hasBytesInFlight?.());
  }

  /** How many of this process's TCP sockets are ends of these connections. */
  get tcpEnds(): number {
    const overTcp = this.#clients().filter(({ peer }) => !peer.isIntercepted);
    return overTcp.length + overTcp.filter(({ transport }) => transport.hasBytesInFlight).length;
  }

  prompt(): void {
    for (const { transport } of this.#sockets.values()) transport.prompt?.();
  }

  /** Serves the sockets that the core has something for. Returns whether there may be more. */
  poll(): boolean {
    for (let count = 0; count < ROUND; count++) {
      const id = this.#sockets.size > 0 && this.#boundary.isOpen ? this.#boundary.wasm.core.nextSocket() : 0;
      if (id === 0) return false;
      this.#poll(id);
    }
    return true;
  }

  #poll(id: number): void {
    const socket = this.#sockets.get(id);
    if (!socket) return;
    const { transport, delayed } = socket;
    this.#boundary.flushAcks();
    const { core } = this.#boundary.wasm;
    const bytes = core.pollSocket(id, transport.copier ?? TO_NEW_BUFFER);
    const status = core.socketStatus();
    this.#boundary.finishFaults?.();
    if (!this.#sockets.has(id)) return;
    if (bytes) {
      this.#noteTraffic(core);
      this.bytesSent += bytes.length;
      delayed?.push(() => transport.write(bytes));
      if (delayed || !transport.write(bytes)) core.setWritable(id, false);
    }
    if (status === SocketStatus.HangUp) {
      this.#remove(id);
      if (delayed) delayed.push(() => transport.end());
      else transport.end();
    } else {
      transport.setReading(status === SocketStatus.Read);
    }
  }

  /** Breaks the connections of these names, or all, as a network does: with no word to the client of why. */
  reset(names?: readonly string[]): void {
    for (const socket of this.#clients(names)) {
      this.#silenced.delete(socket);
      this.#remove(socket.id);
      socket.transport.reset();
    }
  }

  /**
   * Lets nothing cross the links that there are now. The core gives up on a TCP client that misses its heartbeats.
   * For an intercepted one, whose time is the broker's, `after` is asked to wait as long.
   */
  silence(after: (ms: number, callback: () => void) => () => void): void {
    for (const socket of this.#clients()) {
      if (socket.delayed) continue;
      socket.delayed = [];
      this.#silenced.add(socket);
      const limit = socket.peer.isIntercepted ? this.#boundary.wasm.core.silenceLimitOf(socket.id) : 0;
      const giveUp = (): void => {
        this.#boundary.inBackground(() => this.#remove(socket.id));
        socket.delayed?.push(() => socket.transport.reset());
      };
      if (limit > 0) socket.delayed.push(after(limit, giveUp));
    }
  }

  /** Lets nothing more cross the connections of these names, which are about to be reset. */
  holdTraffic(names: readonly string[]): void {
    for (const socket of this.#clients(names)) socket.delayed ??= [];
  }

  endSilence(): void {
    for (const socket of this.#silenced) this.#endSilenceOf(socket);
  }

  #endSilenceOf(socket: Socket): void {
    const { delayed } = socket;
    if (!delayed) return;
    socket.delayed = undefined;
    this.#silenced.delete(socket);
    for (const cross of delayed) cross();
    this.#call(socket, (core) => core.setWritable(socket.id, true));
  }

  #remove(id: number): void {
    this.#activity.note();
    if (this.#forget(id)) this.#boundary.call((core) => core.removeSocket(id));
  }

  #forget(id: number): boolean {
    const wasKnown = this.#sockets.delete(id);
    if (this.#sockets.size === 0) {
      this.#stopTicking?.();
      this.#stopTicking = undefined;
    }
    return wasKnown;
  }

  /** Tells these clients that the broker is going away. They all close at once, so none is given what another held. */
  shutDown(ports: Iterable<{ readonly id: number }>): void {
    const sockets = [...ports].flatMap(({ id }) => this.#sockets.get(id) ?? []);
    for (const socket of sockets) this.#endSilenceOf(socket);
    const ids = Float64Array.from(sockets, ({ id }) => id);
    this.#boundary.inBackground(() => this.#boundary.call((core) => core.shutDownSockets(ids)));
  }

  /** Stops the core, and tells every client so without waiting for an answer. */
  close(): void {
    this.endSilence();
    this.#boundary.inBackground(() => this.#boundary.call((core) => core.shutDown()));
    const sockets = [...this.#sockets.values()];
    // First, because a client in this process may answer at once.
    for (const { id } of sockets) this.#forget(id);
    for (const { id, transport } of sockets) {
      this.#boundary.inBackground(() => {
        const { core } = this.#boundary.wasm;
        core.setWritable(id, true);
        const bytes = core.pollSocket(id, transport.copier ?? TO_NEW_BUFFER);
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
