import { once } from 'node:events';
import { type AddressInfo, BlockList, createServer, isIPv6, type Server, type Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { afterRealTime } from '#platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/door.ts';
import type { Engine } from '../engine/engine.ts';
import type { Port } from '../engine/sockets.ts';
import { keepTicking } from './ticker.ts';

export interface ListenOptions {
  /** The default is 5672, or 5671 with `tls`. Zero picks a free one. */
  port?: number;
  /** The default is `127.0.0.1`, which only this machine can reach. */
  host?: string;
  /** Serves `amqps://` with these options for `tls.createServer`, such as `key` and `cert`. */
  tls?: TlsOptions;
}

export interface Listener extends AsyncDisposable {
  /** For a client to connect to, such as `amqp://127.0.0.1:5672`. */
  readonly url: string;
  readonly port: number;
  /** Closes its connections with 320 and frees the port. The broker goes on. */
  close(): Promise<void>;
}

/** How long a client has to take the last bytes and hang up, in milliseconds. */
const LINGER = 1000;
const HANDSHAKE_TIMEOUT = 10_000;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(address = ''): boolean {
  return address !== '' && LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** Serves AMQP 0-9-1 over TCP, so that any RabbitMQ client can connect. Closing the broker closes it too. */
export async function listen(broker: Broker, options?: ListenOptions): Promise<Listener> {
  const engine = engineOf(broker);
  const {
    tls,
    host = '127.0.0.1',
    port = tls ? 5671 : 5672,
  } = check.options(options, { port: check.short, host: check.text, tls: check.record });
  // Node would take an empty host to mean every interface.
  if (host === '') throw new RangeError('host must not be empty');
  engine.call(() => {});

  const ports = new Map<Socket, Port>();
  const sockets = new Set<Socket>();
  const accept = (socket: Socket): void => {
    if (!engine.isOpen || !server.listening || engine.parts.core.refusesConnections()) socket.destroy();
    else
      ports.set(
        socket.on('close', () => ports.delete(socket)),
        attach(engine, socket),
      );
  };
  const server: Server = tls
    ? (await import('node:tls')).createServer({ handshakeTimeout: HANDSHAKE_TIMEOUT, noDelay: true, ...tls }, accept)
    : createServer({ noDelay: true }, accept);
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
  await bind(server, host, port);

  const stopTicking = keepTicking(engine);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= new Promise((resolve) => {
      engine.onClose.delete(close);
      stopTicking();
      for (const each of ports.values()) each.shutDown();
      const cancel = afterRealTime(LINGER, () => {
        for (const socket of sockets) socket.destroy();
      });
      server.close(() => resolve(cancel()));
    });
    return closing;
  };
  engine.onClose.add(close);

  const bound = (server.address() as AddressInfo).port;
  return {
    url: `${tls ? 'amqps' : 'amqp'}://${authority(host, bound)}`,
    port: bound,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** A host and a port to put in a URL. A server on every interface is reached through loopback. */
export function authority(host: string, port: number): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

export async function bind(server: Server, host: string, port: number): Promise<void> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EADDRINUSE' ? `port ${port} is already in use` : message;
    throw Object.assign(new Error(`cannot listen on ${host}:${port}: ${why}`, { cause }), { code });
  }
}

function attach(engine: Engine, socket: Socket): Port {
  const name = `${socket.remoteAddress}:${socket.remotePort} -> ${socket.localAddress}:${socket.localPort}`;
  const port = engine.sockets.attach(
    {
      // A write larger than the stream's own limit returns false even when the kernel took all of it.
      send: (bytes) => socket.write(bytes) || socket.writableLength === 0,
      setReading: (on) => (on ? socket.resume() : socket.pause()),
      // Reading on keeps the kernel from resetting the connection before the client has read why it was closed.
      hangUp: () =>
        socket
          .end()
          .resume()
          .once(
            'close',
            afterRealTime(LINGER, () => socket.destroy()),
          ),
    },
    { name, isLocal: isLoopback(socket.remoteAddress), isIntercepted: false },
  );
  // An error is followed by a close, and the broker has the same to do either way.
  socket.on('data', port.receive).on('drain', port.drained).on('close', port.closed).on('error', port.closed);
  return port;
}
