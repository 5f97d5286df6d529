// From AMQP field tables to JavaScript values, by amqplib's conventions.

import type { FieldTable, FieldValue } from '../types/message.ts';
import { asText } from '../utf8.ts';
import type { Reader } from './reader.ts';

/** The notes in a store that 0.1 wrote name no header. */
type Original = [value: number, isOriginal: boolean, header?: string];

/**
 * AMQP cannot tell a bigint from a long, or a date from a timestamp, so a message that has either carries notes: its
 * longs and its timestamps in milliseconds, in order, each marked with whether it began as a bigint or a date.
 * Each names the header that it is in, since the broker adds, moves and drops others, such as `x-death`.
 */
export interface Originals {
  longs?: Original[];
  timestamps?: Original[];
}

export function readTable(reader: Reader, length: number, originals?: Originals, header?: string): FieldTable {
  const table: FieldTable = {};
  for (const end = reader.position + length; reader.position < end; ) {
    const key = reader.shortText();
    const value = readValue(reader, originals, header ?? key);
    // Assigning this key would set the prototype.
    if (key === '__proto__')
      Object.defineProperty(table, key, { value, enumerable: true, writable: true, configurable: true });
    else table[key] = value;
  }
  return table;
}

function readValue(reader: Reader, originals: Originals | undefined, header: string): FieldValue {
  const { view } = reader.block;
  switch (String.fromCharCode(reader.u8())) {
    case 'S':
      return readLongString(reader);
    case 'b':
      return view.getInt8(reader.skip(1));
    case 't':
      return reader.u8() !== 0;
    case 's':
      return view.getInt16(reader.skip(2));
    case 'I':
      return view.getInt32(reader.skip(4));
    case 'l':
    case 'L': {
      const long = view.getBigInt64(reader.skip(8));
      const number = Number(long);
      const isBigint = claim(originals?.longs, header, (each) => each === number) !== undefined;
      return isBigint || !Number.isSafeInteger(number) ? long : number;
    }
    case 'd':
      return reader.f64();
    case 'F':
      return readTable(reader, reader.u32(), originals, header);
    case 'A': {
      const items: FieldValue[] = [];
      for (const end = reader.u32() + reader.position; reader.position < end; )
        items.push(readValue(reader, originals, header));
      return items;
    }
    case 'T': {
      const value = reader.u64();
      const date = claim(originals?.timestamps, header, (each) => Math.floor(each / 1000) === value);
      return date === undefined ? { '!': 'timestamp', value } : new Date(date);
    }
    case 'x':
      return reader.longBytes();
    case 'B':
      return reader.u8();
    case 'u':
      return reader.u16();
    case 'i':
      return reader.u32();
    case 'f':
      return view.getFloat32(reader.skip(4));
    case 'D':
      return { '!': 'decimal', value: { places: reader.u8(), digits: reader.u32() } };
    default:
      return null;
  }
}

/** Some clients send bytes as a long string. If they are not UTF-8 they stay bytes, since decoding would lose them. */
function readLongString(reader: Reader): string | Uint8Array {
  const length = reader.u32();
  const text = reader.text(length);
  if (!text.includes('\uFFFD')) return text;
  const bytes = reader.block.bytes.slice(reader.position - length, reader.position);
  return asText(bytes) ?? bytes;
}

/** Uses up the first note that matches. Returns its value, if that was a bigint or a date. */
function claim(notes: Original[] | undefined, header: string, matches: (value: number) => boolean): number | undefined {
  const index = notes?.findIndex(([value, , within = header]) => within === header && matches(value)) ?? -1;
  const [note] = index < 0 ? [] : (notes?.splice(index, 1) ?? []);
  return note?.[1] ? note[0] : undefined;
}
