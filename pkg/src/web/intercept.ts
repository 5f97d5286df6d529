import { watchHandlers } from '#handler-watch';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import type { Interception } from '../net/intercept-options.ts';
import { localEngineOf } from '../net/pipes.ts';
import type { SharedBroker } from '../tabs/shared.ts';
import { addRoute, type Route } from './dialling.ts';
import { PageSocket, type SocketOptions } from './socket.ts';
import { matcherOf, protocolAt, readUrl, type UrlPattern } from './url.ts';

export interface InterceptOptions {
  /**
   * The sockets to take over, in place of those on the usual ports. A URL stands for all that are under its path,
   * whatever their query. A `RegExp` is tried on the whole URL.
   */
  urls?: readonly UrlPattern[];
  /** How long `idle` and `advance` wait for a silent client that holds a message, in real milliseconds. */
  grace?: number;
}

/**
 * Makes `new WebSocket(url)` reach `broker` on ports 15674 (STOMP), 15675 (MQTT) and 15670 (AMQP), whatever the host.
 * Any credentials and vhost are accepted, unless the broker was given users. Other sockets are left alone.
 *
 * @example
 * intercept(broker);
 * new Client({ brokerURL: 'wss://rabbit.example.com:15674/ws' }).activate();
 */
export function intercept(broker: Broker | SharedBroker, options?: InterceptOptions): Interception {
  const { urls, grace } = check.options(options, {
    urls: check.nonEmpty(check.listOf(check.anything)),
    grace: check.delay,
  });
  const matchers = urls?.map((pattern, index) => matcherOf(pattern, `urls[${index}]`));
  const takes = (url: URL): boolean => matchers?.some((fits) => fits(url)) ?? protocolAt(url) !== undefined;
  const restore = startIntercepting(takes, { broker, grace });
  return { restore, [Symbol.dispose]: restore };
}

export const routeTo = (options: SocketOptions, takes: Route['takes']): Route => ({
  takes,
  answer: (url, protocols) => new PageSocket(url, protocols, options),
});

/** Returns a function that stops it. */
export function startIntercepting(takes: Route['takes'], options: SocketOptions & { broker: object }): () => void {
  const engine = localEngineOf(options.broker);
  engine?.tick();
  const removeRoute = addRoute(routeTo(options, takes));
  if (engine) engine.sockets.isIntercepting = true;
  const stopWatching = watchUntilClosed(options.broker);
  return () => {
    stopWatching();
    removeRoute();
  };
}

/**
 * One socket to `broker`, for a client that takes a factory. Nothing global is changed. Without a usual port or a
 * subprotocol to go by, it speaks whatever the client starts to.
 *
 * @example
 * new Client({ webSocketFactory: () => createWebSocket(broker) }).activate();
 */
export function createWebSocket(
  broker: Broker | SharedBroker,
  url: string | URL = 'ws://localhost/ws',
  protocols?: string | readonly string[],
): WebSocket {
  localEngineOf(broker);
  const parsed = readUrl(url);
  const offered = protocols ?? (parsed && protocolAt(parsed) === 'mqtt' ? 'mqtt' : []);
  const socket = new PageSocket(url, offered, { broker });
  socket.addEventListener('close', watchUntilClosed(broker));
  return socket as EventTarget as WebSocket;
}

/** Has `idle` see into clients' handlers, until the broker closes or the function returned is called. */
function watchUntilClosed(broker: object): () => void {
  const engine = localEngineOf(broker);
  if (!engine?.isOpen) return () => {};
  const release = watchHandlers(engine);
  const stop = (): void => {
    if (engine.onClose.delete(stop)) release();
  };
  engine.onClose.add(stop);
  return stop;
}
