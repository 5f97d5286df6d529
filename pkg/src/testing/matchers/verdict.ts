import type { Broker } from '../../broker.ts';
import { engineOf } from '../../engine/engine-of.ts';
import { isAtWork } from '../../waiting/idle.ts';
import { refusals } from '../show.ts';

/** What a matcher gives Jest or Vitest. With `pass`, the message is for `.not`. */
export interface Verdict {
  pass: boolean;
  message(): string;
}

const TOO_EARLY = '\n\nHandlers were still at work. Await broker.idle() or broker.advance() before you assert.';

/** A failure also names its two commonest causes: an assertion that came too early, and a refusal by the broker. */
export function verdict(broker: Broker, pass: boolean, message: () => string): Verdict {
  return { pass, message: () => message() + (isTooEarly(broker) ? TOO_EARLY : '') + refusals(broker) };
}

function isTooEarly(broker: Broker): boolean {
  const engine = engineOf(broker);
  return (
    isAtWork(engine) || (engine.scheduler.isBusy && broker.inspect('consumers').some(({ unacked }) => unacked > 0))
  );
}

/** It may be from either build, so `instanceof` will not do. */
export function asBroker(received: unknown): Broker {
  engineOf(received);
  return received as Broker;
}
