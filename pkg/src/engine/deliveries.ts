import { type BrokerError, closedError, refusalError } from '../errors.ts';
import type { Message, Recipient } from '../message.ts';
import type { Activity } from './activity.ts';
import { type Batch, isMessage } from './batch.ts';
import type { Boundary } from './boundary.ts';
import { Item } from './core.ts';
import { type ErrorRoute, isThenable } from './error-route.ts';

/** A consumer, as the engine sees it. */
export interface Receiver extends Recipient {
  readonly channel: { readonly id: number };
  readonly queue: string;
  readonly noAck: boolean;
  readonly handler: (message: Message) => unknown;
  /** It is read by `for await`, and has something to read. */
  wake(): void;
  /** The broker has ended it. */
  cancelled(): void;
}

/** A consumer that is at work on a message. */
export interface Running {
  readonly receiver: Receiver;
  readonly message: Message;
}

/** A handler whose promise has not settled. */
interface Unsettled extends Running {
  /** Its place in `running`. */
  index: number;
}

/** The code that an iterator has given a message to, until it asks for the next. */
export interface Body extends Running {
  /** The function whose `for await` it is the body of. A loop is sure to ask again or to leave, and others are not. */
  readonly loop: string | undefined;
  isWaitingForIdle: boolean;
}

/** Takes the core's notices, in its order, to the handlers, channels and connections that they are for. */
export class Deliveries {
  /** By token, which is the number that the core sends with each of a consumer's notices. */
  readonly receivers = new Map<number, Receiver>();
  /** Told when the broker closes a channel or a connection, by its handle. */
  readonly channels = new Map<number, (error: BrokerError) => void>();
  readonly connections = new Map<number, (error: BrokerError) => void>();
  /** In no order. A `Set` that changes this often keeps what has left it alive, and doubles a handler's cost. */
  readonly running: Unsettled[] = [];
  readonly bodies = new Set<Body>();
  readonly #boundary: Boundary;
  readonly #errors: ErrorRoute;
  readonly #activity: Activity;
  #lastToken = 0;
  #batch: Batch | undefined;

  constructor(boundary: Boundary, errors: ErrorRoute, activity: Activity) {
    this.#boundary = boundary;
    this.#errors = errors;
    this.#activity = activity;
  }

  newToken(): number {
    this.#lastToken = (this.#lastToken % 0x3fff_ffff) + 1;
    return this.receivers.has(this.#lastToken) ? this.newToken() : this.#lastToken;
  }

  /** Acts on up to `most` notices. Returns whether there may be more. */
  deliver(most: number): boolean {
    const boundary = this.#boundary;
    const { handled } = boundary;
    let token = 0;
    let receiver: Receiver | undefined;
    for (let count = 0; count < most; count++) {
      const batch = this.#batch;
      const kind = batch?.kind();
      if (batch === undefined || kind === undefined) {
        if (!boundary.isOpen || !this.#fetchBatch()) return false;
        continue;
      }
      const next = batch.token();
      if (next !== token) receiver = this.receivers.get(next);
      token = next;
      if (!isMessage(kind)) {
        this.#readEnding(batch, receiver);
      } else if (receiver && (handled.isFor(receiver.channel.id) || this.#startCounting(receiver.channel.id))) {
        this.#runHandler(receiver, batch.message(handled.deliver(!receiver.noAck), receiver));
      } else {
        // A handler has cancelled a consumer, and its messages in the rest of the batch are back in their queue.
        this.#batch = undefined;
      }
    }
    boundary.flushAcks();
    return boundary.isOpen;
  }

  #fetchBatch(): boolean {
    this.#boundary.flushAcks();
    const { core, batches } = this.#boundary.wasm;
    const length = core.nextBatch();
    this.#batch = length > 0 ? batches.copy(length) : undefined;
    return length > 0;
  }

  /** Returns false if the batch is out of date. */
  #startCounting(channel: number): boolean {
    this.#boundary.flushAcks();
    const { core } = this.#boundary.wasm;
    if (!core.isBatchCurrent()) return false;
    this.#boundary.handled.start(channel, core.upcomingTag(channel));
    return true;
  }

  #runHandler(receiver: Receiver, message: Message): void {
    this.#activity.count++;
    const { handler } = receiver;
    try {
      const result = handler(message);
      if (isThenable(result)) this.#watch(result, { receiver, message, index: this.running.length });
    } catch (error) {
      this.#errors.report(error);
    }
  }

  #watch(result: PromiseLike<unknown>, running: Unsettled): void {
    const onSettled = (): void => {
      const last = this.running.pop() as Unsettled;
      if (last !== running) this.running[running.index] = last;
      last.index = running.index;
      this.#activity.note();
    };
    this.running.push(running);
    Promise.resolve(result).then(onSettled, (error) => {
      this.#errors.report(error);
      onSettled();
    });
  }

  /** Acts on a notice that the broker has ended a consumer, a channel or a connection. */
  #readEnding(batch: Batch, receiver: Receiver | undefined): void {
    const kind = batch.kind();
    this.#boundary.flushAcks();
    const { core } = this.#boundary.wasm;
    if (!core.isBatchCurrent()) {
      this.#batch = undefined;
      return;
    }
    const refusal = core.nextRefusal();
    this.#boundary.handleSignals(core.takeHandled(1, 0));
    batch.skipHead();
    if (kind === Item.Cancelled) {
      receiver?.cancelled();
    } else {
      const close = (kind === Item.ChannelClosed ? this.channels : this.connections).get(batch.f64());
      close?.(refusalError(refusal));
    }
  }

  close(): void {
    const error = this.#boundary.failure ?? closedError('broker');
    for (const close of [...this.connections.values(), ...this.channels.values()]) close(error);
    this.#batch = undefined;
  }
}
