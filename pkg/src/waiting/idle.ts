import { afterRealTime } from '#platform';
import { callers } from '../call-sites.ts';
import type { Engine } from '../engine/engine.ts';
import { graceToGive, runningHandlers, unfinishedWork } from './holders.ts';
import { IDLE_TIMEOUT, Watchdog } from './watchdog.ts';

/** How far up the stack a `for await` is looked for. */
const CALLERS_SEARCHED = 16;

export interface Patience {
  /** How long there may be no progress, in real milliseconds. */
  readonly timeout?: number;
  /** How many of the class's handlers need not be waited for. */
  readonly mayRun?: () => number;
}

/** Resolves once nothing more will happen by itself. Rejects with what handlers threw on the way. */
export async function idle(engine: Engine, timeout: number | undefined): Promise<void> {
  ignoreCaller(engine);
  engine.tick();
  engine.sockets.onWaiting();
  // An endless loop that was given up on has work left that the core has signalled already.
  engine.scheduler.schedule();
  const errors = engine.errors.collect();
  await untilIdle(engine, { timeout }).catch((stuck) => errors.add(stuck));
  engine.errors.rethrow(errors);
}

/** A handler or a loop that waits for the broker to be idle must not be waited for. */
export function ignoreCaller({ handlerWatch, deliveries }: Engine): void {
  handlerWatch?.ignoreCaller();
  const functions = deliveries.bodies.size > 0 ? callers(ignoreCaller, CALLERS_SEARCHED) : [];
  for (const body of deliveries.bodies)
    body.isWaitingForIdle ||= body.loop !== undefined && functions.includes(body.loop);
}

/** Whether a handler, a socket or the store has work under way that will end by itself. */
export function isAtWork(engine: Engine, { timeout = 0, mayRun }: Patience = {}): boolean {
  return (
    engine.isSyncing ||
    engine.sockets.hasBytesInFlight ||
    engine.expected.size > 0 ||
    runningHandlers(engine).length > (mayRun?.() ?? 0) ||
    unfinishedWork(engine, Math.max(timeout, IDLE_TIMEOUT)).length > 0
  );
}

/** Like `idle`, but rejects only if it is stuck. */
export async function untilIdle(engine: Engine, patience: Patience): Promise<void> {
  const watchdog = new Watchdog(engine, patience.timeout);
  const shouldStop = (): boolean => !engine.isOpen || watchdog.error !== undefined;

  try {
    for (;;) {
      await engine.scheduler.untilQuiet(shouldStop);
      if (!engine.isOpen) return;
      if (watchdog.error) throw watchdog.error;
      if (isAtWork(engine, patience)) await engine.activity.next();
      else if (!(await gaveGrace(engine, shouldStop))) return;
    }
  } finally {
    watchdog.stop();
  }
}

/** Each broker's count of activity when a grace last ran out. Until that count changes, there is no need to wait again. */
const graceSpent = new WeakMap<Engine, number>();

/** Waits a while for clients that hold messages and whose handlers cannot be followed. Returns whether it waited. */
async function gaveGrace(engine: Engine, shouldStop: () => boolean): Promise<boolean> {
  const { activity } = engine;
  const before = activity.count;
  const grace = graceSpent.get(engine) === before ? 0 : graceToGive(engine);
  if (grace === 0) return false;
  let isOver = false;
  const cancel = afterRealTime(grace, () => {
    isOver = true;
    activity.wake();
  });
  while (!isOver && !shouldStop() && activity.count === before) await activity.next();
  cancel();
  if (isOver && activity.count === before) graceSpent.set(engine, before);
  // Even if the grace ran out, look once more: in a process that was held up, the client's own I/O may be due too.
  return true;
}
