import { BlockList, isIPv6, type Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import * as check from '../check.ts';
import { nameOf } from '../engine/transport.ts';
import { LOOPBACK, WEB_PATH } from './services.ts';

/** Where a server is to listen. */
export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tls?: TlsOptions | undefined;
}

const LOOPBACK_ADDRESSES = new BlockList();
LOOPBACK_ADDRESSES.addSubnet('127.0.0.0', 8);
LOOPBACK_ADDRESSES.addAddress('::1', 'ipv6');

export function isLoopback(address = ''): boolean {
  return address !== '' && LOOPBACK_ADDRESSES.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

export const endsOf = (socket: Socket) => ({
  client: { host: socket.remoteAddress, port: socket.remotePort },
  server: { host: socket.localAddress, port: socket.localPort },
});

/** As the log names a socket. One that has been destroyed may have lost its ends. */
export const peerOf = (socket: Socket): string | undefined =>
  socket.remoteAddress ? nameOf(endsOf(socket)) : undefined;

/** The host to dial for a server that listens on `host`. One on every interface is reached through loopback. */
export const reachable = (host: string): string => (host === '0.0.0.0' ? LOOPBACK : host === '::' ? '::1' : host);

/** A server's host and port, as a URL has them. */
export function authority(host: string, port: number): string {
  return `${isIPv6(host) ? `[${reachable(host)}]` : reachable(host)}:${port}`;
}

/** A URL has an IPv6 address between brackets, and a socket takes it without. */
export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)]$/, '$1');

/** When every address of a host has failed, as both of `localhost` may, Node's error has no message. This gives it one. */
export function withMessage(error: Error & { errors?: Error[] }): Error {
  error.message ||= error.errors?.map(({ message }) => message).join(', ') ?? '';
  return error;
}

/** Clients encode any other character, and would then not find the path. */
export const checkWebPath = check.matching(
  /^\/[\w!$%&'()*+,./:;=@~-]*$/,
  `a path as a URL has it, such as '${WEB_PATH}'`,
);
export const checkHostName = check.matching(/^[\w.-]+$/, "a host's name with no port, such as 'rabbit.test'");
