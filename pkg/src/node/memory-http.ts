import type { IncomingMessage, Server } from 'node:http';
import type { Broker } from '../broker.ts';
import type { Engine } from '../engine/engine.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { FarEnd, PipeClient, PipeOptions } from '../engine/pipe.ts';
import type { Endpoint, Ends } from '../engine/transport.ts';
import { LOOPBACK } from '../net/services.ts';
import { runExpected } from '../waiting/expected.ts';
import type { Wiring } from './memory-connection.ts';
import { MemorySocket } from './memory-socket.ts';

const AS_GUEST = `Basic ${btoa('guest:guest')}`;

/** Joins intercepted connections to a management API that listens on no port. */
export function httpWiring(broker: Broker, endpoints: Endpoint[]): Wiring {
  return wiringTo(engineOf(broker), () => startServer(broker, endpoints));
}

/** Joins intercepted connections to a WebSocket server that listens on no port. */
export function webSocketWiring(engine: Engine, options: PipeOptions): Wiring {
  return wiringTo(engine, async () => (await import('./websocket/memory.ts')).createMemoryServer(engine, options));
}

/** The server is loaded for the first connection, so that clients over TCP need not wait for it. */
function wiringTo(engine: Engine, start: () => Promise<Server>): Wiring {
  let server: Promise<Server> | undefined;
  return (client) =>
    new HttpEnd(engine, client, () => {
      server ??= start();
      return server;
    });
}

async function startServer(broker: Broker, endpoints: Endpoint[]): Promise<Server> {
  const engine = engineOf(broker);
  const { createHttpServer } = await import('../http/server.ts');
  const { server } = await createHttpServer(broker, { host: LOOPBACK, port: 0, tls: undefined }, endpoints);
  return server.prependListener('request', ({ headers }: IncomingMessage) => {
    // As over AMQP, any host name reaches the broker, and any login works until it has been given users.
    headers.host = LOOPBACK;
    if (engine.isOpen && engine.call((core) => core.acceptsAnyLogin())) headers.authorization = AS_GUEST;
  });
}

/** Gives one connection to a server, once that has loaded. */
class HttpEnd implements FarEnd {
  readonly #engine: Engine;
  readonly #server: () => Promise<Server>;
  readonly #client: PipeClient;
  #socket: MemorySocket | undefined;

  constructor(engine: Engine, client: PipeClient, server: () => Promise<Server>) {
    this.#engine = engine;
    this.#server = server;
    this.#client = client;
  }

  connect(ends: Ends): boolean {
    const engine = this.#engine;
    if (!engine.isOpen) return false;
    const socket = new MemorySocket(engine, this.#client, ends);
    this.#socket = socket;
    runExpected(engine, 'an HTTP server, which is loading', async () => {
      try {
        (await this.#server()).emit('connection', socket);
      } catch (error) {
        socket.destroy();
        throw error;
      }
    });
    return true;
  }

  send(bytes: Uint8Array, done: () => void): void {
    this.#socket?.receive(bytes, done);
  }

  drained(): void {
    this.#socket?.drained();
  }

  finish(done: () => void): void {
    this.#socket?.push(null);
    done();
  }

  destroy(): void {
    this.#socket?.destroy();
  }
}
