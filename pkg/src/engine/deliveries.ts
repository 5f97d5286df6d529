import { BrokerError, closedError } from '../errors.ts';
import { type Message, NOBODY, type Recipient } from '../message.ts';
import type { Batch } from './batch.ts';
import { type Core, Item } from './core.ts';
import type { Engine } from './engine.ts';
import { isThenable } from './error-route.ts';

/** A consumer, as the engine sees it. */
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

/** Takes the core's notices, in its order, to the handlers, channels and connections that they are for. */
export class Deliveries {
  readonly #engine: Engine;
  readonly receivers = new Map<number, Receiver>();
  /** Told when the broker closes a channel or a connection, by its handle. */
  readonly channels = new Map<number, (error: BrokerError) => void>();
  readonly connections = new Map<number, (error: BrokerError) => void>();
  readonly running = new Set<Running>();
  /** How many iterators have yielded a message and have not been asked for the next. */
  iterating = 0;
  #lastToken = 0;
  #batch: Batch | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  newToken(): number {
    this.#lastToken = (this.#lastToken % 0x3fff_ffff) + 1;
    return this.receivers.has(this.#lastToken) ? this.newToken() : this.#lastToken;
  }

  /** Acts on up to `most` notices. Returns whether there may be more. */
  deliver(core: Core, most: number): boolean {
    const engine = this.#engine;
    let token = 0;
    let receiver: Receiver | undefined;
    for (let count = 0; count < most; count++) {
      if (!engine.isOpen) return false;
      // A handler that transfers a body's buffer to a worker takes the rest of the batch with it.
      const isLost = this.#batch?.bytes.length === 0;
      if (this.#batch === undefined || this.#batch.isDone || isLost) {
        if (isLost) core.forgetBatch();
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
    this.#engine.dispatcher.activity++;
    const { handler } = receiver;
    try {
      const result = handler(message);
      if (isThenable(result)) this.#await(result, { receiver, message });
    } catch (error) {
      this.#engine.errors.report(error);
    }
  }

  #await(result: PromiseLike<unknown>, running: Running): void {
    const settle = (): void => {
      this.running.delete(running);
      this.#engine.dispatcher.activity++;
      this.#engine.dispatcher.stir();
    };
    this.running.add(running);
    result.then(settle, (error) => {
      this.#engine.errors.report(error);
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

  close(): void {
    const error = closedError('broker');
    for (const close of [...this.connections.values(), ...this.channels.values()]) close(error);
    this.#batch = undefined;
  }
}

/** Gives a message its delivery tag, unless its notice turned out to be void. */
export function handOver(message: Message, tag: number): boolean {
  (message as { deliveryTag: number }).deliveryTag = tag;
  return tag > 0;
}
