import { MAX_NAME, tooLong, wrongType } from '../check.ts';
import { encoder } from '../utf8.ts';

/** Past this many characters, the platform's encoder is faster than a loop. */
const SHORT = 40;

/** Writes AMQP's primitive types straight into wasm's memory. */
export class Writer {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  position = 0;
  /** Where writing must stop. The buffer goes on far enough for any name. */
  #limit = 0;
  /** A view for the encoder to write into. It is kept, because making one takes as long as the encoding. */
  #target: Uint8Array;
  #targetStart = 0;

  constructor(buffer: ArrayBuffer, start: number, length: number) {
    this.bytes = this.#target = new Uint8Array(buffer, start, length);
    this.view = new DataView(buffer, start, length);
  }

  /** Moves to `position`, from where `room` bytes may be written. */
  begin(position: number, room: number): void {
    this.position = position;
    this.#limit = position + room;
  }

  /** Checks that `size` more bytes fit, and returns where they go. */
  reserve(size: number): number {
    const start = this.position;
    if (start + size > this.#limit) throw tooLarge();
    this.position = start + size;
    return start;
  }

  u8(value: number): void {
    this.view.setUint8(this.reserve(1), value);
  }

  u64(value: number): void {
    const at = this.reserve(8);
    this.view.setInt32(at, Math.floor(value / 2 ** 32));
    this.view.setInt32(at + 4, value);
  }

  /** Returns false, having written some of it, if it does not fit in the buffer. */
  text(value: string): boolean {
    const { view, position } = this;
    const { length } = value;
    if (length <= SHORT) {
      let all = 0;
      for (let index = 0; index < length; index++) {
        const code = value.charCodeAt(index);
        view.setUint8(position + index, code);
        all |= code;
      }
      this.position += all < 0x80 ? length : 0;
      if (all < 0x80) return true;
    }
    if (this.#targetStart !== position) this.#target = this.bytes.subarray(position);
    this.#targetStart = position;
    const { read, written } = encoder.encodeInto(value, this.#target);
    this.position += written;
    return read === length;
  }

  /** Text of at most 255 bytes, without its length. */
  name(value: unknown, what: string): void {
    if (typeof value !== 'string') throw wrongType(what, 'a string', value);
    const start = this.position;
    if (!this.text(value) || this.position - start > MAX_NAME) throw tooLong(what, encoder.encode(value).length);
  }

  shortText(value: unknown, what: string): void {
    const start = this.reserve(1);
    this.name(value, what);
    this.view.setUint8(start, this.reserve(0) - start - 1);
  }

  longText(value: string): void {
    const start = this.beginLong();
    if (!this.text(value)) throw tooLarge();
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
    this.view.setUint32(start, this.reserve(0) - start - 4);
  }
}

const tooLarge = (): Error => new RangeError('headers, properties or arguments must take less than 128 KiB');
