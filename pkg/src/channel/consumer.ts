import * as check from '../check.ts';
import type { Receiver } from '../engine/deliveries.ts';
import type { BrokerError } from '../errors.ts';
import type { Message } from '../message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import { consumerSpec } from './arguments.ts';
import type { Link } from './link.ts';

/** If it returns a promise, `idle` waits for it. */
export type Handler = (message: Message) => unknown;

export interface Consumer {
  readonly consumerTag: string;
  /** Stops deliveries. What was delivered stays unacknowledged, and the rest stays in the queue. */
  cancel(): void;
}

/** The `for await` loop that reads a consumer, which has an outbox of its own. */
export interface Reader {
  readonly token: number;
  readonly outbox: number;
  wake(): void;
  end(error?: BrokerError): void;
}

/** A channel's consumers, by tag. */
export type Subscriptions = Map<string, Subscription>;

export class Subscription implements Receiver {
  readonly channel: Link;
  readonly queue: string;
  readonly noAck: boolean;
  readonly handler: Handler;
  readonly consumerTag: string;
  readonly #all: Subscriptions;
  readonly #token: number;
  readonly #reader: Reader | undefined;
  readonly #onCancel: (() => unknown) | undefined;

  constructor(
    link: Link,
    all: Subscriptions,
    queue: string,
    handler: Handler,
    options?: ConsumeOptions,
    reader?: Reader,
  ) {
    const { engine } = link;
    const { table, noAck, exclusive, consumerTag = '', prefetch, onCancel } = consumerSpec(options);
    this.channel = link;
    this.queue = check.name(queue, 'queue');
    this.noAck = noAck;
    this.handler = handler;
    this.#all = all;
    this.#reader = reader;
    this.#onCancel = onCancel;
    this.#token = reader?.token ?? engine.deliveries.newToken();
    const length = engine.boundary.wasm.inbox.writeTable(table, 'arguments');
    this.consumerTag = link.call((core, id) =>
      core.consume(id, queue, consumerTag, noAck, exclusive, prefetch, this.#token, reader?.outbox, length),
    );
    engine.deliveries.receivers.set(this.#token, this);
    all.set(this.consumerTag, this);
    link.onClose.add(this.end);
  }

  readonly cancel = (): void => {
    if (this.#all.get(this.consumerTag) !== this) return;
    if (this.channel.isOpen) this.channel.call((core, id) => core.cancel(id, this.consumerTag));
    this.end();
  };

  wake(): void {
    this.#reader?.wake();
  }

  cancelled(): void {
    this.end();
    if (this.#onCancel) this.channel.engine.errors.guard(this.#onCancel);
  }

  /** The core has no such consumer any more. */
  readonly end = (error?: BrokerError): void => {
    this.channel.onClose.delete(this.end);
    if (this.#all.get(this.consumerTag) === this) this.#all.delete(this.consumerTag);
    this.channel.engine.deliveries.receivers.delete(this.#token);
    this.#reader?.end(error);
  };
}
