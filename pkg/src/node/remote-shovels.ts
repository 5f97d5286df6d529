// While a broker listens, it runs the shovels of its parameters that name another host, as far as they are allowed.
import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import type { Engine } from '../engine/engine.ts';
import { DefinedShovels } from '../shovel/defined.ts';
import type { Endpoint } from '../shovel/endpoint.ts';
import { remoteEndpoint } from '../shovel/url.ts';
import { loadDialler } from './dialler.ts';

interface Runner {
  readonly shovels: DefinedShovels;
  /** One for each call of `listen` that is open. */
  readonly listeners: Set<{ allowsAll: boolean }>;
}

const runners = new WeakMap<Engine, Runner>();

/** From the options that RabbitMQ's URIs have. Unlike there, a certificate is verified unless they say not to. */
function tlsOf({ searchParams }: URL): ConnectionOptions {
  const files = Object.entries({ ca: 'cacertfile', cert: 'certfile', key: 'keyfile' }).flatMap(([option, name]) => {
    const path = searchParams.get(name);
    return path ? [[option, readFileSync(path)]] : [];
  });
  const [servername, passphrase] = [searchParams.get('server_name_indication'), searchParams.get('password')];
  return {
    ...Object.fromEntries(files),
    ...(servername && servername !== 'disable' && { servername }),
    ...(passphrase && { passphrase }),
    rejectUnauthorized: searchParams.get('verify') !== 'verify_none',
  };
}

/** With `allowsAll`, also those that no administrator made over HTTP. Resolves with what undoes it. */
export async function runRemoteShovels(engine: Engine, allowsAll: boolean): Promise<() => Promise<void>> {
  const dialler = await loadDialler();
  function endpointAt(uri: string): Endpoint {
    // The parser's own error would quote the password.
    if (!URL.canParse(uri)) throw new TypeError('its URI cannot be read');
    return remoteEndpoint(new URL(uri), (url) => dialler(url, tlsOf(url)));
  }
  function newRunner(): Runner {
    const listeners: Runner['listeners'] = new Set();
    const shovels = new DefinedShovels(engine, {
      endpointAt,
      allows: ({ isTrusted }) => [...listeners].some((listener) => isTrusted || listener.allowsAll),
    });
    engine.onParameters = shovels.follow;
    return { shovels, listeners };
  }

  const { shovels, listeners } = runners.get(engine) ?? newRunner();
  runners.set(engine, { shovels, listeners });
  const listener = { allowsAll };
  listeners.add(listener);
  shovels.follow();
  return () => {
    listeners.delete(listener);
    shovels.follow();
    return shovels.stopped();
  };
}
