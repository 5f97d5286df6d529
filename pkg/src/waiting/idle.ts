import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import { Watchdog } from './watchdog.ts';

/** Under the five seconds that test runners give a test, so that our account of the problem is the one shown. */
export const IDLE_TIMEOUT = 4000;
/** In real milliseconds. */
export const DEFAULT_GRACE = 250;

/** Resolves once nothing more will happen by itself. Rejects with what handlers threw on the way. */
export async function idle(engine: Engine, timeout: number): Promise<void> {
  engine.tick();
  // An endless loop that was given up on has work left that the core has signalled already.
  engine.scheduler.schedule();
  const errors = engine.errors.collect();
  await untilIdle(engine, timeout).catch((stuck) => errors.add(stuck));
  engine.errors.rethrow(errors);
}

/** Like `idle`, but rejects only if it is stuck. `mayRun` says how many handlers need not be waited for. */
export async function untilIdle(engine: Engine, timeout: number, mayRun: () => number = () => 0): Promise<void> {
  const watchdog = new Watchdog(engine, timeout);
  try {
    for (;;) {
      await engine.scheduler.untilQuiet(() => !engine.isOpen || watchdog.error !== undefined);
      if (!engine.isOpen) return;
      if (watchdog.error) throw watchdog.error;
      if (engine.isSyncing || engine.deliveries.running.length > mayRun()) await engine.activity.next();
      else if (!(await clientsWereWorking(engine, watchdog))) return;
    }
  } finally {
    watchdog.stop();
  }
}

/** The activity at which each broker's clients were last given their grace and did nothing with it. */
const graceSpent = new WeakMap<Engine, number>();

/**
 * Neither an intercepted handler nor the body of a `for await` can be seen, and either may have stopped for good. While
 * one may be at work, it is given some real time to show it.
 */
async function clientsWereWorking(engine: Engine, watchdog: Watchdog): Promise<boolean> {
  const { activity, scheduler, deliveries } = engine;
  const { clientGrace } = engine.sockets;
  const before = activity.count;
  if ((clientGrace === undefined && deliveries.iterating === 0) || graceSpent.get(engine) === before) return false;
  await engine.synced();
  if (activity.count !== before || scheduler.isBusy) return true;
  const grace = clientGrace ?? DEFAULT_GRACE;
  if (grace === 0 || !engine.isOpen) return false;
  if (deliveries.iterating === 0 && !engine.boundary.wasm.core.interceptedHoldUnacked()) return false;

  let isOver = false;
  const cancel = afterRealTime(grace, () => {
    isOver = true;
    activity.wake();
  });
  while (!isOver && !watchdog.error && engine.isOpen && activity.count === before) await activity.next();
  cancel();
  if (isOver && activity.count === before) graceSpent.set(engine, before);
  // Even if the grace ran out, look once more: in a process that was held up, the client's own I/O may be due too.
  return true;
}
