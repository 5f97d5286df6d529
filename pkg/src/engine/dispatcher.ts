import { nextTurn } from '#platform';
import type { TraceEvent } from '../trace.ts';
import { type Core, Signal } from './core.ts';
import type { Engine } from './engine.ts';
import { readEvents } from './events.ts';
import { Runaway } from './runaway.ts';

/** The work that may be done, in deliveries, before the event loop gets a turn. */
const BUDGET = 16_384;
/** What starting a run counts as. It bounds a chain of async handlers that each deliver one message. */
const RUN_COST = 32;
/** Slow handlers get this long instead, in milliseconds. The clock is read once in `SLICE` deliveries. */
const MAX_RUN_TIME = 10;
const SLICE = 64;

/** Decides when handlers, listeners and sockets are served: after the core has returned, and never for too long. */
export class Dispatcher {
  readonly #engine: Engine;
  /** Counts all that shows life: deliveries, settled handlers, and bytes to and from intercepted clients. */
  activity = 0;
  #isScheduled = false;
  #paused = 0;
  #isRunning = false;
  #isHalted = false;
  #spent = 0;
  #wakers: (() => void)[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  schedule(): void {
    this.#isHalted = false;
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    // A promise, because test runners fake `queueMicrotask`.
    if (this.spend(RUN_COST)) nextTurn(this.#onScheduled);
    else Promise.resolve().then(this.#onScheduled);
  }

  /** Counts work done, and returns whether it is time for the event loop to have a turn. */
  spend(cost: number): boolean {
    const isSpent = this.#spent >= BUDGET;
    this.#spent = isSpent ? 0 : this.#spent + cost;
    return isSpent;
  }

  /** A timer has fired, so the event loop has had its turn. */
  rest(): void {
    this.#spent = 0;
  }

  /** Counts work done by one who cannot wait. */
  charge(cost: number): void {
    this.#spent += cost;
  }

  /** Resolves after a turn of the event loop, during which the broker does not count as idle. */
  async pause(): Promise<void> {
    this.#paused++;
    await new Promise<void>(nextTurn);
    this.#paused--;
  }

  /** Whether user code is being run by it right now. */
  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** Whether it will go on by itself. */
  get isBusy(): boolean {
    return this.#isScheduled || this.#paused > 0;
  }

  readonly #onScheduled = (): void => {
    if (this.#isHalted) this.#isHalted = this.#isScheduled = false;
    else this.run(true);
  };

  /** Runs handlers now, for as long as the budget lasts. */
  run(wasScheduled = false): void {
    if (this.#isRunning) return;
    let hasMore = this.#slice();
    for (let deadline = 0; hasMore && this.#spent < BUDGET; hasMore = this.#slice()) {
      this.#spent += SLICE;
      deadline ||= Date.now() + MAX_RUN_TIME;
      if (Date.now() > deadline) this.#spent = BUDGET;
    }
    if (wasScheduled) this.#isScheduled = false;
    if (hasMore) this.schedule();
    this.stir();
  }

  flush(): void {
    // From inside a handler: the run under way will get to the rest, in order.
    if (this.#isRunning) return;
    const errors = this.#engine.errors.catch();
    const runaway = new Runaway(this.#engine);
    try {
      while (this.#slice()) runaway.check();
    } catch (error) {
      this.halt();
      errors.add(error);
    }
    this.stir();
    this.#engine.errors.rethrow(errors);
  }

  /** Leaves an endless loop where it is, until the next call that gives the broker work. */
  halt(): void {
    this.#isHalted = this.#isScheduled;
  }

  /** Does a little of each kind of work. Returns whether there may be more. */
  #slice(): boolean {
    const engine = this.#engine;
    if (!engine.isOpen) return false;
    const { core } = engine.parts();
    this.#isRunning = true;
    try {
      for (const token of core.wakePulled() ?? []) engine.deliveries.receivers.get(token)?.wake();
      let hasMore = this.#announce(core);
      hasMore = engine.deliveries.deliver(core, SLICE) || hasMore;
      hasMore = engine.sockets.poll() || hasMore;
      return engine.isOpen && (this.#hasWork(core) || hasMore);
    } finally {
      this.#isRunning = false;
    }
  }

  #hasWork(core: Core): boolean {
    const signals = core.signals();
    this.#engine.attend(signals & ~Signal.Work);
    return (signals & Signal.Work) !== 0;
  }

  #announce(core: Core): boolean {
    const length = core.nextEvents();
    if (length > 0) readEvents(this.#engine.parts().batches.copy(length), this.#onEvent);
    return length > 0;
  }

  readonly #onEvent = (event: TraceEvent): void => {
    for (const { listener, every } of this.#engine.listeners.trace) {
      if (every === 1 || event.id % every === 0) this.#engine.errors.guard(listener, event);
    }
  };

  /** Resolves at the next `stir`. */
  stirred(): Promise<void> {
    return new Promise((resolve) => this.#wakers.push(resolve));
  }

  /** Something has happened that an `idle` may be waiting for. */
  stir(): void {
    if (this.#wakers.length === 0) return;
    for (const wake of this.#wakers.splice(0)) wake();
  }
}
