import * as check from '../check.ts';
import type { Message } from '../message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import { CopiedMessage, type Copy, copyArgument, costOf } from './copies.ts';
import { TakeoverError } from './errors.ts';
import type { Member, Resource } from './member.ts';
import type { News } from './protocol.ts';

/** How far the holder may run ahead of a handler: 512 small messages, or 2 MiB. */
const WINDOW = 2 ** 21;

export interface SharedConsumer {
  readonly consumerTag: string;
  /** Stops deliveries. What was delivered stays unacknowledged. With `noAck`, those on their way still arrive. */
  cancel(): Promise<void>;
}

/** A consumer to use with `for await`. Leaving the loop cancels it. */
export interface SharedMessages extends SharedConsumer, AsyncIterableIterator<Message, undefined> {}

/** Where a consumer's messages go. */
export interface Sink {
  /** How far past what has come the holder may go now, in the units of `costOf`. */
  room(): number;
  deliver(message: Message): void;
  /** `error` is why the holder refused it. Returns whether anybody will hear of that. */
  end(error?: Error): boolean;
}

export const handlerSink = (deliver: Sink['deliver']): Sink => ({ room: () => WINDOW, deliver, end: () => false });

/** A consumer in this tab, which starts again with each new holder. */
export class Subscription implements Resource, SharedConsumer {
  readonly queue: string;
  readonly consumerTag: string;
  /** Resolves when the first holder has taken it. */
  readonly started: Promise<void>;
  readonly #member: Member;
  readonly #sink: Sink;
  readonly #token: number;
  readonly #options: ConsumeOptions;
  readonly #onCancel: (() => unknown) | undefined;
  readonly #onEnd: () => void;
  #isStream = false;
  /** Whether the holder of the moment has it. */
  #isFed = false;
  /** What this holder has sent, and has been allowed to. */
  #received = 0;
  #allowed = 0;
  #cancelling: Promise<void> | undefined;

  constructor(member: Member, queue: string, options: ConsumeOptions, sink: Sink, onEnd: () => void) {
    const { onCancel, ...rest } = options;
    if (onCancel !== undefined) check.callback(onCancel, 'onCancel');
    this.queue = queue;
    this.consumerTag = check.name(options.consumerTag ?? '', 'consumerTag') || `tab.ctag-${crypto.randomUUID()}`;
    this.#member = member;
    this.#sink = sink;
    this.#token = member.newToken();
    this.#options = { ...copyArgument(rest), consumerTag: this.consumerTag };
    this.#onCancel = onCancel;
    this.#onEnd = onEnd;
    this.started = this.#start('always');
  }

  readonly cancel = (): Promise<void> => {
    // It can fail only with its holder, which ends the consumer as well.
    const end = (): void => void this.#end();
    this.#cancelling ??= this.#member.calls.make('never', 'stopFeed', [this.#token]).then(end, end);
    return this.#cancelling;
  };

  /** Lets the holder send as much as the sink has room for, once that is half a window more than before. */
  ask(): void {
    const room = this.#sink.room();
    if (!this.#isFed || room === 0 || this.#allowed - this.#received > room / 2) return;
    this.#allowed = this.#received + room;
    this.#member.calls.tell('allow', this.#token, this.#allowed);
  }

  restore(): void {
    this.#start('never').catch((error) => {
      // If this holder has gone too, the next is asked.
      if (error instanceof TakeoverError || this.#cancelling) return;
      const isTold = this.#end(error);
      if (this.#onCancel) this.#member.errors.guard(this.#onCancel);
      else if (!isTold) this.#member.errors.report(error);
    });
  }

  hear(news: News): void {
    if (news.type === 'delivery') {
      this.#deliver(news.copy);
    } else if (!this.#cancelling) {
      this.#end();
      if (this.#onCancel) this.#member.errors.guard(this.#onCancel);
    }
  }

  lost(): void {
    this.#isFed = false;
  }

  closed(): void {
    this.#end();
  }

  #start(resend: 'always' | 'never'): Promise<void> {
    return this.#member.calls.make(resend, 'startFeed', [this.#token, this.queue, this.#options], (stream) => {
      // Cancelled before any holder had it.
      if (this.#cancelling) return this.#member.calls.tell('stopFeed', this.#token);
      const start = this.#options.offset ?? this.#options.arguments?.['x-stream-offset'] ?? 'next';
      if (stream && start === 'next') this.#options.offset = stream.now;
      this.#isStream = stream !== undefined;
      this.#member.resources.set(this.#token, this);
      this.#isFed = true;
      this.#received = this.#allowed = 0;
      this.ask();
    });
  }

  #deliver(copy: Copy): void {
    if (this.#cancelling && !this.#options.noAck) {
      this.#member.calls.tell('settle', 'nack', copy.deliveryTag, false, true);
      return;
    }
    this.#received += costOf(copy);
    if (this.#isStream) this.#options.offset = Number(copy.properties.headers['x-stream-offset']) + 1;
    this.#sink.deliver(new CopiedMessage(copy, this.#member.session, this.consumerTag));
    this.ask();
  }

  #end(error?: Error): boolean {
    this.#cancelling ??= Promise.resolve();
    this.#isFed = false;
    this.#member.resources.delete(this.#token);
    this.#onEnd();
    return this.#sink.end(error);
  }
}

/** Asks the holder for each message only when it is asked for one, so leaving the loop loses none. */
export class Reader implements SharedMessages {
  readonly #subscription: Subscription;
  readonly #waiting: ((message: Message | undefined) => void)[] = [];
  #isDone = false;
  #error: Error | undefined;

  constructor(subscribe: (sink: Sink) => Subscription) {
    this.#subscription = subscribe({
      room: () => Math.min(this.#waiting.length, 1),
      deliver: (message) => this.#waiting.shift()?.(message),
      end: (error) => this.#end(error),
    });
    this.#subscription.started.catch((error) => this.#end(error));
  }

  get consumerTag(): string {
    return this.#subscription.consumerTag;
  }

  readonly cancel = (): Promise<void> => this.#subscription.cancel();

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<Message, undefined>> {
    const value = await new Promise<Message | undefined>((resolve) => {
      if (this.#isDone) return resolve(undefined);
      this.#waiting.push(resolve);
      this.#subscription.ask();
    });
    if (value) return { done: false, value };
    const error = this.#error;
    this.#error = undefined;
    if (error) throw error;
    return { done: true, value };
  }

  async return(): Promise<IteratorResult<Message, undefined>> {
    await this.cancel();
    return { done: true, value: undefined };
  }

  #end(error: Error | undefined): true {
    this.#isDone = true;
    this.#error ??= error;
    for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    return true;
  }
}
