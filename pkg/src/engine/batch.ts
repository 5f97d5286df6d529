import { Reader } from '../codec/reader.ts';
import { HEAD_SIZE, Message, partsSize, type Recipient } from '../message.ts';
import { type Instance, Item } from './core.ts';

/** Small batches share a buffer of this size, since making an `ArrayBuffer` costs as much as several deliveries. */
const POOL_SIZE = 16 << 10;

/** What the core has written for JavaScript, copied out of its memory. The messages in it keep it alive. */
export class Batch extends Reader {
  readonly #buffer: ArrayBufferLike;
  readonly #memory: WebAssembly.Memory;

  constructor(bytes: Uint8Array, buffer: ArrayBufferLike, start: number, end: number, memory: WebAssembly.Memory) {
    super(bytes, start, end);
    this.#buffer = buffer;
    this.#memory = memory;
  }

  /** A large message is not in the batch but at an address, where it stays only until its notice is taken. */
  message(tag: number, redelivered: boolean, recipient: Recipient): Message {
    const address = this.u32();
    const head = this.position;
    const size = partsSize(this.bytes, head);
    this.position += HEAD_SIZE + (address === 0 ? size : 0);
    if (address === 0) return new Message(this.bytes, this.#buffer, head, tag, redelivered, recipient);

    const bytes = new Uint8Array(HEAD_SIZE + size);
    bytes.set(this.bytes.subarray(head, head + HEAD_SIZE));
    bytes.set(new Uint8Array(this.#memory.buffer, address, size), HEAD_SIZE);
    return new Message(bytes, bytes.buffer, 0, tag, redelivered, recipient);
  }

  /** An item that is known to be a message. */
  item(tag: number, recipient: Recipient): Message {
    const redelivered = this.u8() === Item.Redelivered;
    this.u32();
    return this.message(tag, redelivered, recipient);
  }
}

export class Batches {
  readonly #instance: Instance;
  #heap = new ArrayBuffer(0);
  #buffer = new ArrayBuffer(0);
  #pool = new Uint8Array(this.#buffer);
  #used = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** The batch that the last call to the core left, given its length. */
  copy(length: number): Batch {
    const { core, memory } = this.#instance;
    if (this.#heap.byteLength === 0) this.#heap = memory.buffer;
    const source = new Uint8Array(this.#heap, core.batchAddress(), length);
    if (length > POOL_SIZE / 2) {
      const bytes = source.slice();
      return new Batch(bytes, bytes.buffer, 0, length, memory);
    }
    if (this.#used + length > this.#pool.length) {
      this.#buffer = new ArrayBuffer(POOL_SIZE);
      this.#pool = new Uint8Array(this.#buffer);
      this.#used = 0;
    }
    this.#pool.set(source, this.#used);
    this.#used += length;
    return new Batch(this.#pool, this.#buffer, this.#used - length, this.#used, memory);
  }
}
