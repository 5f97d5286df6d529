// Every decision of what runs next, and of when the event loop gets a turn, is made here. It goes by counts and never
// by a clock, so that a run with a seed and the manual clock repeats exactly, however busy the machine is.
import { afterMicrotasks, nextTurn } from '#platform';
import type { Activity } from './activity.ts';
import type { Boundary } from './boundary.ts';
import { Signal } from './core.ts';
import type { Deliveries } from './deliveries.ts';
import type { Tracing } from './events.ts';
import type { Log } from './log.ts';
import type { Sockets } from './sockets.ts';

/** The work that may be done, counted in deliveries, before the event loop gets a turn. */
const BUDGET = 1024;
/** The most deliveries that are made before listeners and sockets are served. */
const SLICE = 64;
/** What starting a run counts as. It bounds a chain of async handlers that each cause one delivery. */
const RUN_COST = 2;
/** Writing this many bytes to a socket counts as one delivery. */
const BYTES_PER_DELIVERY = 2048;
/** The turns of the event loop that a client in this process may take between getting bytes and sending the next. */
const CLIENT_TURNS = 4;
/** The rounds of microtasks in which such a client is asked for its answer, so that it comes before the next timer. */
const CLIENT_PROMPTS = 3;

/** Who the scheduler serves. */
export interface Served {
  readonly deliveries: Deliveries;
  readonly sockets: Sockets;
  readonly tracing: Tracing;
  readonly log: Log;
}

/** Runs handlers, listeners and sockets: always after the core has returned, and never for too long at once. */
export class Scheduler {
  readonly #boundary: Boundary;
  readonly #activity: Activity;
  readonly #served: Served;
  #spent = 0;
  #isScheduled = false;
  #isRunning = false;
  #isHalted = false;
  /** How many `for await` loops are waiting for their next turn. */
  #yielding = 0;
  /** The rounds that each client has left to be prompted in. */
  readonly #prompts = new Map<() => void, number>();

  constructor(boundary: Boundary, activity: Activity, served: Served) {
    this.#boundary = boundary;
    this.#activity = activity;
    this.#served = served;
  }

  /** Whether it is running user code right now. */
  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** Whether it will go on by itself. */
  get isBusy(): boolean {
    return this.#isScheduled || this.#yielding > 0;
  }

  /**
   * Runs soon: in a microtask or, if the budget is spent, in the next turn of the event loop. So it does in a burst
   * from the network, which is answered in a few large writes.
   */
  schedule(): void {
    this.#isHalted = false;
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    // A promise, because test runners fake `queueMicrotask`.
    if (this.#spend(RUN_COST) || this.#served.sockets.isMidBurst) nextTurn(this.#onScheduled);
    else Promise.resolve().then(this.#onScheduled);
  }

  /** Brings the core up to the time and runs now. The budget is whole, since the event loop has just had a turn. */
  runFromTimer(): void {
    this.#spent = 0;
    this.#boundary.inBackground(() => this.#boundary.call(() => {}));
    if (!this.#isRunning && this.#run()) this.schedule();
  }

  /** Runs until there is nothing left, whatever the budget. `check` is called between slices, and may throw. */
  runToEnd(check: () => void): void {
    // From inside a handler, the run under way will get to the rest, in order.
    if (this.#isRunning) return;
    try {
      while (this.#runSlice()) check();
    } finally {
      this.#activity.wake();
    }
  }

  /** Leaves an endless loop where it is, until the next call that gives the broker work. */
  halt(): void {
    this.#isHalted = this.#isScheduled;
  }

  /** Counts one message of a `for await` loop. If the budget is spent, the loop must await what this returns. */
  beforeIteration(): Promise<void> | undefined {
    if (!this.#spend(1)) return undefined;
    this.#yielding++;
    return new Promise<void>(nextTurn).then(() => {
      this.#yielding--;
    });
  }

  /** Calls back once a client in this process is done with its write, callback and all, as it is on a network. */
  afterClientWrite(callback: () => void): void {
    afterMicrotasks(callback);
  }

  /** A client in this process has been given bytes. Calls `prompt` a few times, to draw out its answer. */
  promptForAnswer(prompt: () => void): void {
    const round = (): void => {
      prompt();
      const left = (this.#prompts.get(prompt) ?? 0) - 1;
      if (left > 0) {
        this.#prompts.set(prompt, left);
        afterMicrotasks(round);
      } else {
        this.#prompts.delete(prompt);
      }
    };
    if (!this.#prompts.has(prompt)) afterMicrotasks(round);
    this.#prompts.set(prompt, CLIENT_PROMPTS);
  }

  /** Resolves once it has nothing to do, and clients have had their turns to answer and have not. */
  async untilQuiet(shouldStop: () => boolean): Promise<void> {
    const { sockets } = this.#served;
    let quietTurns = 0;
    do {
      const seen = this.#activity.count;
      // Only in the last turn, so that clients that write by themselves keep their order.
      if (quietTurns === CLIENT_TURNS - 1) sockets.prompt();
      await new Promise<void>(nextTurn);
      quietTurns = this.isBusy || seen !== this.#activity.count ? 0 : quietTurns + 1;
    } while ((this.isBusy || (sockets.expectsClients && quietTurns < CLIENT_TURNS)) && !shouldStop());
  }

  /** Counts work, and returns whether the event loop must have a turn first. */
  #spend(cost: number): boolean {
    const isSpent = this.#spent >= BUDGET;
    this.#spent = isSpent ? 0 : this.#spent + cost;
    return isSpent;
  }

  readonly #onScheduled = (): void => {
    const hasMore = !this.#isHalted && this.#run();
    this.#isHalted = this.#isScheduled = false;
    if (hasMore) this.schedule();
  };

  /** Runs slices for as long as the budget lasts. Returns whether there is more to do. */
  #run(): boolean {
    let hasMore = false;
    this.#boundary.inBackground(() => {
      hasMore = this.#runSlice();
      for (; hasMore && this.#spent < BUDGET; hasMore = this.#runSlice()) this.#spent += SLICE;
    });
    this.#activity.wake();
    return hasMore;
  }

  /** Does a little of each kind of work. Returns whether there may be more. */
  #runSlice(): boolean {
    const boundary = this.#boundary;
    const { deliveries, sockets, tracing, log } = this.#served;
    if (!boundary.isOpen) return false;
    boundary.flushAcks();
    const { core } = boundary.wasm;
    this.#isRunning = true;
    try {
      // A slice of the core's long work is as much as one turn of the event loop may take.
      if (core.work()) this.#spent = BUDGET;
      boundary.finishFaults?.();
      for (const token of core.collectWork() ?? []) deliveries.receivers.get(token)?.wake();
      let hasMore = tracing.announce();
      hasMore = deliveries.deliver(SLICE) || hasMore;
      const sent = sockets.bytesSent;
      hasMore = sockets.poll() || hasMore;
      this.#spent += Math.floor((sockets.bytesSent - sent) / BYTES_PER_DELIVERY);
      log.announce(SLICE);
      if (!boundary.isOpen) return false;
      const signals = core.signals();
      boundary.handleSignals(signals & ~Signal.Work);
      return hasMore || (signals & Signal.Work) !== 0;
    } finally {
      this.#isRunning = false;
    }
  }
}
