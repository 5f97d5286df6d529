import * as check from '../check.ts';
import type { Dial, Endpoint, Login } from './endpoint.ts';

/** The parameters of a URL that `readLogin` reads. */
export const LOGIN_OPTIONS = ['vhost', 'locale', 'channelMax', 'frameMax', 'heartbeat'];

export function remoteEndpoint(url: URL, dialler: (url: URL) => Dial): Endpoint {
  return { name: url.host, login: readLogin(url), dial: dialler(url) };
}

/** Reads the login, the vhost and the options of an AMQP URL, with amqplib's names and defaults. */
function readLogin({ protocol, username, password, pathname, searchParams }: URL): Login {
  // A WebSocket has its own use for the path.
  const vhost = protocol.startsWith('ws') ? searchParams.get('vhost') : decode(pathname.slice(1));
  const isGuest = username === '' && password === '';
  const number = (name: string, checkRange: check.Check<number>): number | undefined => {
    const text = searchParams.get(name);
    return text ? checkRange(Number(text), `the url's ${name}`) : undefined;
  };
  return {
    user: isGuest ? 'guest' : decode(username),
    password: isGuest ? 'guest' : decode(password),
    vhost: check.name(vhost || '/', "the url's vhost"),
    locale: searchParams.get('locale') || 'en_US',
    channelMax: number('channelMax', check.short),
    frameMax: number('frameMax', check.long),
    heartbeat: number('heartbeat', check.short),
  };
}

/** A `%` that starts no escape stands for itself, as it often does in a password. */
function decode(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      // They are not UTF-8, and amqplib reads them as Latin-1.
      return unescape(escapes);
    }
  });
}
