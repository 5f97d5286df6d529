import { nextTurn, reportUncaught } from '#platform';
import { BrokerError, closedError, throwAll } from '../errors.ts';
import { type Message, NOBODY, type Recipient } from '../message.ts';
import { readEvents, type TraceEvent } from '../trace.ts';
import type { Batch } from './batch.ts';
import { type Core, Item, Signal } from './core.ts';
import type { Engine } from './engine.ts';
import { Runaway } from './runaway.ts';

/** The work that may be done, in deliveries, before the event loop gets a turn. */
const BUDGET = 16_384;
/** What starting a run counts as. It bounds a chain of async handlers that each deliver one message. */
const RUN_COST = 32;
/** Slow handlers get this long instead, in milliseconds. The clock is read once in `SLICE` deliveries. */
const MAX_RUN_TIME = 10;
const SLICE = 64;

/** A consumer, as the dispatcher sees it. */
export interface Receiver extends Recipient {
  readonly queue: string;
  readonly handler: (message: Message) => unknown;
  /** It is read on demand, and has something to read. */
  wake(): void;
  /** The broker has ended it. */
  cancelled(): void;
}

/** A handler whose promise has not settled. */
export interface Running {
  readonly receiver: Receiver;
  readonly message: Message;
}

/** Runs user code: handlers and listeners. It does so only after the core has returned, and in the core's order. */
export class Dispatcher {
  readonly #engine: Engine;
  readonly receivers = new Map<number, Receiver>();
  /** Told when the broker closes a channel or a connection, by its handle. */
  readonly channels = new Map<number, (error: BrokerError) => void>();
  readonly connections = new Map<number, (error: BrokerError) => void>();
  readonly running = new Set<Running>();
  /** Counts all that shows life: deliveries, settled handlers, and bytes to and from intercepted clients. */
  activity = 0;
  #isScheduled = false;
  #paused = 0;
  #isRunning = false;
  #isHalted = false;
  #spent = 0;
  #lastToken = 0;
  #batch: Batch | undefined;
  /** Where errors go while a `flush` or an `idle` is under way. */
  readonly #catchers: Set<unknown>[] = [];
  #wakers: (() => void)[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  newToken(): number {
    this.#lastToken = (this.#lastToken % 0x3fff_ffff) + 1;
    return this.receivers.has(this.#lastToken) ? this.newToken() : this.#lastToken;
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
    const errors = this.catchErrors();
    const runaway = new Runaway(this.#engine);
    try {
      while (this.#slice()) runaway.check();
    } catch (error) {
      this.halt();
      errors.add(error);
    }
    this.stir();
    this.rethrow(errors);
  }

  /** Leaves an endless loop where it is, until the next call that gives the broker work. */
  halt(): void {
    this.#isHalted = this.#isScheduled;
  }

  /** Does a little of each kind of work. Returns whether there may be more. */
  #slice(): boolean {
    const engine = this.#engine;
    if (!engine.isOpen) return false;
    const { core } = engine.parts;
    this.#isRunning = true;
    try {
      for (const token of core.wakePulled() ?? []) this.receivers.get(token)?.wake();
      let hasMore = this.#announce(core);
      hasMore = this.#deliver(core) || hasMore;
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
    if (length > 0) readEvents(this.#engine.parts.batches.copy(length), this.#onEvent);
    return length > 0;
  }

  readonly #onEvent = (event: TraceEvent): void => {
    for (const [listener, every] of this.#engine.listeners.trace) {
      if (event.id % every === 0) this.guard(() => listener(event));
    }
  };

  #deliver(core: Core): boolean {
    const engine = this.#engine;
    let token = 0;
    let receiver: Receiver | undefined;
    for (let count = 0; count < SLICE; count++) {
      if (!engine.isOpen) return false;
      if (this.#batch === undefined || this.#batch.isDone) {
        const length = core.nextBatch();
        this.#batch = length > 0 ? engine.parts.batches.copy(length) : undefined;
        if (this.#batch === undefined) return false;
      }
      const batch = this.#batch;
      const item = batch.u8();
      const next = batch.i32();
      if (next !== token) receiver = this.receivers.get(next);
      token = next;
      if (item === Item.Message || item === Item.Redelivered) {
        const message = batch.message(0, item === Item.Redelivered, receiver ?? NOBODY);
        // An earlier handler may have cancelled this consumer, and then the message is back in its queue.
        if (handOver(message, core.take()) && receiver) this.#handle(receiver, message);
      } else if (core.take() >= 0) {
        this.#tell(item, batch, receiver);
      }
    }
    return true;
  }

  #handle(receiver: Receiver, message: Message): void {
    this.activity++;
    const { handler } = receiver;
    try {
      const result = handler(message);
      if (isThenable(result)) this.#await(result, { receiver, message });
    } catch (error) {
      this.report(error);
    }
  }

  #await(result: PromiseLike<unknown>, running: Running): void {
    const settle = (): void => {
      this.running.delete(running);
      this.activity++;
      this.stir();
    };
    this.running.add(running);
    result.then(settle, (error) => {
      this.report(error);
      settle();
    });
  }

  #tell(item: number, batch: Batch, receiver: Receiver | undefined): void {
    if (item === Item.Cancelled) receiver?.cancelled();
    if (item !== Item.ChannelClosed && item !== Item.ConnectionClosed) return;
    const close = (item === Item.ChannelClosed ? this.channels : this.connections).get(batch.f64());
    const error = new BrokerError(batch.u16(), batch.text(batch.u32()));
    close?.(error);
  }

  /** Runs user code whose errors go where a handler's do. */
  guard(callback: () => unknown): void {
    try {
      const result = callback();
      if (isThenable(result)) result.then(undefined, (error) => this.report(error));
    } catch (error) {
      this.report(error);
    }
  }

  /** Never swallows an error: it goes to the `flush` or `idle` under way, to listeners, or else to the platform. */
  report(error: unknown): void {
    const catcher = this.#catchers.at(-1);
    const listeners = this.#engine.listeners.error;
    if (catcher) catcher.add(error);
    else if (listeners.size === 0) reportUncaught(error);
    else for (const listener of [...listeners]) this.#tellError(listener, error);
  }

  #tellError(listener: (error: unknown) => unknown, error: unknown): void {
    try {
      listener(error);
    } catch (thrown) {
      reportUncaught(thrown);
    }
  }

  catchErrors(): Set<unknown> {
    const errors = new Set();
    this.#catchers.push(errors);
    return errors;
  }

  /** Ends what `catchErrors` began. */
  rethrow(errors: Set<unknown>): void {
    this.#catchers.splice(this.#catchers.indexOf(errors), 1);
    throwAll(errors);
  }

  /** Resolves at the next `stir`. */
  stirred(): Promise<void> {
    return new Promise((resolve) => this.#wakers.push(resolve));
  }

  /** Something has happened that an `idle` may be waiting for. */
  stir(): void {
    if (this.#wakers.length === 0) return;
    for (const wake of this.#wakers.splice(0)) wake();
  }

  close(): void {
    const error = closedError('broker');
    for (const close of [...this.connections.values(), ...this.channels.values()]) close(error);
    this.#batch = undefined;
    this.stir();
  }
}

/** Gives a message its delivery tag, unless its notice turned out to be void. */
export function handOver(message: Message, tag: number): boolean {
  (message as { deliveryTag: number }).deliveryTag = tag;
  return tag > 0;
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return value !== undefined && value !== null && typeof (value as PromiseLike<unknown>).then === 'function';
}
