// Which ports are open, from the flags and the keys of each service.
import { checkWebPath } from '../../net/address.ts';
import { LOOPBACK, SERVICE_NAMES, type Service, usualPorts } from '../../net/services.ts';
import { type Flags, pageOrigin } from '../flags.ts';
import { checkedBy, either, flag, ip, none, type Place, place, port } from '../values.ts';
import type { Conf } from './conf.ts';

export interface Listener extends Place {
  service: Service;
  host: string;
  /** If it speaks TLS, the prefix of the keys for that. */
  tlsPrefix?: string;
  /** The address that the file has for it, if `--host` takes its place. */
  overruled?: string;
}

/** What the keys say of one service. `plain` is empty if they turn it off, and is left out if they say nothing. */
interface Configured {
  plain?: Place[];
  secure: Place[];
  /** For a plain port that they do not name. */
  host?: string;
  tlsPrefix: string;
}

/** Keys such as `listeners.tcp.1 = 127.0.0.1:5672`. */
function fromLists(conf: Conf, prefix: string): Configured {
  const places = (key: string): Place[] | undefined => {
    const listed = conf.under(key).map((setting) => ({ ...conf.read(setting, place), origin: setting.origin }));
    if (conf.get(key, none)) return [];
    return listed.length > 0 ? listed : undefined;
  };
  return { plain: places(`${prefix}.tcp`), secure: places(`${prefix}.ssl`) ?? [], tlsPrefix: 'ssl_options' };
}

/** Keys such as `management.tcp.port` and `management.tcp.ip`, or `web_mqtt.tcp.listener` for both. */
function fromPair(conf: Conf, prefix: string): Place[] | undefined {
  const [host, number] = [conf.get(`${prefix}.ip`, ip), conf.get(`${prefix}.port`, port)];
  const whole = conf.get(`${prefix}.listener`, either(place, none));
  if (whole === 'none') return [];
  const { origin } = conf.find(`${prefix}.listener`) ?? conf.find(`${prefix}.port`) ?? {};
  if (whole) return [{ host: whole.host ?? host, port: whole.port, origin }];
  return number === undefined ? undefined : [{ host, port: number, origin }];
}

function fromPairs(conf: Conf, prefix: string): Configured {
  const [plain, secure = []] = [fromPair(conf, `${prefix}.tcp`), fromPair(conf, `${prefix}.ssl`)];
  return { plain, secure, host: conf.get(`${prefix}.tcp.ip`, ip), tlsPrefix: `${prefix}.ssl` };
}

/** The management plugin still reads its first keys, `management.listener.*`, which are for one port. */
function fromManagement(conf: Conf): Configured {
  const configured = fromPairs(conf, 'management');
  const [older, host] = [fromPair(conf, 'management.listener'), conf.get('management.listener.ip', ip)];
  if (conf.get('management.listener.ssl', flag)) {
    return { ...configured, secure: older ?? [{ host, port: 15671 }], tlsPrefix: 'management.listener.ssl_opts' };
  }
  return { ...configured, plain: configured.plain ?? older, host: configured.host ?? host };
}

function fromWebStomp(conf: Conf): Configured {
  const [configured, older] = [fromPairs(conf, 'web_stomp'), conf.get('web_stomp.port', port)];
  return {
    ...configured,
    plain: configured.plain ?? (older === undefined ? undefined : [{ host: configured.host, port: older }]),
  };
}

const READERS: Record<Service, (conf: Conf) => Configured> = {
  amqp: (conf) => fromLists(conf, 'listeners'),
  stomp: (conf) => fromLists(conf, 'stomp.listeners'),
  mqtt: (conf) => fromLists(conf, 'mqtt.listeners'),
  webAmqp: () => ({ secure: [], tlsPrefix: 'ssl_options' }),
  webStomp: fromWebStomp,
  webMqtt: (conf) => fromPairs(conf, 'web_mqtt'),
  http: fromManagement,
};

/** A flag's port takes the place of the file's ports, at the file's addresses. */
function withPort(places: Place[] | undefined, number: number, host?: string): Place[] {
  return places?.length ? places.map((each) => ({ ...each, port: number })) : [{ host, port: number }];
}

export function readListeners(conf: Conf, flags: Flags): Listener[] {
  const hasTlsPort = flags.tlsPorts.amqp !== undefined || READERS.amqp(conf).secure.length > 0;
  // A certificate with no port of its own is for every port.
  const isAllSecure = flags.tls !== undefined && !hasTlsPort;
  const listeners = SERVICE_NAMES.flatMap((service) =>
    listenersOf(service, READERS[service](conf), flags, isAllSecure),
  );
  // Addresses that `--host` has made the same are one listener.
  const keyOf = ({ service, host, port, tlsPrefix }: Listener): string => `${service} ${host} ${port} ${tlsPrefix}`;
  return [...new Map(listeners.map((listener) => [keyOf(listener), listener])).values()];
}

function listenersOf(service: Service, configured: Configured, flags: Flags, isAllSecure: boolean): Listener[] {
  if (service === 'http' && !flags.services.has('http')) return [];
  const [plainPort, tlsPort] = [flags.ports[service], flags.tlsPorts[service]];
  const secure = tlsPort === undefined ? configured.secure : withPort(configured.secure, tlsPort);
  let plain = plainPort === undefined ? configured.plain : withPort(configured.plain, plainPort, configured.host);
  // As in RabbitMQ, the management API has its usual port only if it has no other.
  const hasEnough = secure.length > 0 && (service === 'http' || isAllSecure);
  if (!plain && flags.services.has(service) && !hasEnough) {
    plain = [{ host: configured.host, port: usualPorts(service)[isAllSecure ? 1 : 0] as number }];
  }
  const listener = ({ host, port, origin }: Place, isSecure: boolean): Listener => ({
    service,
    host: flags.host ?? host ?? LOOPBACK,
    port,
    origin,
    tlsPrefix: isSecure ? configured.tlsPrefix : undefined,
    overruled: flags.host && flags.host !== host ? host : undefined,
  });
  return [...(plain ?? []).map((each) => listener(each, isAllSecure)), ...secure.map((each) => listener(each, true))];
}

/** The path and the origins of a WebSocket service. */
export function readWebOptions(conf: Conf, service: Service, { allowOrigins }: Flags) {
  if (service !== 'webStomp' && service !== 'webMqtt') return { allowOrigins };
  const prefix = service === 'webStomp' ? 'web_stomp' : 'web_mqtt';
  const listed = conf.list(`${prefix}.allow_origins`, pageOrigin);
  return {
    webPath: conf.get(`${prefix}.ws_path`, checkedBy(checkWebPath, 'a path as a URL has it, such as /ws')),
    allowOrigins: allowOrigins ?? listed,
  };
}
