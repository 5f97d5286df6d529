import * as check from '../check.ts';
import type { Boundary } from '../engine/boundary.ts';
import { Packed, Settling } from '../engine/core.ts';
import { Explanation } from '../explanation.ts';
import { Message, NOBODY, type PeekedMessage, type Recipient } from '../message.ts';
import type { Body, FieldTable, PublishOptions, RequestOptions } from '../types/message.ts';
import type { ConsumeOptions, ExchangeOptions, ExchangeType, QueueOptions } from '../types/options.ts';
import { exchangeSpec, queueSpec } from './arguments.ts';
import { type Consumer, type Handler, Subscription, type Subscriptions } from './consumer.ts';
import type { Link } from './link.ts';
import { MessageIterator, type Messages } from './messages.ts';
import { addressReply, Requests } from './requests.ts';

export interface QueueStatus {
  queue: string;
  /** Ready messages, not counting those out with consumers. */
  messageCount: number;
  consumerCount: number;
}

/** The low bits of what the core returns from a publish or a get are its signals. */
const SIGNAL_BITS = Packed.SignalBits;

/** What a `Broker` and a `Channel` can both do. Names, arguments and meanings follow amqplib. */
export class ChannelMethods {
  readonly #boundary: Boundary;
  readonly #link: Link;
  readonly #subscriptions: Subscriptions = new Map();
  readonly #getter: Recipient;
  #requests: Requests | undefined;

  /** @internal */
  constructor(link: Link) {
    this.#boundary = link.engine.boundary;
    this.#link = link;
    this.#getter = { channel: link, consumerTag: undefined };
  }

  /** Makes an exchange. Declaring the same one again is harmless; with other settings it is refused with 406. */
  declareExchange(name: string, type: ExchangeType | (string & {}), options?: ExchangeOptions): void {
    const { durable, autoDelete, internal, table } = exchangeSpec(options);
    const length = this.#table(table);
    this.#link.call((core, id) =>
      core.declareExchange(
        id,
        check.name(name, 'name'),
        check.name(type, 'type'),
        durable,
        autoDelete,
        internal,
        length,
      ),
    );
  }

  /** Throws 404 unless the exchange exists. */
  checkExchange(name: string): void {
    this.#link.call((core, id) => core.checkExchange(id, check.name(name, 'name')));
  }

  /** With `ifUnused`, it is refused while the exchange has bindings. */
  deleteExchange(name: string, options?: { ifUnused?: boolean }): void {
    const { ifUnused = false } = check.options(options, { ifUnused: check.flag });
    this.#link.call((core, id) => core.deleteExchange(id, check.name(name, 'name'), ifUnused));
  }

  /** Makes a queue, with a generated name if it is given none. Declaring the same one again is harmless. */
  declareQueue(name = '', options?: QueueOptions): QueueStatus {
    const { durable, autoDelete, exclusive, table } = queueSpec(options);
    const length = this.#table(table);
    return this.#link.call((core, id) =>
      core.declareQueue(id, check.name(name, 'name'), durable, autoDelete, exclusive, length),
    );
  }

  /** Throws 404 unless the queue exists. */
  checkQueue(name: string): QueueStatus {
    return this.#link.call((core, id) => core.checkQueue(id, check.name(name, 'name')));
  }

  /** Cancels its consumers, and says how many ready messages went with it. */
  deleteQueue(name: string, options?: { ifUnused?: boolean; ifEmpty?: boolean }): { messageCount: number } {
    const { ifUnused = false, ifEmpty = false } = check.options(options, { ifUnused: check.flag, ifEmpty: check.flag });
    return {
      messageCount: this.#link.call((core, id) => core.deleteQueue(id, check.name(name, 'name'), ifUnused, ifEmpty)),
    };
  }

  /** Drops a queue's ready messages, and says how many there were. */
  purgeQueue(name: string): { messageCount: number } {
    return { messageCount: this.#link.call((core, id) => core.purgeQueue(id, check.name(name, 'name'))) };
  }

  /** Has `exchange` send to `queue` what matches `key` or, in a headers exchange, `args`. */
  bindQueue(queue: string, exchange: string, key?: string, args?: FieldTable): void {
    this.#bind('bind', 'queue', check.name(queue, 'queue'), check.name(exchange, 'exchange'), key, args);
  }

  /** Undoes `bindQueue`, given the same arguments. */
  unbindQueue(queue: string, exchange: string, key?: string, args?: FieldTable): void {
    this.#bind('unbind', 'queue', check.name(queue, 'queue'), check.name(exchange, 'exchange'), key, args);
  }

  /** Has `source` send on to `destination` what matches `key` or, in a headers exchange, `args`. */
  bindExchange(destination: string, source: string, key?: string, args?: FieldTable): void {
    this.#bind('bind', 'exchange', check.name(destination, 'destination'), check.name(source, 'source'), key, args);
  }

  /** Undoes `bindExchange`, given the same arguments. */
  unbindExchange(destination: string, source: string, key?: string, args?: FieldTable): void {
    this.#bind('unbind', 'exchange', check.name(destination, 'destination'), check.name(source, 'source'), key, args);
  }

  #bind(
    action: 'bind' | 'unbind',
    to: 'queue' | 'exchange',
    destination: string,
    source: string,
    key = '',
    args?: FieldTable,
  ): void {
    const length = this.#table(args);
    this.#link.call((core, id) =>
      core.bind(id, destination, source, check.name(key, 'key'), to === 'exchange', action === 'unbind', length),
    );
  }

  #table(table: FieldTable | undefined): number {
    return this.#boundary.wasm.inbox.writeTable(table, 'arguments');
  }

  /**
   * Publishes a copy of `body`, and returns the number of queues reached.
   *
   * Throws 312 if it is `mandatory` and reaches none, and 506 if a full queue refuses it or publishers are blocked.
   * Neither closes the channel.
   */
  publish(exchange: string, routingKey: string, body: Body, options?: PublishOptions): number {
    const boundary = this.#boundary;
    boundary.flushAcks();
    const { core, inbox } = boundary.wasm;
    inbox.writeMessage(exchange, routingKey, body, options);
    const result = core.publish(
      this.#link.id,
      inbox.exchangeLength,
      inbox.routingKeyLength,
      inbox.propertiesLength,
      inbox.notesLength,
      inbox.length,
      inbox.edition,
      inbox.isMandatory,
    );
    if (result < 0) this.#link.refused();
    boundary.handleSignals(result);
    return result >> SIGNAL_BITS;
  }

  /** Publishes to one queue by its name, through the default exchange. */
  sendToQueue(queue: string, body: Body, options?: PublishOptions): number {
    return this.publish('', check.name(queue, 'queue'), body, options);
  }

  /** Resolves once all that has been published so far is safe: at once in memory, or when storage has synced it. */
  waitForConfirms(): Promise<void> {
    return this.#link.engine.synced();
  }

  /** Calls `handler` with each message, soon after it arrives and never inside the call that sent it. */
  consume(queue: string, handler: Handler, options?: ConsumeOptions): Consumer {
    check.callback(handler, 'handler');
    const { consumerTag, cancel } = new Subscription(this.#link, this.#subscriptions, queue, handler, options);
    return { consumerTag, cancel };
  }

  /** Like `consume`, for `for await`. */
  messages(queue: string, options?: ConsumeOptions): Messages {
    return new MessageIterator(this.#link, this.#subscriptions, queue, options);
  }

  /** Ends a consumer. An unknown tag is no error. */
  cancel(consumerTag: string): void {
    this.#link.call((core, id) => core.cancel(id, check.name(consumerTag, 'consumerTag')));
    this.#subscriptions.get(consumerTag)?.end();
  }

  /** Takes the next message, if there is one. */
  get(queue: string, options?: { noAck?: boolean }): Message | undefined {
    const noAck = options !== undefined && check.options(options, { noAck: check.flag }).noAck === true;
    this.#boundary.flushAcks();
    const { core, inbox, batches } = this.#boundary.wasm;
    const result = core.get(this.#link.id, inbox.writeQueue(queue), noAck);
    if (result < 0) this.#link.refused();
    const length = (result / (1 << SIGNAL_BITS)) | 0;
    const batch = length > 0 ? batches.copy(length) : undefined;
    this.#boundary.handleSignals(result | 0);
    return batch?.message(batch.f64(), this.#getter);
  }

  /** Acknowledges a message or, with `allUpTo`, every one delivered on this channel up to it. */
  ack(message: Message, allUpTo = false): void {
    this.#settle(message, allUpTo, Settling.Ack, false);
  }

  /** Gives a message back to its queue or, if `requeue` is false, has it dead-lettered or dropped. */
  nack(message: Message, allUpTo = false, requeue = true): void {
    this.#settle(message, allUpTo, Settling.Nack, check.flag(requeue, 'requeue'));
  }

  /** `nack`, for one message. On 4.3 it counts toward a delivery limit, which `nack` does not. */
  reject(message: Message, requeue = true): void {
    this.#settle(message, false, Settling.Reject, check.flag(requeue, 'requeue'));
  }

  #settle(message: Message, allUpTo: boolean, how: Settling, requeue: boolean): void {
    const link = this.#link;
    const channel = Message.channelOf(message);
    if (channel === false) throw check.wrongType('message', 'a delivered message', message);
    if (channel !== link) link.call((core, id) => core.refuseTag(id, message.deliveryTag));
    if (how === Settling.Ack && allUpTo === false && this.#boundary.handled.ack(link.id, message.deliveryTag)) return;
    this.#boundary.flushAcks();
    const { core } = this.#boundary.wasm;
    const result = core.settle(link.id, message.deliveryTag, check.flag(allUpTo, 'allUpTo'), how, requeue);
    if (result < 0) link.refused();
    this.#boundary.handleSignals(result);
  }

  /** Requeues every message that this channel has not acknowledged. */
  recover(): void {
    this.#link.call((core, id) => core.recover(id));
  }

  /** Limits the unacknowledged messages of each consumer started from now on or, if `global`, of all together. */
  prefetch(count: number, global = false): void {
    this.#link.call((core, id) => core.prefetch(id, check.short(count, 'count'), check.flag(global, 'global')));
  }

  /** Publishes a message and waits for its `reply`. Rejects with 312 if it reaches no queue, or with a `TimeoutError`. */
  async request(exchange: string, routingKey: string, body: Body, options?: RequestOptions): Promise<Message> {
    this.#requests ??= new Requests(this, this.#link);
    return this.#requests.send(exchange, routingKey, body, options);
  }

  /** Answers a request, from `request` or from any client that set `replyTo`. It does not acknowledge the request. */
  reply(message: Message, body: Body, options?: PublishOptions): number {
    const [replyTo, addressed] = addressReply(message, options);
    return this.publish('', replyTo, body, addressed);
  }

  /** A queue's ready messages in the order that they would be delivered, all of them or the first `limit`. It disturbs nothing. */
  peek(queue: string, options?: { limit?: number }): PeekedMessage[] {
    const { limit = 0xffff_ffff } = check.options(options, { limit: check.long });
    const batch = this.#link.call((core, id) =>
      this.#boundary.wasm.batches.copy(core.peek(id, check.name(queue, 'queue'), limit)),
    );
    const messages: PeekedMessage[] = [];
    while (!batch.isDone()) {
      // Not enumerable, so that the same message in two brokers compares as equal.
      messages.push(
        Object.defineProperty(batch.message(0, NOBODY), 'traceId', { value: batch.f64() }) as PeekedMessage,
      );
    }
    return messages;
  }

  /** Where a publish would go and why, binding by binding. Nothing is published. */
  explain(exchange: string, routingKey: string, options?: PublishOptions): Explanation {
    const { inbox } = this.#boundary.wasm;
    inbox.writeMessage(exchange, routingKey, '', options);
    const route = this.#link.call((core, id) =>
      core.explain(
        id,
        inbox.exchangeLength,
        inbox.routingKeyLength,
        inbox.propertiesLength,
        inbox.notesLength,
        inbox.length,
        inbox.edition,
      ),
    );
    return new Explanation(exchange, routingKey, route);
  }
}
