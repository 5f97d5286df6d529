import { decodeName } from './text.ts';

const scratch = new DataView(new ArrayBuffer(8));

/** Reads AMQP's primitive types from bytes that the core has validated. */
export class Reader {
  readonly bytes: Uint8Array;
  position: number;
  readonly end: number;

  constructor(bytes: Uint8Array, position: number, end: number) {
    this.bytes = bytes;
    this.position = position;
    this.end = end;
  }

  get isDone(): boolean {
    return this.position >= this.end;
  }

  u8(): number {
    return this.bytes[this.position++] as number;
  }

  u16(): number {
    return (this.u8() << 8) | this.u8();
  }

  i32(): number {
    this.position += 4;
    return i32At(this.bytes, this.position - 4);
  }

  u32(): number {
    return this.i32() >>> 0;
  }

  u64(): number {
    return this.u32() * 2 ** 32 + this.u32();
  }

  /** The next `size` bytes, 4 or 8, in a view that is valid until the next call. */
  view(size: number): DataView {
    for (let offset = 0; offset < size; offset += 4) scratch.setInt32(offset, this.i32());
    return scratch;
  }

  f64(): number {
    return this.view(8).getFloat64(0);
  }

  text(length: number): string {
    this.position += length;
    return length === 0 ? '' : decodeName(this.bytes, this.position - length, this.position);
  }

  shortText(): string {
    return this.text(this.u8());
  }

  /** A copy. */
  longBytes(): Uint8Array {
    const length = this.u32();
    this.position += length;
    return this.bytes.slice(this.position - length, this.position);
  }
}

export function i32At(bytes: Uint8Array, at: number): number {
  const high = ((bytes[at] as number) << 24) | ((bytes[at + 1] as number) << 16);
  return high | ((bytes[at + 2] as number) << 8) | (bytes[at + 3] as number);
}
