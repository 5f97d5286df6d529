import { Head } from '../../generated/core.js';
import { Block } from '../codec/block.ts';
import { Reader } from '../codec/reader.ts';
import { Message, type Recipient } from '../message.ts';
import { type Core, Item } from './core.ts';

const { Token, BodyStart, BodyEnd, Address, Size: HEAD_SIZE } = Head;

/** Small batches share a buffer of this size, since making an `ArrayBuffer` costs as much as several deliveries. */
const POOL_SIZE = 16 << 10;
/** A larger buffer is not worth keeping alive. */
const MAX_KEPT = 8 << 20;

/** What the core has written for JavaScript, copied out of its memory. The messages in it keep it alive. */
export class Batch extends Reader {
  readonly #end: number;
  readonly #batches: Batches;

  constructor(block: Block, start: number, end: number, batches: Batches) {
    super(block, start);
    this.#end = end;
    this.#batches = batches;
  }

  isDone(): boolean {
    return this.position >= this.#end;
  }

  /** What the next item is. Undefined at the end, or if a handler has transferred a body's buffer to a worker. */
  kind(): number | undefined {
    return this.isDone() ? undefined : this.block.bytes[this.position];
  }

  /** Of the consumer that the next item is for. */
  token(): number {
    return this.block.view.getInt32(this.position + Token, true);
  }

  /** Moves to what follows the head of an item that is not a message. */
  skipHead(): void {
    this.position += HEAD_SIZE;
  }

  /** Reads an item that is a message. */
  message(tag: number, recipient: Recipient): Message {
    const { block, position: head } = this;
    const { view } = block;
    if (view.getInt32(head + Address, true) !== 0) return this.#copyLarge().message(tag, recipient);
    const start = view.getInt32(head + BodyStart, true);
    const end = view.getInt32(head + BodyEnd, true);
    this.position = head + HEAD_SIZE + end;
    const body = new Uint8Array(block.buffer, head + HEAD_SIZE + start, end - start);
    return new Message(block, head, body, tag, view.getUint8(head) === Item.Redelivered, recipient);
  }

  /**
   * A large message is not in the batch but at an address, where it stays only until its notice is taken. This makes
   * a batch of it alone.
   */
  #copyLarge(): Batch {
    const { bytes, view } = this.block;
    const head = this.skip(HEAD_SIZE);
    const size = HEAD_SIZE + view.getInt32(head + BodyEnd, true);
    // Starting early leaves room for the head, without the cost of zeroing a new buffer first.
    const block = this.#batches.copyToNewBlock(view.getUint32(head + Address, true) - HEAD_SIZE, size);
    block.bytes.set(bytes.subarray(head, head + HEAD_SIZE));
    block.view.setUint32(Address, 0);
    return new Batch(block, 0, size, this.#batches);
  }
}

export const isMessage = (kind: number | undefined): boolean => kind === Item.Message || kind === Item.Redelivered;

/** Copies batches out of wasm's memory. */
export class Batches {
  readonly #core: Core;
  readonly #memory: WebAssembly.Memory;
  #heap = new Uint8Array();
  #buffer = this.#heap.buffer;
  #pool: Block | undefined;
  #used = 0;
  /**
   * Held only to keep it alive. glibc then keeps the memory of the older buffers below it, which is four times as fast
   * to fill as memory that it has to ask the system for again.
   */
  newest: Block | undefined;

  constructor(core: Core, memory: WebAssembly.Memory) {
    this.#core = core;
    this.#memory = memory;
  }

  /** The batch that the last call to the core left, given its length. */
  copy(length: number): Batch {
    const address = this.#core.batchAddress();
    if (length > POOL_SIZE / 2) return new Batch(this.copyToNewBlock(address, length), 0, length, this);
    if (this.#pool === undefined || this.#pool.bytes[this.#used + length] === undefined) {
      this.#pool = new Block(new Uint8Array(POOL_SIZE));
      this.#used = 0;
    }
    this.#pool.bytes.set(this.#view(address, length), this.#used);
    this.#used += length;
    return new Batch(this.#pool, this.#used - length, this.#used, this);
  }

  copyToNewBlock(address: number, length: number): Block {
    const block = new Block(new Uint8Array(this.#view(address, length)));
    if (length <= MAX_KEPT) this.newest = block;
    return block;
  }

  #view(address: number, length: number): Uint8Array {
    // Growing the memory empties every view of it.
    if (this.#heap[0] === undefined) {
      this.#buffer = this.#memory.buffer;
      this.#heap = new Uint8Array(this.#buffer);
    }
    return new Uint8Array(this.#buffer, address, length);
  }
}
