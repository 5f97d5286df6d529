import { tooLong, wrongType } from '../check.ts';
import { encoder } from './text.ts';

/** Past this many characters, the platform's encoder is faster than a loop. */
const SHORT = 48;

/** Writes AMQP's primitive types straight into wasm's memory. */
export class Writer {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  position = 0;
  /** Where writing must stop. The buffer goes on far enough for any value of fixed size. */
  limit = 0;

  constructor(buffer: ArrayBuffer, start: number, length: number) {
    this.bytes = new Uint8Array(buffer, start, length);
    this.view = new DataView(buffer, start, length);
  }

  /** Checks that `size` more bytes fit, and returns where they go. */
  reserve(size: number): number {
    this.position += size;
    if (this.position > this.limit)
      throw new RangeError('headers, properties or arguments must take less than 128 KiB');
    return this.position - size;
  }

  u8(value: number): void {
    this.bytes[this.reserve(1)] = value;
  }

  u64(value: number): void {
    const at = this.reserve(8);
    this.view.setInt32(at, Math.floor(value / 2 ** 32));
    this.view.setInt32(at + 4, value);
  }

  /** Returns false, having written some of it, if it does not fit before `end`. */
  text(value: string, end: number): boolean {
    const { bytes, position } = this;
    if (value.length <= SHORT && position + value.length <= end) {
      let all = 0;
      for (let index = 0; index < value.length; index++) {
        const code = value.charCodeAt(index);
        bytes[position + index] = code;
        all |= code;
      }
      if (all < 0x80) {
        this.position += value.length;
        return true;
      }
    }
    const { read, written } = encoder.encodeInto(value, bytes.subarray(position, end));
    this.position += written;
    return read === value.length;
  }

  /** Text of at most 255 bytes, without its length. */
  name(value: unknown, what: string): void {
    if (typeof value !== 'string') throw wrongType(what, 'a string', value);
    if (!this.text(value, this.position + 255)) throw tooLong(what, encoder.encode(value).length);
  }

  shortText(value: unknown, what: string): void {
    const start = this.reserve(1);
    this.name(value, what);
    this.bytes[start] = this.reserve(0) - start - 1;
  }

  longText(value: string): void {
    const start = this.beginLong();
    if (!this.text(value, this.limit)) this.reserve(this.bytes.length);
    this.endLong(start);
  }

  longBytes(value: Uint8Array): void {
    const start = this.beginLong();
    this.bytes.set(value, this.reserve(value.length));
    this.endLong(start);
  }

  /** Leaves room for a length that `endLong` fills in. */
  beginLong(): number {
    return this.reserve(4);
  }

  endLong(start: number): void {
    this.view.setUint32(start, this.position - start - 4);
  }
}
