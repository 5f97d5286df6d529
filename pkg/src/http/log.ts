import type { IncomingMessage } from 'node:http';
import type { Log } from '../engine/log.ts';
import { peerOf } from '../net/address.ts';
import type { HttpError } from './errors.ts';

const MAX_SHOWN = 256;

/**
 * Logs a request that was denied, or that failed. Other refusals may quote a request's body, and tell their client all
 * there is to know. A failed login is the core's to log, since only it knows why.
 */
export function logHttpRefusal(log: Log, { method, url = '', socket }: IncomingMessage, refusal: HttpError): void {
  const { status, message: reason, headers } = refusal;
  const isDenial = (status === 401 && !('www-authenticate' in headers)) || status === 403;
  // A request whose client has left is cut short, and has not failed.
  const hasFailed = status === 500 && !socket.destroyed;
  if (!isDenial && !hasFailed) return;
  const [peer, path] = [peerOf(socket), url.replace(/\?.*/s, '').slice(0, MAX_SHOWN)];
  const message = `HTTP ${method} ${path} (${peer}) refused with ${status}: ${reason}`;
  log.write(isDenial ? 'warning' : 'error', 'http-refused', message, { peer, code: status, reason });
}
