import type { Endpoint } from '../engine/transport.ts';
import { type Address, authority } from './address.ts';
import { SERVICES, type Service, WEB_PATH } from './services.ts';

/** How a service at an address is shown to users. */
export function endpointOf(service: Service, { host, port, tls }: Address, webPath = WEB_PATH): Endpoint {
  const { protocol, isWeb } = SERVICES[service];
  const s = tls ? 's' : '';
  const place = authority(host, port);
  const address = { host, port, tls: tls !== undefined };
  if (isWeb) return { protocol: `http${s}/web-${protocol}`, ...address, url: `ws${s}://${place}${webPath}` };
  const secure = protocol === 'http' ? 'https' : `${protocol}/ssl`;
  return { protocol: tls ? secure : protocol, ...address, url: `${protocol}${s}://${place}` };
}
