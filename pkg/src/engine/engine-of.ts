import type { Engine } from './engine.ts';

/** Registered, so that `leveret/node` finds the engine of a broker from either the ESM or the CJS build. */
export const ENGINE: unique symbol = Symbol.for('leveret.engine');

export function engineOf(broker: unknown): Engine {
  const engine: Engine | undefined = Object(broker)[ENGINE];
  if (!engine) throw new TypeError('broker must be a Broker');
  return engine;
}
