import { callers } from '../call-sites.ts';
import { isMessage } from '../engine/batch.ts';
import { Item } from '../engine/core.ts';
import type { Body } from '../engine/deliveries.ts';
import type { BrokerError } from '../errors.ts';
import type { Message } from '../message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import { type Consumer, Subscription, type Subscriptions } from './consumer.ts';
import type { Link } from './link.ts';

/** A consumer to use with `for await`. Leaving the loop cancels it. */
export interface Messages extends Consumer, AsyncIterableIterator<Message, undefined> {}

/** One of the loops that read a consumer, or the code that calls `next` by hand. */
interface Caller {
  readonly loop?: string;
  /** What it is at work on. */
  body?: Body;
}

/** Takes each message from the core only when it is asked for one, so leaving the loop loses none. */
export class MessageIterator implements Messages {
  readonly #link: Link;
  readonly #outbox: number;
  readonly #subscription: Subscription;
  /** Of the reads that wait, by their places in the order. */
  readonly #wakers = new Map<number, () => void>();
  readonly #byHand: Caller = {};
  /** How many reads have begun, and how many have had their message. They get them in that order. */
  #asked = 0;
  #answered = 0;
  #isDone = false;
  #error: BrokerError | undefined;

  constructor(link: Link, all: Subscriptions, queue: string, options: ConsumeOptions | undefined) {
    const token = link.engine.deliveries.newToken();
    this.#link = link;
    this.#outbox = link.call((core) => core.openIterator(token));
    const reader = {
      token,
      outbox: this.#outbox,
      wake: () => this.#wake(),
      end: (error?: BrokerError) => this.#end(error),
    };
    try {
      this.#subscription = new Subscription(link, all, queue, () => {}, options, reader);
    } catch (error) {
      this.#end(undefined);
      throw error;
    }
  }

  get consumerTag(): string {
    return this.#subscription.consumerTag;
  }

  readonly cancel = (): void => this.#subscription.cancel();

  /** Each loop has an iterator of its own, so that `idle` waits for the body of each. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Message, undefined> {
    const [loop] = callers(this[Symbol.asyncIterator], 1);
    if (loop === undefined) return this;
    this.#finishBody(this.#byHand);
    const caller: Caller = { loop };
    const iterator = {
      next: () => this.#read(caller),
      return: () => this.#leave(caller),
      [Symbol.asyncIterator]: () => iterator,
    };
    return iterator;
  }

  next(): Promise<IteratorResult<Message, undefined>> {
    return this.#read(this.#byHand);
  }

  return(): Promise<IteratorResult<Message, undefined>> {
    return this.#leave(this.#byHand);
  }

  async #read(caller: Caller): Promise<IteratorResult<Message, undefined>> {
    const { scheduler, deliveries } = this.#link.engine;
    const place = this.#asked++;
    this.#finishBody(caller);
    const turn = scheduler.beforeIteration();
    if (turn) await turn;
    while (!this.#isDone) {
      const message = place === this.#answered ? this.#take() : undefined;
      if (message) {
        if (++this.#answered < this.#asked) this.#wake();
        this.#finishBody(caller);
        caller.body = { receiver: this.#subscription, message, loop: caller.loop, isWaitingForIdle: false };
        deliveries.bodies.add(caller.body);
        return { done: false, value: message };
      }
      if (!this.#isDone) await new Promise<void>((resolve) => this.#wakers.set(place, resolve));
      this.#wakers.delete(place);
    }
    const error = this.#error;
    this.#error = undefined;
    if (error) throw error;
    return { done: true, value: undefined };
  }

  async #leave(caller: Caller): Promise<IteratorResult<Message, undefined>> {
    this.#finishBody(caller);
    this.cancel();
    return { done: true, value: undefined };
  }

  #take(): Message | undefined {
    const { boundary, activity } = this.#link.engine;
    boundary.flushAcks();
    const { core, batches } = boundary.wasm;
    const length = core.peekIterator(this.#outbox);
    const batch = length > 0 ? batches.copy(length) : undefined;
    const kind = batch?.kind();
    const message = isMessage(kind) ? batch?.message(core.upcomingTag(this.#link.id), this.#subscription) : undefined;
    boundary.handleSignals(core.advanceIterator(this.#outbox));
    if (kind === Item.Cancelled) this.#subscription.cancelled();
    if (message) activity.count++;
    return message;
  }

  /** The loop's body has finished with the last message. */
  #finishBody(caller: Caller): void {
    const { activity, deliveries } = this.#link.engine;
    if (!caller.body) return;
    deliveries.bodies.delete(caller.body);
    caller.body = undefined;
    activity.note();
  }

  /** Has the read whose turn it is look for a message. */
  #wake(): void {
    this.#wakers.get(this.#answered)?.();
  }

  #end(error: BrokerError | undefined): void {
    const { engine } = this.#link;
    this.#isDone = true;
    this.#finishBody(this.#byHand);
    if (engine.isOpen) {
      this.#error = error;
      engine.boundary.wasm.core.closeIterator(this.#outbox);
    }
    this.#error ??= engine.boundary.failure;
    for (const wake of this.#wakers.values()) wake();
  }
}
