import type { Block } from './block.ts';
import { decodeName } from './names.ts';

/** Reads AMQP's primitive types from bytes that the core has validated. */
export class Reader {
  declare readonly block: Block;
  declare position: number;

  constructor(block: Block, position: number) {
    this.block = block;
    this.position = position;
  }

  /** Moves past `size` bytes, and returns where they are. */
  skip(size: number): number {
    this.position += size;
    return this.position - size;
  }

  u8(): number {
    return this.block.view.getUint8(this.skip(1));
  }

  u16(): number {
    return this.block.view.getUint16(this.skip(2));
  }

  u32(): number {
    return this.block.view.getUint32(this.skip(4));
  }

  u64(): number {
    return this.u32() * 2 ** 32 + this.u32();
  }

  f64(): number {
    return this.block.view.getFloat64(this.skip(8));
  }

  text(length: number): string {
    return decodeName(this.block, this.skip(length), length);
  }

  shortText(): string {
    return this.text(this.u8());
  }

  /** A copy. */
  longBytes(): Uint8Array {
    return this.block.bytes.slice(this.skip(this.u32()), this.position);
  }
}
