import type { Engine } from '../engine/engine.ts';
import { countRows, type VhostTotals, withListings } from './rows.ts';
import type { Work } from './slices.ts';

export function depthOf({ ready, unacked, delayed }: { ready: number; unacked: number; delayed: number }) {
  return { messages: ready + unacked + delayed, messages_ready: ready, messages_unacknowledged: unacked };
}

/** Over every vhost, or those where one user has permissions. */
export function* sumVhosts(engine: Engine, vhostsOf?: string): Work<VhostTotals> {
  const sums = {
    queues: 0,
    exchanges: 0,
    consumers: 0,
    ready: 0,
    unacked: 0,
    delayed: 0,
    published: 0,
  };
  const keys = Object.keys(sums) as (keyof VhostTotals)[];
  yield* withListings(engine, (open) =>
    open({ part: 'vhosts', vhostsOf }).visit(([, totals]) => {
      for (const key of keys) sums[key] += totals[key];
    }),
  );
  return sums;
}

/** Everyone's, or one user's. */
export function* countConnections(engine: Engine, ownedBy?: string) {
  const connections = yield* countRows(engine, { part: 'connections', ownedBy });
  return { connections, channels: yield* countRows(engine, { part: 'channels', ownedBy }) };
}
