// From JavaScript values to AMQP field tables, by amqplib's conventions.
import * as check from '../check.ts';
import { kindOf } from '../errors.ts';
import { asBytes } from './bytes.ts';
import type { Originals } from './read-fields.ts';
import type { Writer } from './writer.ts';

/** The core's `Fields::MAX_DEPTH`. */
const MAX_DEPTH = 64;

const code = (letter: string): number => letter.charCodeAt(0);

/** The integer types by their amqplib names: a type code, a size in bytes, and whether they are signed. */
const INTEGERS: Readonly<Record<string, readonly [string, number, boolean]>> = Object.fromEntries(
  (
    [
      ['byte int8', 'b', 1, true],
      ['unsignedbyte uint8', 'B', 1, false],
      ['short int16', 's', 2, true],
      ['unsignedshort uint16', 'u', 2, false],
      ['int int32', 'I', 4, true],
      ['unsignedint uint32', 'i', 4, false],
      ['long int64', 'l', 8, true],
      ['timestamp', 'T', 8, false],
    ] as const
  ).flatMap(([names, ...type]) => names.split(' ').map((name) => [name, type])),
);

/** A value that cannot be written. Each table or array that it is thrown through adds its own key to the path. */
class Misfit extends Error {
  path = '';
  readonly make: (what: string) => Error;

  constructor(make: (what: string) => Error) {
    super();
    this.make = make;
  }
}

function within(step: string, error: unknown): unknown {
  if (error instanceof Misfit) error.path = step + error.path;
  return error;
}

export class FieldWriter {
  readonly #out: Writer;
  /** Every long and timestamp written, for the message's notes. */
  #originals: Required<Originals> | undefined;
  /** The key, in the outermost table, of what is being written. */
  #header = '';

  constructor(out: Writer) {
    this.#out = out;
  }

  /** A table's fields, without its length. */
  write(table: unknown, what: string): void {
    try {
      this.#fields(check.record(table, what), 1);
    } catch (error) {
      throw error instanceof Misfit ? error.make(what + error.path.slice(0, 80)) : error;
    }
  }

  #fields(table: Record<string, unknown>, depth: number): void {
    for (const key in table) {
      const value = table[key];
      if (value === undefined) continue;
      if (depth === 1) this.#header = key;
      this.#out.shortText(key, 'a key in a table');
      try {
        this.#value(value, depth);
      } catch (error) {
        throw within(`.${key}`, error);
      }
    }
  }

  #value(value: unknown, depth: number): void {
    const out = this.#out;
    if (typeof value === 'string') {
      out.u8(code('S'));
      out.longText(value);
    } else if (typeof value === 'number') {
      this.#number(value);
    } else if (typeof value === 'boolean') {
      out.u8(code('t'));
      out.u8(Number(value));
    } else if (value === null || value === undefined) {
      out.u8(code('V'));
    } else {
      this.#object(value, depth);
    }
  }

  /** In the smallest type that holds it, as amqplib chooses. */
  #number(value: number): void {
    const out = this.#out;
    if (!Number.isSafeInteger(value) || Object.is(value, -0)) {
      out.u8(code('d'));
      out.view.setFloat64(out.reserve(8), value);
    } else if (value >= -0x80 && value < 0x80) {
      out.u8(code('b'));
      out.u8(value);
    } else if (value >= -0x8000 && value < 0x8000) {
      out.u8(code('s'));
      out.view.setInt16(out.reserve(2), value);
    } else if (value === (value | 0)) {
      out.u8(code('I'));
      out.view.setInt32(out.reserve(4), value);
    } else {
      out.u8(code('l'));
      out.u64(value);
      this.#remember('longs', value, false);
    }
  }

  #object(value: unknown, depth: number): void {
    if (check.isRecord(value)) {
      if (Object.hasOwn(value, '!')) this.#typed(value['!'], value.value, depth);
      else this.#nested('F', depth, () => this.#fields(value, depth + 1));
    } else if (Array.isArray(value)) {
      this.#nested('A', depth, () => this.#items(value, depth + 1));
    } else if (typeof value === 'bigint') {
      this.#integer('long', value);
      this.#remember('longs', Number(value), true);
    } else if (kindOf(value) === 'Date') {
      this.#integer('timestamp', Math.floor(Number(value) / 1000));
      this.#remember('timestamps', Number(value), true);
    } else {
      const bytes = asBytes(value);
      if (!bytes) throw new Misfit((what) => check.wrongType(what, 'a value that AMQP can carry', value));
      this.#out.u8(code('x'));
      this.#out.longBytes(bytes);
    }
  }

  #remember(list: keyof Originals, value: number, isOriginal: boolean): void {
    this.#originals ??= { longs: [], timestamps: [] };
    this.#originals[list].push([value, isOriginal, this.#header]);
  }

  /** What has been written since the last call, if a bigint or a date is among it. */
  takeOriginals(): Originals | undefined {
    const all = this.#originals;
    this.#originals = undefined;
    return all && [...all.longs, ...all.timestamps].some(([, isOriginal]) => isOriginal) ? all : undefined;
  }

  #nested(type: string, depth: number, contents: () => void): void {
    if (depth >= MAX_DEPTH) {
      throw new Misfit((what) => new RangeError(`${what}… is cyclic, or nested more than ${MAX_DEPTH} deep`));
    }
    this.#out.u8(code(type));
    const start = this.#out.beginLong();
    contents();
    this.#out.endLong(start);
  }

  #items(items: readonly unknown[], depth: number): void {
    for (const [index, item] of items.entries()) {
      try {
        this.#value(item, depth);
      } catch (error) {
        throw within(`[${index}]`, error);
      }
    }
  }

  /** `{ '!': type, value }` */
  #typed(type: unknown, value: unknown, depth: number): void {
    const out = this.#out;
    if (typeof type === 'string' && Object.hasOwn(INTEGERS, type)) {
      this.#integer(type, value);
      if (type === 'timestamp') this.#remember('timestamps', Number(value) * 1000, false);
      if (type === 'long' || type === 'int64') this.#remember('longs', Number(value), false);
    } else if ((type === 'double' || type === 'float64') && typeof value === 'number') {
      out.u8(code('d'));
      out.view.setFloat64(out.reserve(8), value);
    } else if (type === 'float' && typeof value === 'number') {
      out.u8(code('f'));
      out.view.setFloat32(out.reserve(4), value);
    } else if (type === 'decimal' && check.isRecord(value)) {
      out.u8(code('D'));
      out.u8(check.octet(value.places, "a decimal's places"));
      out.view.setUint32(out.reserve(4), check.long(value.digits, "a decimal's digits"));
    } else if (type === 'object' && check.isRecord(value)) {
      this.#nested('F', depth, () => this.#fields(value, depth + 1));
    } else if (type === typeof value && type !== 'object') {
      this.#value(value, depth);
    } else {
      throw new Misfit((what) => check.wrongType(`${what}['!']`, 'a field type that fits its value', type));
    }
  }

  #integer(name: string, value: unknown): void {
    const [type, size, isSigned] = INTEGERS[name] as [string, number, boolean];
    const whole = typeof value === 'bigint' || Number.isInteger(value) ? BigInt(value as number) : undefined;
    if (whole === undefined || whole !== (isSigned ? BigInt.asIntN : BigInt.asUintN)(size * 8, whole)) {
      throw new Misfit((what) => new RangeError(`${what} does not fit in an AMQP ${name}`));
    }
    this.#out.u8(code(type));
    for (let byte = size - 1; byte >= 0; byte--) this.#out.u8(Number((whole >> BigInt(8 * byte)) & 0xffn));
  }
}
