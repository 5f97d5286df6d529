// Where a request comes from. Any page can open a WebSocket to any address, so the server must say which it serves.
import type { IncomingMessage } from 'node:http';
import * as check from '../check.ts';
import { isLoopback, withoutBrackets } from './address.ts';

const ANY = '*';
/** What a browser sends for a page that has no origin, such as a file or a sandboxed frame. */
const OPAQUE = 'null';

/** Gives an origin as a browser would send it. */
export const checkOrigin: check.Check<string> = (value, what) => {
  const given = check.text(value, what);
  if (given === ANY || given === OPAQUE) return given;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  const origin = url?.host && !url.host.includes(ANY) && `${url.protocol}//${url.host}`;
  if (origin && [origin, `${origin}/`].includes(url.href)) return origin;
  throw check.wrongType(what, `an origin, such as 'https://app.example.com', or '${ANY}'`, given);
};

/** A client that is not a browser sends no origin. */
export function isAllowedOrigin(origin: string | undefined, listed: readonly string[]): boolean {
  if (origin === undefined || listed.includes(ANY) || listed.includes(origin)) return true;
  const name = URL.canParse(origin) ? new URL(origin).hostname : '';
  return name === 'localhost' || name.endsWith('.localhost') || isLoopback(withoutBrackets(name));
}

const PROXY_HEADER = /^(forwarded|via|x-forwarded-.+|x-real-ip)$/;

/** A proxy on this machine connects from loopback, wherever its client is. */
export function isFromThisMachine({ headers, socket }: IncomingMessage): boolean {
  return isLoopback(socket.remoteAddress) && !Object.keys(headers).some((name) => PROXY_HEADER.test(name));
}
