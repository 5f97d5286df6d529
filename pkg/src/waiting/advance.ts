import { ManualClock } from '../engine/clock.ts';
import type { Engine } from '../engine/engine.ts';
import { ignoreCaller, untilIdle } from './idle.ts';

/** The last `advance` of each clock. */
const advancing = new WeakMap<ManualClock, Promise<unknown>>();

/** Moves a manual clock on, through each deadline in order. Calls that overlap take their turns. */
export function advance(engine: Engine, ms: number, timeout: number | undefined): Promise<void> {
  const { clock } = engine;
  if (!(clock instanceof ManualClock)) throw new TypeError("advance() needs a broker made with { clock: 'manual' }");
  ignoreCaller(engine);
  engine.sockets.onWaiting();
  const advanced = (advancing.get(clock) ?? Promise.resolve()).then(() => stepThrough(engine, clock, ms, timeout));
  advancing.set(
    clock,
    advanced.catch(() => {}),
  );
  return advanced;
}

async function stepThrough(engine: Engine, clock: ManualClock, ms: number, timeout: number | undefined): Promise<void> {
  const end = engine.call((core) => core.now()) + ms;
  const errors = engine.errors.collect();
  // A handler that waits for a reply or its time-out cannot settle until the clock has moved.
  const runHandlers = (): Promise<void> => untilIdle(engine, { timeout, mayRun: () => clock.waitingHandlers });
  try {
    await runHandlers();
    while (engine.isOpen) {
      const next = clock.nextDeadline();
      engine.call((core) => core.advanceTo(Math.min(next, end)));
      if (next > end) break;
      // A reply that comes at the last moment is in time.
      if (engine.scheduler.isBusy || engine.isSyncing) await runHandlers();
      if (clock.ringAlarms(next)) await runHandlers();
    }
  } catch (stuck) {
    errors.add(stuck);
  }
  engine.errors.rethrow(errors);
}
