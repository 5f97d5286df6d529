// The props of a `Field` for each type of value.
import type { Json, JsonObject } from 'leveret';
import { put } from '../design/edits.ts';
import { isDigits, isTable, parseJson, toJson } from '../design/json.ts';
import { invalid } from '../design/mistake.ts';
import { parse, number as range } from '../design/parse.ts';
import { nameOf } from '../text/format.ts';
import { t } from '../text/language.ts';

/** A value, and the way to change it. */
export interface Slot<Value> {
  value: Value;
  set(value: Value): void;
}

/** Changes a copy of one part of the design. */
export type Update<Part> = (change: (part: Part) => void) => void;

export function slotsOf<Part>(part: () => Part, update: Update<Part>) {
  return {
    own: <Key extends keyof Part>(key: Key): Slot<Part[Key]> => ({
      value: part()[key],
      set: (value) =>
        update((copy) => {
          copy[key] = value;
        }),
    }),
    /** One entry of a table, such as `arguments`. */
    entry: (table: keyof Part, key: string): Slot<Json | undefined> => ({
      value: (part()[table] as JsonObject)[key],
      set: (value) => update((copy) => put(copy[table] as JsonObject, key, value)),
    }),
  };
}

/** What is not a number is refused by the design's schema, which knows the range to ask for. */
const toNumber = (typed: string): number => (typed.trim() === '' ? Number.NaN : Number(typed));

const toInteger = (digits: string): Json =>
  Number.isSafeInteger(Number(digits)) ? Number(digits) : parseJson(String(BigInt(digits)));

export const text = ({ value, set }: Slot<string>) => ({ value, onchange: (typed: string) => set(typed) });

export const flag = ({ value, set }: Slot<boolean>) => ({ value, onchange: (_: string, isOn: boolean) => set(isOn) });

export const number = ({ value, set }: Slot<number>) => ({
  value: String(value),
  isNumeric: true,
  onchange: (typed: string) => set(toNumber(typed)),
});

/** A whole number that no schema will check. JSON would send what is not a number as `null`, and so as the default. */
export const integer = (slot: Slot<number>, min: number, max: number) =>
  number({ ...slot, set: (value) => slot.set(parse(range(min, max, true), value)) });

/** An argument that may be left empty. With `isText`, digits stay text. The broker judges the rest. */
export const optional = ({ value, set }: Slot<Json | undefined>, isText = false) => ({
  value: isDigits(value) ? value.value : String(value ?? ''),
  onchange: (typed: string) =>
    set(typed === '' ? undefined : !isText && /^-?\d+$/.test(typed.trim()) ? toInteger(typed) : typed),
});

export function parseTable(typed: string): JsonObject {
  try {
    const parsed = parseJson(typed.trim() || '{}');
    if (isTable(parsed)) return parsed;
  } catch {
    // The message below is more help than the parser's.
  }
  throw invalid({ type: 'table' });
}

export const table = ({ value, set }: Slot<JsonObject>) => ({
  value: Object.keys(value).length > 0 ? toJson(value, 2) : '',
  rows: Math.min(Object.keys(value).length + 2, 8),
  placeholder: '{ }',
  onchange: (typed: string) => set(parseTable(typed)),
});

export const plain = (...values: string[]) => values.map((value) => [value, value] as const);

/** A menu of names, and an entry for `absent`. A name may be empty, so each is marked. */
export function reference<Absent>(
  { value, set }: Slot<string | Absent> | Slot<Json | Absent>,
  names: string[],
  absent: Absent,
  absentLabel = t().none,
) {
  const chosen = typeof value === 'string' ? [value] : [];
  return {
    value: chosen.length > 0 ? `=${value}` : '',
    options: [
      ['', absentLabel] as const,
      ...[...new Set([...names, ...chosen])].map((name) => [`=${name}`, nameOf(name)] as const),
    ],
    onchange: (option: string) => set(option === '' ? absent : option.slice(1)),
  };
}
