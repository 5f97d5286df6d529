// Work that the broker does by itself over several turns, and that `idle` must not overtake.

import type { Engine } from '../engine/engine.ts';

/** Starts `work`, and has `idle` wait for it. If `idle` times out, its error gives `what` as the cause. */
export function runExpected(engine: Engine, what: string, work: () => Promise<void>): void {
  const expected = { what };
  engine.expected.add(expected);
  engine.asBroker(() => {
    work()
      .catch((error) => engine.isOpen && engine.errors.report(error))
      .finally(() => {
        engine.expected.delete(expected);
        engine.activity.note();
      });
  });
}

export function untilQuiet(engine: Engine): Promise<void> {
  return engine.scheduler.untilQuiet(() => !engine.isOpen);
}
