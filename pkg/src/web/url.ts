import * as check from '../check.ts';
import type { Protocol } from '../engine/transport.ts';
import { kindOf } from '../errors.ts';
import { SERVICES } from '../net/services.ts';

/** A URL, which stands for all that are under its path, or a pattern for the whole of one. */
export type UrlPattern = string | URL | RegExp;

/** As the `WebSocket` constructor reads a URL. Undefined if that would refuse it. */
export function readUrl(given: unknown): URL | undefined {
  const [text, base] = [String(given), globalThis.document?.baseURI ?? globalThis.location?.href];
  if (!URL.canParse(text, base)) return undefined;
  const url = new URL(text, base);
  url.protocol = url.protocol.replace(/^http/, 'ws');
  return /^wss?:$/.test(url.protocol) && !text.includes('#') ? url : undefined;
}

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'wss:' ? 443 : 80);

/** The protocol whose usual port this is. */
export function protocolAt(url: URL): Protocol | undefined {
  for (const { isWeb, protocol, ports } of Object.values(SERVICES)) {
    if (isWeb && ports.some((port) => port === portOf(url))) return protocol;
  }
  return undefined;
}

/** Gives a function that says whether a URL fits. */
export function matcherOf(pattern: unknown, what: string): (url: URL) => boolean {
  if (kindOf(pattern) === 'RegExp') return ({ href }) => href.search(pattern as RegExp) >= 0;
  const wanted = typeof pattern === 'string' || kindOf(pattern) === 'URL' ? readUrl(pattern) : undefined;
  if (!wanted) throw check.wrongType(what, "a WebSocket's URL or a RegExp", pattern);
  const folder = wanted.pathname.replace(/\/?$/, '/');
  return ({ origin, pathname }) => origin === wanted.origin && `${pathname}/`.startsWith(folder);
}
