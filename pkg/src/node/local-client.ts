// A client that has reached `listen` over TCP from this same process. `idle` sees into it as into an intercepted one.
import { Socket } from 'node:net';
import { everyRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Transport } from '../engine/transport.ts';
import { watchHandlers } from './handler-watch.ts';
import { canFollowScopes } from './scopes.ts';

/**
 * Watching slows the process, and is of use only to a test. So it stops if `idle` has not been called after this many
 * milliseconds, or this many reads, and starts again if it ever is.
 */
const TRIAL_TIME = 5000;
const TRIAL_READS = 1000;

/** The reads on trial since `idle` was last called. A broker's clients share them, or churn would never end the trial. */
const trialReads = new WeakMap<Engine, number>();
const readsOf = (engine: Engine): number => trialReads.get(engine) ?? 0;

/** The other end of an accepted socket, if that is in this process. */
export function findOtherEnd(accepted: Socket): Socket | undefined {
  if (!canFollowScopes) return undefined;
  // Node's public ways to learn of client sockets leave out those of `tls.connect`.
  const handles = (process as typeof process & { _getActiveHandles(): unknown[] })._getActiveHandles();
  return handles.find(
    (handle): handle is Socket =>
      handle instanceof Socket &&
      !(handle as { server?: unknown }).server &&
      handle.localPort === accepted.remotePort &&
      handle.localAddress === accepted.remoteAddress?.replace(/^::ffff:/, ''),
  );
}

/** Returns what the connection's transport needs, besides moving bytes. */
export function watchLocalClient(
  engine: Engine,
  name: string,
  client: Socket,
  accepted: Socket,
): Pick<Transport, 'onWaiting' | 'hasBytesInFlight'> {
  let release = readsOf(engine) < TRIAL_READS ? watchHandlers(engine) : undefined;
  let isOnTrial = true;
  const stop = (): void => {
    endTrial();
    release?.();
    release = undefined;
  };
  const endTrial = everyRealTime(TRIAL_TIME, stop);
  accepted.once('close', stop);

  const { push } = client;
  client.push = (chunk, encoding) => {
    let hasRoom = true;
    const read = (): void => {
      hasRoom = push.call(client, chunk, encoding);
    };
    if (release && isOnTrial) {
      trialReads.set(engine, readsOf(engine) + 1);
      if (readsOf(engine) >= TRIAL_READS) stop();
    }
    engine.activity.note();
    if (engine.handlerWatch && release) engine.handlerWatch.deliver(name, read);
    else read();
    return hasRoom;
  };

  return {
    onWaiting() {
      endTrial();
      isOnTrial = false;
      trialReads.delete(engine);
      if (release) return;
      release = watchHandlers(engine);
      // So that the watch knows the connection before its next delivery.
      engine.handlerWatch?.deliver(name, () => {});
    },
    hasBytesInFlight: () => isInFlight(accepted, client) || isInFlight(client, accepted),
  };
}

/** Whether `to` has yet to read what `from` wrote, and is going to. */
function isInFlight(from: Socket, to: Socket): boolean {
  const isReading = to.readable && to.readableLength < to.readableHighWaterMark;
  return isReading && from.writable && !from.writableCorked && from.bytesWritten > to.bytesRead;
}
