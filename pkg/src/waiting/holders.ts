// Finds the handlers and clients that are still at work on a message.
import { hasFakeTimers } from '#platform';
import type { Running } from '../engine/deliveries.ts';
import type { Engine } from '../engine/engine.ts';
import type { Unfinished } from '../engine/handler-watch.ts';
import type { Peer } from '../engine/transport.ts';
import type { ConnectionInfo } from '../types/inspection.ts';

/** The real milliseconds to wait for a silent client that holds a message, if its handler cannot be followed. */
const DEFAULT_GRACE = 250;

/** The class's handlers that have not settled, and the bodies of `for await` loops. */
export function runningHandlers({ deliveries }: Engine): Running[] {
  const bodies = [...deliveries.bodies].filter((body) => body.loop !== undefined && !body.isWaitingForIdle);
  return [...deliveries.running, ...bodies];
}

/** What intercepted handlers are waiting for, if it will end without the test's help. */
export function unfinishedWork(engine: Engine, horizon: number): Unfinished[] {
  const unfinished = engine.handlerWatch?.unfinished(horizon) ?? [];
  const isLeftOut = unfinished.some(({ isPromise }) => isPromise) && promisesMayWaitForTest(engine);
  return isLeftOut ? unfinished.filter(({ isPromise }) => !isPromise) : unfinished;
}

/** A promise may be for a fake timer, or for a confirm that a fault holds up. And `grace: 0` says that it is held. */
function promisesMayWaitForTest(engine: Engine): boolean {
  const isCutOff = engine.inspect('totals').blockedBy !== null || engine.call((core) => core.refusesConnections());
  return (
    hasFakeTimers() || isCutOff || engine.sockets.isSilenced || engine.sockets.peers().some(({ grace }) => grace === 0)
  );
}

/** The clients on sockets that hold unacknowledged messages. */
export function holdingClients(engine: Engine): { peer: Peer; connection: ConnectionInfo }[] {
  const peers = new Map(engine.sockets.peers().map((peer) => [peer.name, peer]));
  if (peers.size === 0) return [];
  const holding = new Set(engine.inspect('channels').flatMap(({ unacked, connection }) => (unacked ? connection : [])));
  if (holding.size === 0) return [];
  return engine.inspect('connections').flatMap((connection) => {
    const peer = peers.get(connection.name);
    return peer && holding.has(connection.id) ? { peer, connection } : [];
  });
}

/**
 * How long to wait in silence for those who hold a message and show no work on it. A client in this process is taken
 * to be keeping it on purpose, at once, if nothing in the process could have it go on.
 */
export function graceToGive(engine: Engine): number {
  const watch = engine.handlerWatch;
  const isUnseen = (): boolean => !watch || watch.mayWakeWithin(DEFAULT_GRACE);
  const graces = engine.sockets.isSilenced
    ? []
    : holdingClients(engine).map(({ peer }) => peer.grace ?? (isUnseen() ? DEFAULT_GRACE : 0));
  const isReadByHand = [...engine.deliveries.bodies].some((body) => body.loop === undefined);
  const hasPromises = hasFakeTimers() && (watch?.unfinished(0).length ?? 0) > 0;
  return Math.max(0, ...graces, (isReadByHand || hasPromises) && isUnseen() ? DEFAULT_GRACE : 0);
}
