import { HEAD_SIZE } from '../codec/item.ts';
import { BrokerError, closedError } from '../errors.ts';
import type { Message, Recipient } from '../message.ts';
import { type Batch, isMessage } from './batch.ts';
import { type Core, Item } from './core.ts';
import type { Engine } from './engine.ts';
import { isThenable } from './error-route.ts';

/** A consumer, as the engine sees it. */
export interface Receiver extends Recipient {
  readonly channel: { readonly id: number };
  readonly queue: string;
  readonly noAck: boolean;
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
  /** Its place in `running`. */
  index: number;
}

/** Takes the core's notices, in its order, to the handlers, channels and connections that they are for. */
export class Deliveries {
  readonly #engine: Engine;
  readonly receivers = new Map<number, Receiver>();
  /** Told when the broker closes a channel or a connection, by its handle. */
  readonly channels = new Map<number, (error: BrokerError) => void>();
  readonly connections = new Map<number, (error: BrokerError) => void>();
  /** In no order. A `Set` that changes this often keeps what has left it alive, and doubles a handler's cost. */
  readonly running: Running[] = [];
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
    const { lead } = engine;
    let token = 0;
    let receiver: Receiver | undefined;
    for (let count = 0; count < most; count++) {
      const batch = this.#batch;
      const kind = batch?.kind();
      if (batch === undefined || kind === undefined) {
        if (!engine.isOpen || !this.#refill(core)) return false;
        continue;
      }
      const next = batch.token();
      if (next !== token) receiver = this.receivers.get(next);
      token = next;
      if (!isMessage(kind)) {
        this.#tell(core, batch, receiver);
      } else if (
        receiver &&
        (lead.follows(receiver.channel.id) || lead.begin(engine.parts().core, receiver.channel.id))
      ) {
        this.#handle(receiver, batch.message(lead.deliver(!receiver.noAck), receiver));
      } else {
        // A handler has cancelled a consumer, and its messages in the rest of the batch are back in their queue.
        this.#batch = undefined;
      }
    }
    engine.catchUp();
    return engine.isOpen;
  }

  #refill(core: Core): boolean {
    const { batches } = this.#engine.parts();
    const length = core.nextBatch();
    this.#batch = length > 0 ? batches.copy(length) : undefined;
    return length > 0;
  }

  #handle(receiver: Receiver, message: Message): void {
    this.#engine.dispatcher.activity++;
    const { handler } = receiver;
    try {
      const result = handler(message);
      if (isThenable(result)) this.#await(result, { receiver, message, index: this.running.length });
    } catch (error) {
      this.#engine.errors.report(error);
    }
  }

  #await(result: PromiseLike<unknown>, running: Running): void {
    const settle = (): void => {
      const last = this.running.pop() as Running;
      if (last !== running) this.running[running.index] = last;
      last.index = running.index;
      this.#engine.dispatcher.activity++;
      this.#engine.dispatcher.stir();
    };
    this.running.push(running);
    Promise.resolve(result).then(settle, (error) => {
      this.#engine.errors.report(error);
      settle();
    });
  }

  #tell(core: Core, batch: Batch, receiver: Receiver | undefined): void {
    const kind = batch.kind();
    this.#engine.catchUp();
    if (!core.batchHolds()) {
      this.#batch = undefined;
      return;
    }
    this.#engine.attend(core.catchUp(1, 0));
    batch.skip(HEAD_SIZE);
    if (kind === Item.Cancelled) {
      receiver?.cancelled();
    } else {
      const close = (kind === Item.ChannelClosed ? this.channels : this.connections).get(batch.f64());
      const error = new BrokerError(batch.u16(), batch.text(batch.u32()));
      close?.(error);
    }
  }

  close(): void {
    const error = closedError('broker');
    for (const close of [...this.connections.values(), ...this.channels.values()]) close(error);
    this.#batch = undefined;
  }
}
