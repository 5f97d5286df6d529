// Valibot, with failures that say in data what was expected.
import type { JsonObject } from 'leveret';
import * as v from 'valibot';
import { isTable } from './json.ts';
import { type Expected, Mistake } from './mistake.ts';

/** The longest name or key that AMQP can carry. */
const MAX_NAME_BYTES = 255;

/** Valibot's messages are text, so an expectation travels in one as JSON. */
const expecting = (expected: Expected): string => JSON.stringify(expected);

export const shortText = v.pipe(
  v.string(),
  v.maxBytes(MAX_NAME_BYTES, expecting({ type: 'short', max: MAX_NAME_BYTES, unit: 'bytes' })),
);

export const name = v.pipe(v.string(), v.nonEmpty(expecting({ type: 'name' })));

export const longText = (max: number) =>
  v.pipe(v.string(), v.maxLength(max, expecting({ type: 'short', max, unit: 'characters' })));

export const record = v.pipe(
  v.custom<object>(isTable, expecting({ type: 'table' })),
  v.transform((value) => value as JsonObject),
);

/** A field table, which is empty if it is left out. */
export const table = v.optional(record, () => ({}));

export function number(min: number, max: number, isWhole = false) {
  const fits = (value: unknown) =>
    typeof value === 'number' && value >= min && value <= max && (!isWhole || Number.isInteger(value));
  return v.custom<number>(fits, expecting({ type: 'number', min, max, isWhole }));
}

export const choice = <const Choices extends readonly string[]>(choices: Choices) =>
  v.picklist(choices, expecting({ type: 'choice', choices }));

export const list = <Item extends v.GenericSchema>(item: Item, max: number) =>
  v.pipe(v.array(item), v.maxLength(max, expecting({ type: 'short', max, unit: 'items' })));

const PLAIN: Record<string, Expected> = {
  string: { type: 'text' },
  boolean: { type: 'flag' },
  array: { type: 'list' },
  strict_object: { type: 'known' },
};

/** Like Valibot's `parse`, but it throws a `Mistake`. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const message = ({ type }: v.BaseIssue<unknown>) => expecting(PLAIN[type] ?? { type: 'valid' });
  const result = v.safeParse(schema, input, { abortEarly: true, message });
  if (result.success) return result.output;
  const [{ path = [], message: expected }] = result.issues;
  const entry = path.find(({ type }) => type === 'array')?.value;
  throw new Mistake({
    kind: 'invalid',
    path: path.map(({ key }) => key as string | number),
    owner: isTable(entry) && typeof entry.name === 'string' ? entry.name : undefined,
    expected: JSON.parse(expected),
  });
}
