import { BlockList, isIPv6, type Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { nameOf } from '../engine/transport.ts';

/** Where a server is to listen. */
export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tls?: TlsOptions | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(address = ''): boolean {
  return address !== '' && LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

export const endsOf = (socket: Socket) => ({
  client: { host: socket.remoteAddress, port: socket.remotePort },
  server: { host: socket.localAddress, port: socket.localPort },
});

/** As the log names a socket. One that has been destroyed may have lost its ends. */
export const peerOf = (socket: Socket): string | undefined =>
  socket.remoteAddress ? nameOf(endsOf(socket)) : undefined;

/** A host and a port to put in a URL. A server on every interface is reached through loopback. */
export function authority(host: string, port: number): string {
  const reachable = host === '0.0.0.0' ? '127.0.0.1' : host === '::' ? '::1' : host;
  return `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
