import { once } from 'node:events';
import { type AddressInfo, BlockList, isIPv6, type Server, type Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { afterRealTime } from '#platform';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(address = ''): boolean {
  return address !== '' && LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** A host and a port to put in a URL. A server on every interface is reached through loopback. */
export function authority(host: string, port: number): string {
  const reachable = host === '0.0.0.0' ? '127.0.0.1' : host === '::' ? '::1' : host;
  return `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

/** Resolves with the port, which the system picks if asked for zero. */
export async function bind(server: Server, host: string, port: number): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EADDRINUSE' ? `port ${port} is already in use` : message;
    throw Object.assign(new Error(`cannot listen on ${host}:${port}: ${why}`, { cause }), { code });
  }
  return (server.address() as AddressInfo).port;
}

/** Where a server is to listen. */
export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tls: TlsOptions | undefined;
}

/** A server that is listening. */
export interface Serving {
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
}

/** How long a client has to take the last bytes and hang up, in milliseconds. */
export const LINGER = 1000;

/** Returns a function that stops `server` accepting, and resolves once its clients have left or been cut off. */
export function closerFor(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  return () =>
    new Promise((resolve) => {
      const cancel = afterRealTime(LINGER, () => {
        for (const socket of sockets) socket.destroy();
      });
      server.close(() => resolve(cancel()));
    });
}
