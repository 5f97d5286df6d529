import { Reader } from '../codec/reader.ts';
import { bodyAt, HEAD_SIZE, Message, partsSize, type Recipient } from '../message.ts';
import { type Instance, Item } from './core.ts';

/** Small batches share a buffer of this size, since making an `ArrayBuffer` costs as much as several deliveries. */
const POOL_SIZE = 16 << 10;

/** A buffer, with the views that are too slow to make or to ask for once for each message. */
class Block {
  readonly bytes: Uint8Array;
  readonly buffer: ArrayBufferLike;
  readonly view: DataView;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.buffer = bytes.buffer;
    this.view = new DataView(this.buffer);
  }

  message(head: number, tag: number, redelivered: boolean, recipient: Recipient): Message {
    return new Message(this.bytes, head, bodyAt(this.view, this.buffer, head), tag, redelivered, recipient);
  }
}

/** What the core has written for JavaScript, copied out of its memory. The messages in it keep it alive. */
export class Batch extends Reader {
  readonly #block: Block;
  readonly #memory: WebAssembly.Memory;

  constructor(block: Block, start: number, end: number, memory: WebAssembly.Memory) {
    super(block.bytes, start, end);
    this.#block = block;
    this.#memory = memory;
  }

  override i32(): number {
    this.position += 4;
    return this.#block.view.getInt32(this.position - 4);
  }

  override f64(): number {
    this.position += 8;
    return this.#block.view.getFloat64(this.position - 8);
  }

  message(tag: number, redelivered: boolean, recipient: Recipient): Message {
    const address = this.i32();
    const head = this.position;
    const size = partsSize(this.#block.view, head);
    this.position = head + HEAD_SIZE + (address === 0 ? size : 0);
    if (address === 0) return this.#block.message(head, tag, redelivered, recipient);
    return this.#fetch(head, address >>> 0, size).message(0, tag, redelivered, recipient);
  }

  /** A large message is not in the batch but at an address, where it stays only until its notice is taken. */
  #fetch(head: number, address: number, size: number): Block {
    // Starting early leaves room for the head, without the cost of zeroing a new buffer first.
    const bytes = new Uint8Array(new Uint8Array(this.#memory.buffer, address - HEAD_SIZE, HEAD_SIZE + size));
    bytes.set(this.bytes.subarray(head, head + HEAD_SIZE));
    return new Block(bytes);
  }

  /** An item that is known to be a message. */
  item(tag: number, recipient: Recipient): Message {
    const redelivered = this.u8() === Item.Redelivered;
    this.i32();
    return this.message(tag, redelivered, recipient);
  }
}

export class Batches {
  readonly #instance: Instance;
  #heap = new Uint8Array();
  #buffer = this.#heap.buffer;
  #pool: Block | undefined;
  #used = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** The batch that the last call to the core left, given its length. */
  copy(length: number): Batch {
    const { core, memory } = this.#instance;
    // Growing the memory empties every view of it.
    if (this.#heap.length === 0) {
      this.#buffer = memory.buffer;
      this.#heap = new Uint8Array(this.#buffer);
    }
    const source = new Uint8Array(this.#buffer, core.batchAddress(), length);
    if (length > POOL_SIZE / 2) return new Batch(new Block(new Uint8Array(source)), 0, length, memory);
    if (this.#pool === undefined || this.#used + length > this.#pool.bytes.length) {
      this.#pool = new Block(new Uint8Array(POOL_SIZE));
      this.#used = 0;
    }
    this.#pool.bytes.set(source, this.#used);
    this.#used += length;
    return new Batch(this.#pool, this.#used - length, this.#used, memory);
  }
}
