import type { IncomingMessage, Server } from 'node:http';
import { Duplex } from 'node:stream';
import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/door.ts';
import type { Engine } from '../engine/engine.ts';
import type { FarEnd, PipeClient } from '../engine/pipe.ts';
import type { Endpoint } from '../engine/transport.ts';
import type { Wiring } from './memory-connection.ts';

const LOOPBACK = '127.0.0.1';
const AS_GUEST = `Basic ${btoa('guest:guest')}`;

/** Joins intercepted connections to a management API that listens on no port. */
export function httpWiring(broker: Broker, endpoints: Endpoint[]): Wiring {
  let server: Promise<Server> | undefined;
  return (client) => {
    server ??= startServer(broker, endpoints);
    return new HttpEnd(engineOf(broker), server, client);
  };
}

async function startServer(broker: Broker, endpoints: Endpoint[]): Promise<Server> {
  const engine = engineOf(broker);
  // Loaded only now, so that AMQP clients need not wait for it.
  const { createHttpServer } = await import('../http/server.ts');
  const { server } = await createHttpServer(broker, { host: LOOPBACK, port: 0, tls: undefined }, endpoints);
  return server.prependListener('request', ({ headers }: IncomingMessage) => {
    // As over AMQP, any host name reaches the broker, and any login works until it has been given users.
    headers.host = LOOPBACK;
    if (engine.isOpen && engine.call((core) => core.acceptsAnyLogin())) headers.authorization = AS_GUEST;
  });
}

/** The server's side of one connection. */
class HttpEnd implements FarEnd {
  readonly #engine: Engine;
  readonly #server: Promise<Server>;
  readonly #socket: Duplex;
  readonly #close = (): unknown => this.#socket.destroy();
  #onDrained: (() => void) | undefined;
  #onRead: (() => void) | undefined;

  constructor(engine: Engine, server: Promise<Server>, client: PipeClient) {
    this.#engine = engine;
    this.#server = server;
    this.#socket = new Duplex({
      read: () => {
        const done = this.#onRead;
        this.#onRead = undefined;
        done?.();
      },
      write: (bytes, _encoding, done) => {
        engine.activity.note();
        if (client.push(bytes)) done();
        else this.#onDrained = done;
      },
      final: (done) => {
        client.end();
        done();
      },
      destroy: (error, done) => {
        engine.onClose.delete(this.#close);
        client.end();
        done(error);
      },
    });
  }

  connect(): boolean {
    const engine = this.#engine;
    if (!engine.isOpen) return false;
    const loading = { what: 'the management API, which is loading' };
    engine.expected.add(loading);
    engine.onClose.add(this.#close);
    this.#server
      .then((server) => server.emit('connection', Object.assign(this.#socket, { remoteAddress: LOOPBACK })), this.#fail)
      .finally(() => {
        engine.expected.delete(loading);
        engine.activity.note();
      });
    return true;
  }

  readonly #fail = (error: unknown): void => {
    if (this.#engine.isOpen) this.#engine.errors.report(error);
    this.#socket.destroy();
  };

  send(bytes: Uint8Array, done: () => void): void {
    this.#engine.activity.note();
    if (this.#socket.destroyed || this.#socket.push(bytes)) done();
    else this.#onRead = done;
  }

  drained(): void {
    const done = this.#onDrained;
    this.#onDrained = undefined;
    done?.();
  }

  finish(done: () => void): void {
    this.#socket.push(null);
    done();
  }

  destroy(): void {
    this.#socket.destroy();
  }
}
