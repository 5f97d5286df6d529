import type { Server, Socket } from 'node:net';
import { MAX_DELAY } from '../check.ts';
import type { Engine } from '../engine/engine.ts';
import { nameOf, type Peer, type Port, type Transport } from '../engine/transport.ts';
import { type Address, endsOf, isLoopback } from '../net/address.ts';
import { type Serving, startServing } from '../net/serving.ts';
import { findOtherEnd, watchLocalClient } from './local-client.ts';
import { canFollowScopes } from './scopes.ts';

/** With this many connections it is no test, and looking through the process's sockets for each new one is slow. */
const MAX_SEARCHED = 256;

export type ClientOptions = Pick<Peer, 'protocol' | 'isWeb' | 'grace'>;

/** The clients of one listening port, whether they speak over TCP or over WebSocket. */
export class Clients {
  readonly #engine: Engine;
  readonly #server: Server;
  readonly #options: ClientOptions;
  readonly #ports = new Set<Port>();

  constructor(engine: Engine, server: Server, options: ClientOptions) {
    this.#engine = engine;
    this.#server = server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
    this.#options = options;
  }

  async serve(address: Address): Promise<Serving> {
    const { port, close } = await startServing(this.#server, address, this.#engine.log);
    return {
      port,
      close: () => {
        this.#engine.sockets.shutDown(this.#ports);
        return close();
      },
    };
  }

  /** Joins a socket to the broker, and leaves its bytes to the caller. If the broker refuses, the socket is destroyed. */
  accept(socket: Socket, transport: Transport, isLocal = isLoopback(socket.remoteAddress)): Port | undefined {
    const engine = this.#engine;
    const ends = endsOf(socket);
    const name = nameOf(ends);
    const client = isLocal && this.#ports.size < MAX_SEARCHED ? findOtherEnd(socket) : undefined;
    const watched = { ...transport, ...(client && watchLocalClient(engine, name, client, socket)) };
    // A client in another process cannot be seen into, so `idle` waits until it has settled what it holds.
    const isElsewhere = canFollowScopes && !client;
    const grace = this.#options.grace ?? (isElsewhere ? MAX_DELAY : undefined);
    const peer = { ...this.#options, name, ...ends, isLocal, isIntercepted: false, grace };
    const port = this.#server.listening ? engine.sockets.attach(watched, peer) : undefined;
    if (!port) {
      socket.destroy();
      return undefined;
    }
    this.#ports.add(port);
    // An error is followed by a close, and the broker has the same to do either way.
    socket.on('drain', port.drained).on('close', port.closed).on('error', port.closed);
    socket.on('close', () => this.#ports.delete(port));
    return port;
  }
}
