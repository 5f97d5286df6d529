import type { Handler } from '../channel/consumer.ts';
import * as check from '../check.ts';
import { Message } from '../message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import { handlerSink, Reader, type SharedConsumer, type Sink, Subscription } from './consumer.ts';
import type { Declarations } from './declarations.ts';
import { TakeoverError } from './errors.ts';
import type { Member, Resource } from './member.ts';

/** A tab's consumers, their prefetch, and the settling of what they are given. */
export class Consumers implements Resource {
  readonly #member: Member;
  readonly #declarations: Declarations;
  readonly #all = new Set<Subscription>();
  /** Errors of acks that a takeover overtook. The message comes again, so only a caller that asks is told. */
  readonly #harmless = new WeakSet<object>();
  /** Kept here and given with each consumer, so that it has the same from every holder. */
  #prefetch: number | undefined;
  #globalPrefetch: number | undefined;

  constructor(member: Member, declarations: Declarations) {
    this.#member = member;
    this.#declarations = declarations;
  }

  async consume(queue: string, handler: Handler, options: ConsumeOptions | undefined): Promise<SharedConsumer> {
    check.callback(handler, 'handler');
    const handle = async (message: Message): Promise<void> => {
      try {
        await handler(message);
      } catch (error) {
        if (!this.#harmless.has(error as object)) this.#member.errors.report(error);
      }
    };
    const subscription = this.#subscribe(queue, options, handlerSink(handle));
    await subscription.started;
    return { consumerTag: subscription.consumerTag, cancel: subscription.cancel };
  }

  messages(queue: string, options: ConsumeOptions | undefined): Reader {
    return new Reader((sink) => this.#subscribe(queue, options, sink));
  }

  async cancel(consumerTag: string): Promise<void> {
    check.name(consumerTag, 'consumerTag');
    await [...this.#all].find((each) => each.consumerTag === consumerTag)?.cancel();
  }

  async prefetch(count: number, global: boolean): Promise<void> {
    check.short(count, 'count');
    if (check.flag(global, 'global')) {
      await this.#member.calls.make('always', 'prefetch', [count, true], () => (this.#globalPrefetch = count));
    } else {
      this.#prefetch = count;
    }
  }

  settle(how: 'ack' | 'nack' | 'reject', message: Message, ...flags: (boolean | undefined)[]): Promise<void> {
    const settled: Promise<void> = this.#settle(how, message, flags).catch((error) => {
      if (error instanceof TakeoverError) {
        this.#harmless.add(error);
        settled.catch(() => {});
      }
      throw error;
    });
    return settled;
  }

  restore(): void {
    if (this.#globalPrefetch !== undefined) this.#member.calls.tell('prefetch', this.#globalPrefetch, true);
  }

  async #settle(how: 'ack' | 'nack' | 'reject', message: Message, flags: (boolean | undefined)[]): Promise<void> {
    const session = Message.channelOf(message);
    if (!session || !this.#member.hasHad(session)) {
      throw check.wrongType('message', 'a message that this broker delivered', message);
    }
    // A new holder counts its tags from 1 again, so this one could now stand for another message.
    if (session !== this.#member.session) throw new TakeoverError('STALE_DELIVERY');
    await this.#member.calls.make('never', 'settle', [how, message.deliveryTag, ...flags]);
  }

  #subscribe(queue: string, given: ConsumeOptions = {}, sink: Sink): Subscription {
    const options = { ...check.record(given, 'options'), prefetch: given.prefetch ?? this.#prefetch };
    const subscription = new Subscription(this.#member, queue, options, sink, () => {
      this.#all.delete(subscription);
      if (![...this.#all].some((other) => other.queue === queue)) this.#declarations.onUnused(queue);
    });
    this.#all.add(subscription);
    subscription.started.catch(() => this.#all.delete(subscription));
    return subscription;
  }
}
