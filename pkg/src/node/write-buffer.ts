import type { Copier } from '../engine/transport.ts';

/** A larger buffer is not worth keeping. */
const MAX_KEPT = 1 << 20;

/**
 * Lends one buffer to write after write. The kernel takes most writes at once, and a new buffer for each costs more
 * in page faults and garbage collection than the broker's own work on the messages in it.
 */
export class WriteBuffer implements Copier {
  #spare: ArrayBufferLike | undefined;

  copy(view: Uint8Array): Uint8Array {
    const spare = this.#spare;
    if (spare === undefined || spare.byteLength < view.length) return new Uint8Array(view);
    this.#spare = undefined;
    const bytes = new Uint8Array(spare, 0, view.length);
    bytes.set(view);
    return bytes;
  }

  /** For what `copy` returned, once nothing else refers to it. */
  giveBack({ buffer }: Uint8Array): void {
    if (buffer.byteLength <= MAX_KEPT) this.#spare = buffer;
  }
}
