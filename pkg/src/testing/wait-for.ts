import { everyRealTime } from '#platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import type { Engine } from '../engine/engine.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { TraceEvent } from '../trace.ts';
import { whileWaiting } from '../waiting/timers.ts';
import { IDLE_TIMEOUT } from '../waiting/watchdog.ts';
import { checkEventPattern, Search } from './search.ts';
import { historyOf, refusals, showHistories } from './show.ts';
import type { EventPattern } from './types.ts';

export interface WaitOptions {
  /** In real milliseconds. The default is 4,000. */
  timeout?: number;
}

/** How often a condition is tried, in milliseconds, besides after every event. */
const POLL_PERIOD = 5;

/** Something to wait for. */
interface Goal<T> {
  /** Looks again, given the events since the last look. Returns nothing if it is not reached yet. */
  look(events: TraceEvent[]): Promise<{ value: T } | undefined> | { value: T } | undefined;
  /** Why it was not reached, given every event. */
  describe(events: TraceEvent[]): string;
  cause?: unknown;
}

/**
 * Resolves with the first trace event, past or to come, that fits a pattern. With `times`,
 * it is the last of that many. Past events need `{ history: true }`.
 *
 * @example
 * const { message } = await waitFor(broker, { type: 'acked', queue: 'orders' });
 */
export function waitFor(broker: Broker, pattern?: EventPattern, options?: WaitOptions): Promise<TraceEvent>;
/**
 * Resolves with the first trace event that a function accepts. A function with no parameter is a condition instead:
 * it is tried until it neither throws nor gives `false`, `null`, `0` or `''`, and its result is returned.
 */
export function waitFor<Test extends (event: TraceEvent) => unknown>(
  broker: Broker,
  test: Test,
  options?: WaitOptions,
): Promise<Parameters<Test> extends [] ? Awaited<ReturnType<Test>> : TraceEvent>;
export async function waitFor(broker: Broker, wanted?: unknown, options?: WaitOptions): Promise<unknown> {
  const engine = engineOf(broker);
  const { timeout = IDLE_TIMEOUT } = check.options(options, { timeout: check.delay });
  engine.handlerWatch?.ignoreCaller();
  if (typeof wanted !== 'function') {
    return reach(broker, engine, patternGoal(broker, checkEventPattern(broker, wanted as EventPattern)), timeout);
  }
  const test = wanted as (event?: TraceEvent) => unknown;
  return reach(broker, engine, test.length > 0 ? predicateGoal(broker, test) : conditionGoal(broker, test), timeout);
}

function patternGoal(broker: Broker, pattern: EventPattern): Goal<TraceEvent> {
  if (pattern.times === 0)
    throw new RangeError('times must be at least 1, since nothing can be waited for not to happen');
  const found = new Set<TraceEvent>();
  /** Publishes whose route has yet to come, as a delayed message's does later. They are looked at again. */
  let unrouted: TraceEvent[] = [];
  return {
    look(events) {
      if (events.length === 0) return undefined;
      const search = new Search(broker, [...unrouted, ...events], pattern);
      for (const event of search.found) found.add(event);
      unrouted = search.unrouted;
      const value = [...found][(pattern.times ?? 1) - 1];
      return value && { value };
    },
    describe: (events) => new Search(broker, events, pattern).describe(false),
  };
}

function predicateGoal(broker: Broker, fits: (event: TraceEvent) => unknown): Goal<TraceEvent> {
  return {
    async look(events) {
      for (const value of events) if (await fits(value)) return { value };
      return undefined;
    },
    describe: (events) => `No event fits ${fits}.${showHistories(broker, events)}`,
  };
}

function conditionGoal(broker: Broker, condition: () => unknown): Goal<unknown> {
  let outcome = 'has not settled';
  const goal: Goal<unknown> = {
    async look() {
      try {
        const value = await condition();
        if (value || value === undefined) return { value };
        [outcome, goal.cause] = [`gave ${value}`, undefined];
      } catch (error) {
        [outcome, goal.cause] = [`threw ${error}`, error];
      }
      return undefined;
    },
    describe: (events) => `The condition ${outcome}.${showHistories(broker, events)}`,
  };
  return goal;
}

async function reach<T>(broker: Broker, engine: Engine, goal: Goal<T>, timeout: number): Promise<T> {
  // Events that other listeners have yet to hear are in the history too, and must not be counted twice.
  engine.tick();
  while (engine.tracing.announce());
  const events = historyOf(broker);
  let wake = (): void => {};
  const onEvent = (event: TraceEvent): void => {
    events.push(event);
    wake();
  };
  const { promise: givenUp, stop } = giveUp(engine, timeout, (when) => {
    const cause = goal.cause === undefined ? {} : { cause: goal.cause };
    return new Error(`waitFor() gave up ${when}. ${goal.describe(events)}${refusals(broker)}`, cause);
  });
  const stopPolling = everyRealTime(POLL_PERIOD, () => wake());
  engine.tracing.add(onEvent);
  try {
    for (let seen = 0; ; ) {
      const next = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const fresh = events.slice(seen);
      seen = events.length;
      const reached = await Promise.race([goal.look(fresh), givenUp]);
      if (reached) return reached.value;
      await Promise.race([next, givenUp]);
    }
  } finally {
    stop();
    stopPolling();
    engine.tracing.remove(onEvent);
  }
}

/** A promise that rejects after `timeout`, or sooner if there is no more hope. */
function giveUp(engine: Engine, timeout: number, makeError: (when: string) => Error) {
  let stop!: () => void;
  const promise = new Promise<never>((_resolve, reject) => {
    const cancel = whileWaiting(timeout, () => reject(makeError(`after ${timeout} ms`)));
    // A broker that has failed cannot be asked what happened.
    const onClose = (): void => reject(engine.boundary.failure ?? makeError('as the broker closed'));
    const onStuck = (): void => reject(makeError('as nothing more was happening'));
    engine.onClose.add(onClose);
    engine.waiting.add(onStuck);
    stop = () => {
      cancel();
      engine.onClose.delete(onClose);
      engine.waiting.delete(onStuck);
    };
  });
  return { promise, stop };
}
