import { afterRealTime } from '#platform';
import type { LogEvent } from '../../types/log.ts';

/** So many events of one kind are let through in each period. */
const BURST = 50;
const PERIOD = 10_000;

/** Events are alike if they have one cause, so a flood of one refusal does not hide another. */
function kindOf({ event, level, code, login, alarm }: LogEvent): string {
  // An alarm that flaps is one kind, so that the summary ends with how it stands.
  return alarm ?? [event, level, code, login].join();
}

/** Passes events on, but of a flood only the first few, and then how many more there were. */
export class FloodGate {
  readonly #pass: (event: LogEvent) => void;
  readonly #kinds = new Map<string, { count: number; last: LogEvent }>();
  #cancelTimer: (() => void) | undefined;

  constructor(pass: (event: LogEvent) => void) {
    this.#pass = pass;
  }

  take(event: LogEvent): void {
    const kind = kindOf(event);
    const count = (this.#kinds.get(kind)?.count ?? 0) + 1;
    this.#kinds.set(kind, { count, last: event });
    this.#cancelTimer ??= afterRealTime(PERIOD, () => this.endPeriod());
    if (count <= BURST) this.#pass(event);
  }

  endPeriod(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    for (const { count, last } of this.#kinds.values()) {
      if (count <= BURST) continue;
      const { time, level, event, message } = last;
      const summary = `${count - BURST} more events like this were left out; the last: ${message}`;
      this.#pass({ time, level, event: 'flood', message: summary, of: event, count: count - BURST });
    }
    this.#kinds.clear();
  }
}
