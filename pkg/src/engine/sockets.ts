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
  /** Tells the client that the broker is going away. */
  shutDown(): void;
  closed(): void;
}

/** The most sockets that are served before other work has its turn. */
const ROUND = 16;

/** Moves bytes between sockets and the core, which speaks the protocol. */
export class Sockets {
  readonly #engine: Engine;
  readonly #sockets = new Map<number, Socket>();
  readonly #intercepted = new Set<number>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get hasIntercepted(): boolean {
    return this.#intercepted.size > 0;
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
        this.#noteTraffic(id);
        call((core) => core.receive(id, bytes));
      },
      drained: () => call((core) => core.setWritable(id, true)),
      poll: () => this.#poll(id),
      shutDown: () => call((core) => core.shutDownSocket(id)),
      closed: () => this.#remove(id),
    };
  }

  /** Heartbeats and time-outs run on real time, of which `elapsed` milliseconds have passed. */
  tick(elapsed: number): void {
    if (this.#engine.isOpen) this.#engine.call((core) => core.tickSockets(elapsed));
  }

  /** Returns whether there may be more to do. */
  poll(): boolean {
    for (let count = 0; count < ROUND; count++) {
      const id = this.#sockets.size > 0 ? this.#engine.parts.core.nextSocket() : 0;
      if (id === 0) return false;
      this.#poll(id);
    }
    return true;
  }

  #poll(id: number): void {
    const socket = this.#sockets.get(id);
    if (!socket) return;
    const { core } = this.#engine.parts;
    const bytes = core.pollSocket(id);
    const status = core.extra();
    if (bytes) {
      this.#noteTraffic(id);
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
    if (this.#intercepted.has(id)) this.#engine.dispatcher.activity++;
  }

  #remove(id: number): void {
    this.#noteTraffic(id);
    this.#intercepted.delete(id);
    if (this.#sockets.delete(id)) this.#engine.call((core) => core.removeSocket(id));
  }

  /** Tells every client that the broker is going away, without waiting for an answer. */
  close(): void {
    const { core } = this.#engine.parts;
    for (const [id, socket] of this.#sockets) {
      core.shutDownSocket(id);
      core.setWritable(id, true);
      const bytes = core.pollSocket(id);
      if (bytes) socket.send(bytes);
      socket.hangUp();
    }
    this.#sockets.clear();
    this.#intercepted.clear();
  }
}
