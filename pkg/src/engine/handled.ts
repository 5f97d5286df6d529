import type { Core } from './core.ts';

/**
 * Counts the deliveries that handlers have had, and acked, and that the core has not been told of. A call into wasm
 * for each would cost more than the delivery does, so they are reported together when the core is next needed.
 */
export class HandledCount {
  /** Set from the core's signals: the time of an ack matters, so each must be reported at once. */
  isTimed = false;
  /** The channel of these deliveries. Zero while there are none. */
  #channel = 0;
  #lastTag = 0;
  #delivered = 0;
  /** The first of them, that many, are acked. */
  #acked = 0;
  #needsAck = false;

  isEmpty(): boolean {
    return this.#delivered === 0;
  }

  /** Whether a delivery on `channel` can be counted with those before it. */
  isFor(channel: number): boolean {
    return channel === this.#channel;
  }

  /** Starts to count deliveries on `channel`. The count must be empty. */
  start(channel: number, firstTag: number): void {
    this.#channel = channel;
    this.#lastTag = firstTag - 1;
  }

  /** Counts a delivery, and returns its tag. */
  deliver(needsAck: boolean): number {
    this.#delivered++;
    this.#needsAck = needsAck;
    return ++this.#lastTag;
  }

  /** Counts an ack, if it is of the latest delivery and all before that are acked. Any other must go to the core. */
  ack(channel: number, tag: number): boolean {
    const isNext = channel === this.#channel && tag === this.#lastTag && this.#acked === this.#delivered - 1;
    if (!isNext || !this.#needsAck || this.isTimed) return false;
    this.#acked++;
    return true;
  }

  /** Empties the count into the core, and returns its signals. */
  report(core: Core): number {
    const signals = core.takeHandled(this.#delivered, this.#acked);
    this.#channel = this.#delivered = this.#acked = 0;
    return signals;
  }
}
