// What the servers share: how they start and stop.
import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import { afterRealTime } from '#platform';
import type { Log } from '../engine/log.ts';
import { type Address, peerOf } from './address.ts';

/** How long a client has to take the last bytes and hang up, in milliseconds. */
export const LINGER = 1000;

/** Node would give a TLS handshake two minutes. */
export const TLS_DEFAULTS = { handshakeTimeout: 10_000 };

/** A server that is listening. */
export interface Serving {
  readonly port: number;
  /** Stops accepting, and resolves once its clients have left or been cut off. */
  close(): Promise<void>;
}

/** OpenSSL's `reason` is the readable part of the message. */
type TlsError = NodeJS.ErrnoException & { reason?: string };

/** For a client that is turned away before the core has seen it. */
export function logRefusal(log: Log, socket: Socket, reason: string): void {
  log.writeEntry({ event: 'connection-refused', peer: peerOf(socket), reason });
}

export async function startServing(server: Server, address: Address, log: Log): Promise<Serving> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.prependListener('tlsClientError', (error: TlsError, socket: Socket) => {
    // A client that hangs up at once is a probe of the port.
    if (error.code !== 'ECONNRESET') logRefusal(log, socket, `TLS failed: ${error.reason ?? error.message}`);
  });
  const port = await bind(server, address);
  // From now on an error is a failure to accept one client, such as for lack of file descriptors.
  server.on('error', ({ message }) =>
    log.write('error', 'accept-failed', `port ${port}: ${message}`, { reason: message }),
  );
  return {
    port,
    close: () =>
      new Promise((resolve) => {
        const cancel = afterRealTime(LINGER, () => {
          for (const socket of sockets) socket.destroy();
        });
        server.close(() => resolve(cancel()));
      }),
  };
}

/** Resolves with the port, which the system picks if asked for zero. */
async function bind(server: Server, { host, port }: Address): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EADDRINUSE' ? `port ${port} is already in use` : message;
    throw Object.assign(new Error(`cannot listen on ${host}:${port}: ${why}`, { cause }), { code });
  }
  return (server.address() as AddressInfo).port;
}
