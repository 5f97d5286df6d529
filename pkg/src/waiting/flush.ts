import type { Engine } from '../engine/engine.ts';
import { Runaway } from './runaway.ts';

/** Runs every pending handler now. Throws what they throw, or an error if they would go round for ever. */
export function flush(engine: Engine): void {
  engine.tick();
  const errors = engine.errors.collect();
  const runaway = new Runaway(engine);
  try {
    engine.scheduler.runToEnd(() => runaway.check());
  } catch (error) {
    engine.scheduler.halt();
    errors.add(error);
  }
  engine.errors.rethrow(errors);
}
