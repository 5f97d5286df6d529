import type { TraceEvent } from '../trace.ts';

export interface BrokerEvents {
  /** What a handler threw while no `flush` or `idle` was under way, or a failure of storage. */
  error: unknown;
  trace: TraceEvent;
}

export type Listener<T> = (value: T) => unknown;

export class Listeners {
  readonly error = new Set<Listener<unknown>>();
  /** Each hears of one message in `every`. The list is replaced, never changed, since a listener may remove itself. */
  trace: readonly { listener: Listener<TraceEvent>; every: number }[] = [];

  /** With no `every`, it removes the listener. */
  setTrace(listener: Listener<TraceEvent>, every?: number): void {
    const others = this.trace.filter((each) => each.listener !== listener);
    this.trace = every === undefined ? others : [...others, { listener, every }];
  }

  /** The core must report one message in this many for every listener to get its share. Zero if there is none. */
  get sampling(): number {
    const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
    return this.trace.reduce((divisor, { every }) => gcd(divisor, every), 0);
  }
}
