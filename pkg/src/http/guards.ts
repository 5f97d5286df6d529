// Keeps the other sites that are open in a user's browser away from the management API.
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { type Address, isLoopback, withoutBrackets } from '../net/address.ts';
import { HttpError } from './errors.ts';

export interface HttpAddress extends Address {
  /** More names that this machine goes by. */
  readonly allowHosts?: readonly string[];
}

const forbidden = (reason: string): HttpError => new HttpError(403, 'forbidden', reason);

/**
 * A site can point its own name at 127.0.0.1, and would then count as the same origin and could log in as `guest`.
 * From another machine any name will do, since `guest` is refused there. A proxy's headers do not excuse a request
 * here, because that site could send them too.
 */
export function checkHost({ headers, socket }: IncomingMessage, { host, allowHosts = [] }: HttpAddress): void {
  if (!isLoopback(socket.remoteAddress)) return;
  const name = withoutBrackets((headers.host ?? '').toLowerCase().replace(/:\d+$/, ''));
  const isOurs = [host, hostname(), 'localhost', ...allowHosts].some((each) => each.toLowerCase() === name);
  if (!isOurs && !isIP(name) && !name.endsWith('.localhost')) throw forbidden('the Host header must name this machine');
}

/** Browsers say where a request comes from. Other clients send neither header. */
export function checkSameSite({ headers }: IncomingMessage, { tls }: Address): void {
  const { origin, host, 'sec-fetch-site': site } = headers;
  // Only the browser knows the origin that it sees, which behind a proxy may have another scheme or host.
  if (site === 'same-origin') return;
  const isOtherOrigin = origin !== undefined && origin !== `${tls ? 'https' : 'http'}://${host}`;
  if (isOtherOrigin || site === 'cross-site' || site === 'same-site') {
    throw forbidden('requests from other sites are refused');
  }
}
