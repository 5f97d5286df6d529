import { type Core, SocketStatus } from './core.ts';
import type { Engine } from './engine.ts';

/** The broker's end of a client's byte stream. */
export interface Socket {
  /** Returns false if it can take no more until `Port.drained`. */
  send(bytes: Uint8Array): boolean;
  /** Whether the broker wants more of the client's bytes. */
  setReading(on: boolean): void;
  /** Closes it, once what was sent has gone. */
  hangUp(): void;
  /** Asks a client in this process for any bytes that it is sitting on. */
  prompt?(): void;
}

export interface Transport {
  /** `client -> server` */
  readonly name: string;
  readonly isLocal: boolean;
  readonly isIntercepted: boolean;
}

/** How a socket tells the broker what has happened to it. All of it is harmless once either has closed. */
export interface Port {
  receive(bytes: Uint8Array): void;
  drained(): void;
  /** Sends what there is for this socket now, rather than soon. */
  poll(): void;
  /** The heartbeat that the client chose, in milliseconds. Zero for none, and until the connection is open. */
  heartbeat(): number;
  /** Sends a heartbeat now. */
  beat(): void;
  /** Tells the client that the broker is going away. */
  shutDown(): void;
  closed(): void;
}

/** The most sockets that are served before other work has its turn. */
const ROUND = 16;
/** The size of a heartbeat. Every other frame is longer. */
const EMPTY_FRAME = 8;

/** Moves bytes between sockets and the core, which speaks the protocol. */
export class Sockets {
  /** How long an intercepted client may be silent and still be at work. Undefined if none was ever let in. */
  clientGrace: number | undefined;
  readonly #engine: Engine;
  readonly #sockets = new Map<number, Socket>();
  readonly #intercepted = new Set<number>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  attach(socket: Socket, { name, isLocal, isIntercepted }: Transport): Port {
    const engine = this.#engine;
    const id = engine.call((core) => core.acceptSocket(name, isLocal, isIntercepted));
    this.#sockets.set(id, socket);
    if (isIntercepted) this.#intercepted.add(id);
    const call = (command: (core: Core) => void): void => {
      if (this.#sockets.has(id)) engine.call(command);
    };
    return {
      receive: (bytes) => {
        if (bytes.length > EMPTY_FRAME) this.#noteTraffic(id);
        call((core) => core.receive(id, bytes));
      },
      drained: () => call((core) => core.setWritable(id, true)),
      poll: () => this.#poll(id),
      heartbeat: () => (this.#sockets.has(id) ? engine.parts().core.heartbeatOf(id) : 0),
      beat: () => {
        call((core) => core.sendHeartbeat(id));
        this.#poll(id);
      },
      shutDown: () => call((core) => core.shutDownSocket(id)),
      closed: () => this.#remove(id),
    };
  }

  /** Heartbeats and time-outs run on real time, of which `elapsed` milliseconds have passed. */
  tick(elapsed: number): void {
    if (this.#engine.isOpen) this.#engine.call((core) => core.tickSockets(elapsed));
  }

  prompt(): void {
    for (const id of this.#intercepted) this.#sockets.get(id)?.prompt?.();
  }

  /** Returns whether there may be more to do. */
  poll(): boolean {
    for (let count = 0; count < ROUND; count++) {
      const id = this.#sockets.size > 0 ? this.#engine.parts().core.nextSocket() : 0;
      if (id === 0) return false;
      this.#poll(id);
    }
    return true;
  }

  #poll(id: number): void {
    const socket = this.#sockets.get(id);
    if (!socket) return;
    const { core } = this.#engine.parts();
    const bytes = core.pollSocket(id);
    const status = core.extra();
    if (bytes) {
      if (bytes.length > EMPTY_FRAME) this.#noteTraffic(id);
      this.#engine.dispatcher.charge(bytes.length >> 7);
      if (!socket.send(bytes)) core.setWritable(id, false);
    }
    if (status === SocketStatus.HangUp) {
      this.#remove(id);
      socket.hangUp();
    } else {
      socket.setReading(status === SocketStatus.Read);
    }
  }

  #noteTraffic(id: number): void {
    if (!this.#intercepted.has(id)) return;
    this.#engine.dispatcher.activity++;
    this.#engine.dispatcher.stir();
  }

  #remove(id: number): void {
    this.#noteTraffic(id);
    this.#intercepted.delete(id);
    if (this.#sockets.delete(id)) this.#engine.call((core) => core.removeSocket(id));
  }

  /** Tells every client that the broker is going away, without waiting for an answer. */
  close(): void {
    const { core } = this.#engine.parts();
    const sockets = [...this.#sockets];
    // First, because a client in this process may answer at once.
    this.#sockets.clear();
    this.#intercepted.clear();
    for (const [id, socket] of sockets) {
      core.shutDownSocket(id);
      core.setWritable(id, true);
      const bytes = core.pollSocket(id);
      if (bytes) socket.send(bytes);
      socket.hangUp();
    }
  }
}
