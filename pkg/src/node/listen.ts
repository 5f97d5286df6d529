import type { TlsOptions } from 'node:tls';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { Endpoint } from '../engine/transport.ts';
import { type Address, checkHostName, checkWebPath } from '../net/address.ts';
import { endpointOf } from '../net/endpoint.ts';
import { checkOrigin } from '../net/origins.ts';
import { LOOPBACK, SERVICE_NAMES, SERVICES, type Service, WEB_PATH } from '../net/services.ts';
import type { Serving } from '../net/serving.ts';
import { serveTcp } from './tcp.ts';

/** Only AMQP is served unless another's port is given. For any port, zero picks a free one. */
export interface ListenOptions {
  /** AMQP 0-9-1. The default is 5672, or 5671 with `tls`. With `false`, it is not served. */
  port?: number | false;
  /** STOMP, which RabbitMQ serves on 61613. */
  stompPort?: number;
  /** MQTT, which RabbitMQ serves on 1883. */
  mqttPort?: number;
  /** AMQP 0-9-1 over WebSocket, usually on 15670. */
  webAmqpPort?: number;
  /** STOMP over WebSocket, which RabbitMQ serves on 15674. */
  webStompPort?: number;
  /** MQTT over WebSocket, which RabbitMQ serves on 15675. */
  webMqttPort?: number;
  /** RabbitMQ's management API, `/metrics` and the web page, usually on 15672. */
  httpPort?: number;
  /** The default is `127.0.0.1`, which only this machine can reach. */
  host?: string;
  /**
   * Serves all of these ports over TLS, with these options for `tls.createServer`, such as `key` and `cert`.
   * For plain ports beside them, call `listen` again.
   */
  tls?: TlsOptions;
  /** The path of STOMP's and MQTT's WebSockets. The default is `/ws`. AMQP's takes any. */
  webPath?: string;
  /**
   * The origins whose pages may open a WebSocket, such as `https://app.example.com`, or `*` for all.
   * Pages from this machine, and clients that are not browsers, always may.
   */
  allowOrigins?: readonly string[];
  /** More names by which a client on this machine, such as a proxy, may ask for `httpPort`. */
  allowHosts?: readonly string[];
  /**
   * Also runs the shovels in the broker's definitions that name another host. They take messages from there, so this is
   * off by default. One that an administrator makes over HTTP runs without it.
   */
  remoteShovels?: boolean;
  /**
   * How long `idle` and `advance` wait for a silent client to settle a message that it holds, in real milliseconds.
   * By default a client in this process is treated as `intercept` treats one, and any other is waited for until it has.
   */
  grace?: number;
}

type Optional = Exclude<Service, 'amqp'>;

/** For each port that was given, such as `webStompPort`: its number, and its URL, such as `ws://127.0.0.1:15674/ws`. */
type OptionalAddresses = { readonly [S in Optional as `${S}Url`]: string | undefined } & {
  readonly [S in Optional as `${S}Port`]: number | undefined;
};

export interface Listener extends OptionalAddresses, AsyncDisposable {
  /** For an AMQP client to connect to, such as `amqp://127.0.0.1:5672`. */
  readonly url: string;
  readonly port: number;
  /** All that it serves. */
  readonly endpoints: readonly Endpoint[];
  /** Closes its connections, AMQP's with 320, and frees its ports. The broker goes on. */
  close(): Promise<void>;
}

const CHECKS: check.Checks<ListenOptions> = {
  port: (value, what) => value !== false && check.short(value, what),
  stompPort: check.short,
  mqttPort: check.short,
  webAmqpPort: check.short,
  webStompPort: check.short,
  webMqttPort: check.short,
  httpPort: check.short,
  // Node would take an empty host to mean every interface.
  host: check.nonEmpty(check.text),
  tls: check.record,
  webPath: checkWebPath,
  allowOrigins: check.listOf(checkOrigin),
  allowHosts: check.listOf(checkHostName),
  remoteShovels: check.flag,
  grace: check.delay,
};

const keyOf = <Part extends 'Port' | 'Url'>(service: Service, part: Part) =>
  service === 'amqp' ? (part.toLowerCase() as Lowercase<Part>) : (`${service}${part}` as const);

/**
 * Serves the broker on the network, so that any RabbitMQ client can connect. Closing the broker closes it too.
 * A broker can have several listeners, each with its own host and TLS.
 */
export function listen(broker: Broker, options?: ListenOptions & { port?: number }): Promise<Listener>;
export function listen(broker: Broker, options: ListenOptions): Promise<Omit<Listener, 'url' | 'port'>>;
export async function listen(broker: Broker, given?: ListenOptions): Promise<Omit<Listener, 'url' | 'port'>> {
  const engine = engineOf(broker);
  const options = check.options(given, CHECKS);
  const { tls, host = LOOPBACK } = options;

  options.port ??= SERVICES.amqp.ports[tls ? 1 : 0];

  const servings: Serving[] = [];
  const endpoints: Endpoint[] = [];
  const addresses: Record<string, string | number | undefined> = {};
  let stopShovels: (() => Promise<void>) | undefined;
  let closing: Promise<unknown> | undefined;
  const close = async (): Promise<void> => {
    engine.onClose.delete(close);
    for (const endpoint of endpoints) engine.endpoints.delete(endpoint);
    closing ??= Promise.all([stopShovels?.(), ...servings.map((serving) => serving.close())]);
    await closing;
  };
  const start = async (service: Service, port: number): Promise<Endpoint> => {
    const serving = await serve(broker, service, { host, port, tls }, options);
    const endpoint = endpointOf(service, { host, port: serving.port, tls }, options.webPath);
    servings.push(serving);
    endpoints.push(endpoint);
    engine.endpoints.add(endpoint);
    engine.log.write('info', 'listening', `listening for ${endpoint.protocol} on ${host} port ${endpoint.port}`, {
      ...endpoint,
    });
    return endpoint;
  };
  try {
    for (const service of SERVICE_NAMES) {
      const port = options[keyOf(service, 'Port')];
      const endpoint = typeof port === 'number' ? await start(service, port) : undefined;
      addresses[keyOf(service, 'Port')] = endpoint?.port;
      addresses[keyOf(service, 'Url')] = endpoint?.url;
    }
    if (servings.length === 0) throw new RangeError('with port: false, another port must be given');
    if (options.remoteShovels || options.httpPort !== undefined) {
      const { runRemoteShovels } = await import('./remote-shovels.ts');
      stopShovels = await runRemoteShovels(engine, options.remoteShovels ?? false);
    }
    // Throws if the broker is closed, as it may have been meanwhile.
    engine.tick();
  } catch (error) {
    await close();
    throw error;
  }
  engine.onClose.add(close);
  return { ...(addresses as OptionalAddresses), endpoints, close, [Symbol.asyncDispose]: close };
}

/** HTTP and WebSocket are loaded only when they are asked for, so that other clients need not wait for them. */
async function serve(broker: Broker, service: Service, address: Address, options: ListenOptions): Promise<Serving> {
  const { webPath = WEB_PATH, allowOrigins = [], allowHosts, grace } = options;
  const { protocol, isWeb } = SERVICES[service];
  if (protocol === 'http') {
    const { serveHttp } = await import('../http/server.ts');
    return serveHttp(broker, { ...address, allowHosts });
  }
  if (!isWeb) return serveTcp(engineOf(broker), address, { protocol, grace });
  const { serveWebSocket } = await import('./websocket/server.ts');
  const path = protocol === 'amqp' ? undefined : webPath;
  return serveWebSocket(engineOf(broker), address, { protocol, path, allowOrigins }, grace);
}
