import type { Handler } from '../channel/consumer.ts';
import type { ChannelMethods, QueueStatus } from '../channel/methods.ts';
import { addressReply } from '../channel/requests.ts';
import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { toJson } from '../codec/json.ts';
import type { Listener } from '../engine/error-route.ts';
import type { PipeClient, PipeOptions } from '../engine/pipe.ts';
import { Explanation } from '../explanation.ts';
import type { Message, PeekedMessage } from '../message.ts';
import { OPEN_PIPE, type WebPipe } from '../net/pipes.ts';
import type { Settings } from '../shovel/options.ts';
import type { Shovel } from '../shovel/shovel.ts';
import type { Inspection } from '../types/inspection.ts';
import type { Body, FieldTable, PublishOptions, RequestOptions } from '../types/message.ts';
import type { ConsumeOptions, ExchangeOptions, ExchangeType, QueueOptions } from '../types/options.ts';
import type { SharedConsumer, SharedMessages } from './consumer.ts';
import { Consumers } from './consumers.ts';
import { CopiedMessage } from './copies.ts';
import { Declarations } from './declarations.ts';
import { TakeoverError } from './errors.ts';
import type { Member } from './member.ts';
import { TabPipe } from './pipe.ts';
import { TabShovel } from './shovel.ts';

/** The method by which `shovel` starts one on a shared broker. */
export const START_SHOVEL: unique symbol = Symbol.for('leveret.startShovel');

const eventName = check.oneOf('error');

/** A JSON value is written out here, because a clone of it would lose its `toJSON`. */
function encode<Options extends PublishOptions>(body: Body, options?: Options): [Body, Options | undefined] {
  const content = typeof body === 'string' ? body : asBytes(body);
  if (content !== undefined) return [content, options];
  const given = options === undefined ? {} : check.record(options, 'options');
  return [toJson(body), { ...given, contentType: given.contentType ?? 'application/json' } as Options];
}

/**
 * One stored broker for all the tabs and workers of an origin.
 *
 * It has the channel methods of a `Broker`. Calls run in the order that they are made, and each resolves once what it
 * did is stored. One that a takeover leaves in doubt rejects with a `TakeoverError`.
 */
export class SharedBroker implements Record<keyof ChannelMethods, unknown>, AsyncDisposable {
  readonly #member: Member;
  readonly #declarations: Declarations;
  readonly #consumers: Consumers;
  /** Why a publish since the last `waitForConfirms` may not be stored. */
  #doubt: TakeoverError | undefined;
  #confirming = 0;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(member: Member) {
    this.#member = member;
    this.#declarations = new Declarations(member.calls, (error) => member.errors.report(error));
    this.#consumers = new Consumers(member, this.#declarations);
    member.resources.set(member.newToken(), this.#declarations).set(member.newToken(), this.#consumers);
  }

  /** Whether it is this one that holds the store at the moment. */
  get isHolder(): boolean {
    return this.#member.isHolder;
  }

  /** Makes an exchange. One that is not durable is declared again after a takeover. */
  declareExchange(name: string, type: ExchangeType | (string & {}), options?: ExchangeOptions): Promise<void> {
    return this.#declarations.declareExchange(name, type, options);
  }

  /** Rejects with 404 unless the exchange exists. */
  checkExchange(name: string): Promise<void> {
    return this.#member.calls.make('always', 'checkExchange', [name]);
  }

  deleteExchange(name: string, options?: { ifUnused?: boolean }): Promise<void> {
    return this.#member.calls.make('unless-run', 'deleteExchange', [name, options], () =>
      this.#declarations.forgetExchange(name),
    );
  }

  /** Makes a queue. An exclusive one is this tab's. If storage does not keep it, it is declared again after a takeover. */
  declareQueue(name?: string, options?: QueueOptions): Promise<QueueStatus> {
    return this.#declarations.declareQueue(name, options);
  }

  /** Rejects with 404 unless the queue exists. */
  checkQueue(name: string): Promise<QueueStatus> {
    return this.#member.calls.make('always', 'checkQueue', [name]);
  }

  deleteQueue(name: string, options?: { ifUnused?: boolean; ifEmpty?: boolean }): Promise<{ messageCount: number }> {
    return this.#member.calls.make('unless-run', 'deleteQueue', [name, options], (deleted) => {
      this.#declarations.forgetQueue(name);
      return deleted;
    });
  }

  purgeQueue(name: string): Promise<{ messageCount: number }> {
    return this.#member.calls.make('unless-run', 'purgeQueue', [name]);
  }

  bindQueue(queue: string, exchange: string, key?: string, args?: FieldTable): Promise<void> {
    return this.#declarations.bind('bindQueue', [queue, exchange, key, args]);
  }

  unbindQueue(queue: string, exchange: string, key?: string, args?: FieldTable): Promise<void> {
    return this.#declarations.unbind('bindQueue', [queue, exchange, key, args]);
  }

  bindExchange(destination: string, source: string, key?: string, args?: FieldTable): Promise<void> {
    return this.#declarations.bind('bindExchange', [destination, source, key, args]);
  }

  unbindExchange(destination: string, source: string, key?: string, args?: FieldTable): Promise<void> {
    return this.#declarations.unbind('bindExchange', [destination, source, key, args]);
  }

  /** Resolves with the number of queues reached, once the message is stored. It is never sent twice. */
  async publish(exchange: string, routingKey: string, body: Body, options?: PublishOptions): Promise<number> {
    try {
      return await this.#member.calls.make('unless-run', 'publish', [exchange, routingKey, ...encode(body, options)]);
    } catch (error) {
      if (error instanceof TakeoverError) this.#doubt = error;
      throw error;
    }
  }

  /** Publishes to one queue by its name, through the default exchange. */
  async sendToQueue(queue: string, body: Body, options?: PublishOptions): Promise<number> {
    return this.publish('', check.name(queue, 'queue'), body, options);
  }

  /** Resolves once all that this tab has done is stored. Rejects if a takeover has struck a publish since the last call. */
  async waitForConfirms(): Promise<void> {
    this.#confirming++;
    try {
      await this.#member.calls.make('always', 'barrier', []);
      if (this.#doubt) throw this.#doubt;
    } finally {
      // All who wait together are told.
      if (--this.#confirming === 0) this.#doubt = undefined;
    }
  }

  /** Calls `handler` with each message. The consumer carries on through takeovers. */
  consume(queue: string, handler: Handler, options?: ConsumeOptions): Promise<SharedConsumer> {
    return this.#consumers.consume(queue, handler, options);
  }

  /** Like `consume`, for `for await`. A refusal comes out of the loop. */
  messages(queue: string, options?: ConsumeOptions): SharedMessages {
    return this.#consumers.messages(queue, options);
  }

  /** Ends one of this tab's consumers. An unknown tag is no error. */
  cancel(consumerTag: string): Promise<void> {
    return this.#consumers.cancel(consumerTag);
  }

  /** Takes the next message, if there is one. */
  get(queue: string, options?: { noAck?: boolean }): Promise<Message | undefined> {
    // What an old holder gave out and nobody acknowledged is back in its queue.
    const resend = options?.noAck ? 'unless-run' : 'always';
    return this.#member.calls.make(
      resend,
      'getCopy',
      [queue, options],
      (copy) => copy && new CopiedMessage(copy, this.#member.session),
    );
  }

  /** If a takeover comes first it rejects, though never as an uncaught error, and the message may come again. */
  ack(message: Message, allUpTo?: boolean): Promise<void> {
    return this.#consumers.settle('ack', message, allUpTo);
  }

  nack(message: Message, allUpTo?: boolean, requeue?: boolean): Promise<void> {
    return this.#consumers.settle('nack', message, allUpTo, requeue);
  }

  reject(message: Message, requeue?: boolean): Promise<void> {
    return this.#consumers.settle('reject', message, requeue);
  }

  /** Requeues every message that this tab has not acknowledged. */
  recover(): Promise<void> {
    return this.#member.calls.make('always', 'recover', []);
  }

  /** Limits the unacknowledged messages of each of this tab's later consumers or, if `global`, of all together. */
  prefetch(count: number, global = false): Promise<void> {
    return this.#consumers.prefetch(count, global);
  }

  /** Publishes a message and waits for its `reply`, from this tab or any other. */
  async request(exchange: string, routingKey: string, body: Body, options?: RequestOptions): Promise<Message> {
    return new CopiedMessage(
      await this.#member.calls.make('unless-run', 'requestCopy', [exchange, routingKey, ...encode(body, options)]),
    );
  }

  /** Answers a request. It does not acknowledge it. */
  async reply(message: Message, body: Body, options?: PublishOptions): Promise<number> {
    const [replyTo, addressed] = addressReply(message, options);
    return this.publish('', replyTo, body, addressed);
  }

  /** A queue's ready messages, all of them or the first `limit`. It disturbs nothing. */
  async peek(queue: string, options?: { limit?: number }): Promise<PeekedMessage[]> {
    const copies = await this.#member.calls.make('always', 'peekCopies', [queue, options]);
    return copies.map(
      ([copy, value]) => Object.defineProperty<Message>(new CopiedMessage(copy), 'traceId', { value }) as PeekedMessage,
    );
  }

  /** Where a publish would go and why. Nothing is published. */
  async explain(exchange: string, routingKey: string, options?: PublishOptions): Promise<Explanation> {
    const route = await this.#member.calls.make('always', 'explain', [exchange, routingKey, options]);
    return new Explanation(exchange, routingKey, route);
  }

  /** A plain-data view of everything, or of one part. */
  inspect(): Promise<Inspection>;
  inspect<Part extends keyof Inspection>(part: Part): Promise<Inspection[Part]>;
  inspect(part?: keyof Inspection): Promise<unknown> {
    return this.#member.calls.make('always', 'inspect', [part]);
  }

  /** Listens for what this tab's handlers throw, and for failures of the store while this tab holds it. */
  on(event: 'error', listener: Listener<unknown>): this {
    eventName(event, 'event');
    check.callback(listener, 'listener');
    this.#member.errors.listeners.add(listener);
    return this;
  }

  /** Undoes `on`. */
  off(event: 'error', listener: Listener<unknown>): this {
    eventName(event, 'event');
    this.#member.errors.listeners.delete(listener);
    return this;
  }

  /** Finishes this tab's calls, requeues what it holds, and hands the store to another tab. Closing it again is harmless. */
  close(): Promise<void> {
    this.#closing ??= this.#member.leave();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal For `intercept` and `createWebSocket`. */
  [OPEN_PIPE](client: PipeClient, options: PipeOptions): WebPipe {
    return new TabPipe(this.#member, client, options);
  }

  /** @internal */
  [START_SHOVEL](settings: Settings): Promise<Shovel> {
    return TabShovel.start(this.#member, settings);
  }
}
