// Where a request comes from: keeps other sites in the user's browser, and other machines, from passing as this one.
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { type Address, isLoopback } from '../net/address.ts';
import { HttpError } from './errors.ts';

export interface HttpAddress extends Address {
  /** More names that this machine goes by. */
  readonly allowHosts?: readonly string[];
}

const forbidden = (reason: string): HttpError => new HttpError(403, 'forbidden', reason);

const PROXY_HEADER = /^(forwarded|via|x-forwarded-.+|x-real-ip)$/;

/** A proxy on this machine connects from loopback, wherever its client is. */
export function isFromThisMachine({ headers, socket }: IncomingMessage): boolean {
  return isLoopback(socket.remoteAddress) && !Object.keys(headers).some((name) => PROXY_HEADER.test(name));
}

/**
 * A site can point its own name at 127.0.0.1, and would then count as the same origin and could log in as `guest`.
 * From another machine any name will do, since `guest` is refused there. A proxy's headers do not excuse a request
 * here, because that site could send them too.
 */
export function checkHost({ headers, socket }: IncomingMessage, { host, allowHosts = [] }: HttpAddress): void {
  if (!isLoopback(socket.remoteAddress)) return;
  const name = (headers.host ?? '')
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[(.*)\]$/, '$1');
  const isOurs = [host, hostname(), 'localhost', ...allowHosts].some((each) => each.toLowerCase() === name);
  if (!isOurs && !isIP(name) && !name.endsWith('.localhost')) throw forbidden('the Host header must name this machine');
}

/** Browsers say where a request comes from. Other clients send neither header. */
export function checkOrigin({ headers }: IncomingMessage, { tls }: Address): void {
  const { origin, host, 'sec-fetch-site': site } = headers;
  const isOtherOrigin = origin !== undefined && origin !== `${tls ? 'https' : 'http'}://${host}`;
  if (isOtherOrigin || site === 'cross-site' || site === 'same-site') {
    throw forbidden('requests from other sites are refused');
  }
}
