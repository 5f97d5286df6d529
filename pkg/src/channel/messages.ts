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

/** Takes each message from the core only when it is asked for one, so leaving the loop loses none. */
export class MessageIterator implements Messages {
  readonly #link: Link;
  readonly #outbox: number;
  readonly #subscription: Subscription;
  #wakers: (() => void)[] = [];
  #loop: string | undefined;
  #body: Body | undefined;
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

  [Symbol.asyncIterator](): this {
    [this.#loop] = callers(this[Symbol.asyncIterator], 1);
    return this;
  }

  async next(): Promise<IteratorResult<Message, undefined>> {
    const { scheduler, deliveries } = this.#link.engine;
    this.#finishBody();
    const turn = scheduler.beforeIteration();
    if (turn) await turn;
    while (!this.#isDone) {
      const message = this.#take();
      if (message) {
        this.#finishBody();
        this.#body = { receiver: this.#subscription, message, loop: this.#loop, isWaitingForIdle: false };
        deliveries.bodies.add(this.#body);
        return { done: false, value: message };
      }
      if (!this.#isDone) await new Promise<void>((resolve) => this.#wakers.push(resolve));
    }
    const error = this.#error;
    this.#error = undefined;
    if (error) throw error;
    return { done: true, value: undefined };
  }

  async return(): Promise<IteratorResult<Message, undefined>> {
    this.#finishBody();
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
  #finishBody(): void {
    const { activity, deliveries } = this.#link.engine;
    if (!this.#body) return;
    deliveries.bodies.delete(this.#body);
    this.#body = undefined;
    activity.note();
  }

  #wake(): void {
    for (const wake of this.#wakers.splice(0)) wake();
  }

  #end(error: BrokerError | undefined): void {
    const { engine } = this.#link;
    this.#isDone = true;
    if (this.#loop === undefined) this.#finishBody();
    if (engine.isOpen) {
      this.#error = error;
      engine.boundary.wasm.core.closeIterator(this.#outbox);
    }
    this.#error ??= engine.boundary.failure;
    this.#wake();
  }
}
