import { type Chunks, isOverQuota, within } from './chunks.ts';

/** The log's segments are numbered from 1. The reserve's chunks are keyed by where they end, so the last key is its size. */
const SEGMENT = 0;
const MIN_SIZE = 256 * 2 ** 10;
const MAX_SIZE = 16 * 2 ** 20;
/** Chromium takes megabytes for itself while it deletes small chunks, so this many times the need is held if it fits. */
const MARGIN = 8;
/** The most that `getRandomValues` gives at once. */
const RANDOM_BLOCK = 2 ** 16;

/** Random, because the browser compresses what it stores. */
function filler(size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  for (let start = 0; start < size; start += RANDOM_BLOCK) {
    crypto.getRandomValues(bytes.subarray(start, start + RANDOM_BLOCK));
  }
  return bytes;
}

/**
 * Room that is held back from the origin's quota, because even an ack must be written before it frees anything.
 * Knowing the quota would not do: Chromium does not tell it, and the origin's other data can use it up.
 */
export class Reserve {
  readonly #chunks: Chunks;
  #size: number;
  /** The need that it was last sized for. */
  #needed = 0;

  private constructor(chunks: Chunks, size: number) {
    this.#chunks = chunks;
    this.#size = size;
  }

  static async find(chunks: Chunks): Promise<Reserve> {
    const keys = await chunks.keys(within(SEGMENT));
    return new Reserve(chunks, keys.at(-1)?.[1] ?? 0);
  }

  /** Holds at least what it takes to drain a log of that size. If there is no room, it rejects and keeps what it had. */
  async holdFor(logSize: number): Promise<void> {
    if (this.#size > MIN_SIZE && logSize < MIN_SIZE) await this.release();
    // Half the log, since compaction copies what is in use only once there is more garbage than that.
    const needed = Math.min(Math.max(2 ** Math.floor(Math.log2(logSize / 2)), MIN_SIZE), MAX_SIZE);
    if (needed <= this.#needed) return;
    await this.#growTo(needed);
    this.#needed = needed;
    try {
      if (needed > MIN_SIZE) await this.#growTo(Math.min(MARGIN * needed, MAX_SIZE));
    } catch (error) {
      if (!isOverQuota(error)) throw error;
    }
  }

  async release(): Promise<void> {
    await this.#chunks.drop([within(SEGMENT)]);
    this.#size = this.#needed = 0;
  }

  async #growTo(size: number): Promise<void> {
    if (size <= this.#size) return;
    await this.#chunks.put([[[SEGMENT, size], filler(size - this.#size)]]);
    this.#size = size;
  }
}
