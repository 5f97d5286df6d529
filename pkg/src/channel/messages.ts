import { isMessage } from '../engine/batch.ts';
import { Item } from '../engine/core.ts';
import type { BrokerError } from '../errors.ts';
import type { Message } from '../message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import { type Consumer, Subscription, type Subscriptions } from './consumer.ts';
import type { Link } from './link.ts';

/** A consumer to use with `for await`. Leaving the loop cancels it. */
export interface Messages extends Consumer, AsyncIterableIterator<Message, undefined> {}

/** What one message costs of the dispatcher's budget, so that an endless loop yields to the event loop too. */
const COST = 8;

/** Takes each message from the core only when it is asked for one, so leaving the loop loses none. */
export class PulledMessages implements Messages {
  readonly #link: Link;
  readonly #outbox: number;
  readonly #subscription: Subscription;
  #wakers: (() => void)[] = [];
  #hasYielded = false;
  #isDone = false;
  #error: BrokerError | undefined;

  constructor(link: Link, all: Subscriptions, queue: string, options: ConsumeOptions | undefined) {
    const token = link.engine.deliveries.newToken();
    this.#link = link;
    this.#outbox = link.call((core) => core.openPulled(token));
    const puller = {
      token,
      outbox: this.#outbox,
      wake: () => this.#wake(),
      end: (error?: BrokerError) => this.#end(error),
    };
    try {
      this.#subscription = new Subscription(link, all, queue, () => {}, options, puller);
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
    return this;
  }

  async next(): Promise<IteratorResult<Message, undefined>> {
    const { dispatcher, deliveries } = this.#link.engine;
    this.#rest();
    if (dispatcher.spend(COST)) await dispatcher.pause();
    while (!this.#isDone) {
      const value = this.#take();
      if (value) {
        if (!this.#hasYielded) deliveries.iterating++;
        this.#hasYielded = true;
        return { done: false, value };
      }
      if (!this.#isDone) await new Promise<void>((resolve) => this.#wakers.push(resolve));
    }
    const error = this.#error;
    this.#error = undefined;
    if (error) throw error;
    return { done: true, value: undefined };
  }

  async return(): Promise<IteratorResult<Message, undefined>> {
    this.cancel();
    return { done: true, value: undefined };
  }

  #take(): Message | undefined {
    const { engine } = this.#link;
    const { core, batches } = engine.parts();
    const length = core.nextPulled(this.#outbox);
    const batch = length > 0 ? batches.copy(length) : undefined;
    const kind = batch?.kind();
    const message = isMessage(kind) ? batch?.message(core.upcomingTag(this.#link.id), this.#subscription) : undefined;
    engine.attend(core.takePulled(this.#outbox));
    if (kind === Item.Cancelled) this.#subscription.cancelled();
    if (message) engine.dispatcher.activity++;
    return message;
  }

  /** The loop's body has finished with the last message. */
  #rest(): void {
    const { dispatcher, deliveries } = this.#link.engine;
    if (!this.#hasYielded) return;
    this.#hasYielded = false;
    deliveries.iterating--;
    dispatcher.activity++;
    dispatcher.stir();
  }

  #wake(): void {
    for (const wake of this.#wakers.splice(0)) wake();
  }

  #end(error: BrokerError | undefined): void {
    const { engine } = this.#link;
    this.#isDone = true;
    this.#rest();
    if (engine.isOpen) {
      this.#error = error;
      engine.parts().core.closePulled(this.#outbox);
    }
    this.#wake();
  }
}
