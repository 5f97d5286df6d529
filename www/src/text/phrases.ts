// Putting words to what the broker gives as data.
import { distinct } from './names.ts';

/** A sentence for each kind in a union, made from that kind's subjects. */
export type Phrases<Union extends { kind: string }> = {
  [Kind in Union['kind']]: (subjects: Extract<Union, { kind: Kind }>) => string;
};

export function say<Union extends { kind: string }>(phrases: Phrases<Union>, what: Union): string;
export function say<Union extends { kind: string }>(phrases: Partial<Phrases<Union>>, what: Union): string | undefined;
export function say(phrases: Record<string, unknown>, what: { kind: string }): string | undefined {
  return (phrases[what.kind] as ((subjects: unknown) => string) | undefined)?.(what);
}

/** A name or a value within a sentence. A backtick of its own would end it early, so that is written as an escape. */
export const code = (text: string): string => `\`${distinct(text).replaceAll('`', '\\u{60}')}\``;

/** AMQP's types of field, as someone who writes JSON knows them. Any other is one of its many integers. */
const VALUE_TYPES = {
  longstr: 'text',
  binary: 'text',
  float: 'fraction',
  double: 'fraction',
  decimal: 'fraction',
  bool: 'flag',
  timestamp: 'time',
  array: 'list',
  table: 'table',
  void: 'nothing',
} as const;

export type ValueType = (typeof VALUE_TYPES)[keyof typeof VALUE_TYPES] | 'integer';

export const valueTypeOf = (field: string): ValueType => VALUE_TYPES[field as keyof typeof VALUE_TYPES] ?? 'integer';

/** The arguments that count milliseconds. */
export const isDuration = (key: string): boolean => /(ttl|expires|expiration|timeout|retry-min|retry-max)$/.test(key);
