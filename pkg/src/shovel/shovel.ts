import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/door.ts';
import { localSource, localTarget } from './local.ts';
import { Mover } from './mover.ts';
import { checkOptions, type ShovelOptions } from './options.ts';
import { dialler, remoteSource, remoteTarget } from './remote.ts';

export interface Shovel extends AsyncDisposable {
  /** How many messages the target has confirmed. */
  readonly moved: number;
  readonly state: 'connecting' | 'running' | 'closed';
  /** Resolves once the source queue is empty and the target has confirmed all of it. Rejects if closed before. */
  drained(): Promise<void>;
  /** Waits briefly for confirms on their way, and leaves the rest in the source queue. */
  close(): Promise<void>;
}

/**
 * Moves messages from a queue to another broker, or from another broker to this one, until closed. It needs amqplib.
 *
 * A message is acknowledged only once the target has confirmed it, so none is lost, and after a failure some may
 * arrive twice. This resolves without waiting for the other broker. Closing the local broker closes the shovel too.
 *
 * @example
 * const mover = await shovel(broker, { from: { queue: 'jobs' }, to: { url: 'amqp://rabbitmq' } });
 * await mover.drained();
 * await mover.close();
 */
export async function shovel(broker: Broker, options: ShovelOptions): Promise<Shovel> {
  const engine = engineOf(broker);
  const settings = checkOptions(options);
  const { from, to, onError } = settings;
  const stop = new AbortController();
  const dial = () => dialler(settings, stop.signal);
  const openSource = from.url ? remoteSource(await dial(), from.url, settings) : localSource(broker, settings);
  const openTarget = to.url ? remoteTarget(await dial(), to.url, settings) : localTarget(broker, settings);
  // Throws if the broker is closed, as it may have been meanwhile.
  engine.tick();

  const mover = new Mover(openSource, openTarget, settings, stop.signal, (error, isFirst) => {
    if (onError) engine.errors.guard(() => onError(error));
    else if (isFirst) process.emitWarning(`the shovel from '${from.queue}' will try again: ${error.message || error}`);
  });
  const running = mover.run();
  const close = (): Promise<void> => {
    engine.onClose.delete(close);
    stop.abort();
    return running;
  };
  engine.onClose.add(close);
  return {
    get moved() {
      return mover.moved;
    },
    get state() {
      return stop.signal.aborted ? 'closed' : mover.isMoving ? 'running' : 'connecting';
    },
    drained: () => mover.drained(),
    close,
    [Symbol.asyncDispose]: close,
  };
}
