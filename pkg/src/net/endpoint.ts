import type { Endpoint } from '../engine/transport.ts';
import { type Address, authority } from './address.ts';
import { SERVICES, type Service, WEB_PATH } from './services.ts';

/** For the check of certificates. They hold a key, so they are not a field of the endpoint, which users may log. */
export const tlsOptionsOf = new WeakMap<Endpoint, Address['tls']>();

/** How a service at an address is shown to users. */
export function endpointOf(service: Service, address: Address, webPath = WEB_PATH): Endpoint {
  const endpoint = describe(service, address, webPath);
  tlsOptionsOf.set(endpoint, address.tls);
  return endpoint;
}

function describe(service: Service, { host, port, tls }: Address, webPath: string): Endpoint {
  const { protocol, isWeb } = SERVICES[service];
  const s = tls ? 's' : '';
  const place = authority(host, port);
  const address = { host, port, tls: tls !== undefined };
  if (isWeb) return { protocol: `http${s}/web-${protocol}`, ...address, url: `ws${s}://${place}${webPath}` };
  const secure = protocol === 'http' ? 'https' : `${protocol}/ssl`;
  return { protocol: tls ? secure : protocol, ...address, url: `${protocol}${s}://${place}` };
}
