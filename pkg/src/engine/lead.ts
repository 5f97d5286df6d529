import type { Core } from './core.ts';

/**
 * How far handlers have got ahead of the core. A call into wasm for each delivery and each ack would cost more than
 * either does, so those are only counted here, until the core is next needed for anything else.
 */
export class Lead {
  /** Set from the core's signals: an ack must not wait, since its time counts. */
  isTimed = false;
  /** The channel of the deliveries that the core has not heard of. Zero while there are none. */
  #channel = 0;
  #tag = 0;
  #handled = 0;
  /** The first of them, that many, are acked. */
  #acked = 0;
  #needsAck = false;

  isAhead(): boolean {
    return this.#handled !== 0;
  }

  /** Whether a delivery on `channel` can be counted with those before it. */
  follows(channel: number): boolean {
    return channel === this.#channel;
  }

  /** Starts a run of deliveries on `channel`. Returns false if the batch is out of date. */
  begin(core: Core, channel: number): boolean {
    if (!core.batchHolds()) return false;
    this.#channel = channel;
    this.#tag = core.upcomingTag(channel) - 1;
    return true;
  }

  /** Counts a delivery, and returns its tag. */
  deliver(needsAck: boolean): number {
    this.#handled++;
    this.#needsAck = needsAck;
    return ++this.#tag;
  }

  /** Counts an ack, if it is of the latest delivery and all before that are acked. Any other is for the core. */
  ack(channel: number, tag: number): boolean {
    const isNext = channel === this.#channel && tag === this.#tag && this.#acked === this.#handled - 1;
    if (!isNext || !this.#needsAck || this.isTimed) return false;
    this.#acked++;
    return true;
  }

  /** Tells the core, and returns its signals. */
  surrender(core: Core): number {
    const signals = core.catchUp(this.#handled, this.#acked);
    this.#channel = this.#handled = this.#acked = 0;
    return signals;
  }
}
