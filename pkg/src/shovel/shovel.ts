import SHOVEL from '#packed/shovel';
import type { Broker } from '../broker.ts';
import { Instance } from '../engine/core.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { Dial, Endpoint } from './endpoint.ts';
import { localEndpoint } from './local.ts';
import { Mover } from './mover.ts';
import type { Settings, ShovelEnd } from './options.ts';
import { remoteEndpoint } from './url.ts';

export interface Shovel extends AsyncDisposable {
  /** How many messages the target has confirmed. */
  readonly moved: number;
  readonly state: 'connecting' | 'running' | 'closed';
  /** Resolves once the source queue is empty and the target has confirmed all of it. Rejects if closed before. */
  drained(): Promise<void>;
  /** Waits briefly for confirms on their way, and leaves the rest in the source queue. */
  close(): Promise<void>;
}

/** What differs between the places that a shovel runs in. */
export interface Host {
  dialler(url: URL): Dial;
  warn(text: string): void;
}

export function startShovel(broker: Broker, settings: Settings, host: Host): Shovel {
  const engine = engineOf(broker);
  const { from, to, reconnectDelay, maxReconnectDelay, onError } = settings;
  // Throws if the broker is closed.
  engine.tick();
  checkLocalEnds(broker, settings);

  const endpoint = ({ url, vhost }: ShovelEnd): Endpoint =>
    url ? remoteEndpoint(new URL(url), host.dialler) : localEndpoint(engine, vhost);
  const [source, target] = [endpoint(from), endpoint(to)];
  const report = (error: Error, isFirst: boolean): void => {
    if (onError) engine.errors.guard(() => onError(error));
    else if (isFirst) host.warn(retryWarning(from.queue, error));
  };
  // In an instance of its own, so that the messages on their way take none of the broker's memory.
  const instance = new Instance(SHOVEL);
  const core = new instance.Shovel(routeOf(settings, engine.hasStorage));
  const mover = new Mover(core, { source, target, reconnectDelay, maxReconnectDelay, report });

  const running = mover.run();
  const close = (): Promise<void> => {
    engine.onClose.delete(close);
    mover.stop();
    return running;
  };
  engine.onClose.add(close);
  return {
    get moved() {
      return mover.moved;
    },
    get state() {
      return mover.isStopped ? 'closed' : mover.isMoving ? 'running' : 'connecting';
    },
    drained: () => mover.drained(),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** What a shovel with no `onError` says at the first failure in a row. */
export const retryWarning = (queue: string, error: Error): string =>
  `the shovel from '${queue}' will try again: ${error.message}`;

/** The `Route` of `src/shovel/route.rs`. */
function routeOf({ from, to, prefetch }: Settings, hasStorage: boolean) {
  return {
    queue: from.queue,
    prefetch,
    exchange: to.exchange ?? '',
    routingKey: to.queue ?? to.routingKey,
    isToQueue: to.queue !== undefined,
    // As the broker's own `publish` does.
    persists: hasStorage && !to.url,
  };
}

/** What is wrong on this broker is a mistake in the program, so it is thrown rather than tried again. */
function checkLocalEnds(broker: Broker, { from, to }: Settings): void {
  if (!from.url) {
    const { vhost = '/', queue } = from;
    broker.vhost(vhost).checkQueue(queue);
    // An ack does not keep a reader's place in a stream, so each new start would skip what had come meanwhile.
    if (engineOf(broker).call((core) => core.inspectOne('queues', vhost, queue))?.type === 'stream') {
      throw new RangeError(`from.queue must be a classic or quorum queue, and '${queue}' is a stream`);
    }
  }
  if (!to.url) {
    const { vhost = '/', queue, exchange } = to;
    if (queue !== undefined) broker.vhost(vhost).checkQueue(queue);
    // The default exchange is always there, and may not be asked about.
    else if (exchange) broker.vhost(vhost).checkExchange(exchange);
  }
}
