import type { Broker } from '../../broker.ts';
import { engineOf } from '../../engine/door.ts';
import { refusals } from '../show.ts';

/** What a matcher gives Jest or Vitest. With `pass`, the message is for `.not`. */
export interface Verdict {
  pass: boolean;
  message(): string;
}

/** A failure also shows what the broker has refused, since that is so often the cause. */
export function verdict(broker: Broker, pass: boolean, message: () => string): Verdict {
  return { pass, message: () => message() + refusals(broker) };
}

/** It may be from either build, so `instanceof` will not do. */
export function asBroker(received: unknown): Broker {
  engineOf(received);
  return received as Broker;
}
