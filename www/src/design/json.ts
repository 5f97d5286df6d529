// JSON whose numbers keep their digits. `JSON.parse` alone turns 1234567890123456789 into 1234567890123456800.
import type { FieldTable, FieldValue, Json, JsonObject } from 'leveret';

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A number that JavaScript would write differently. It is plain data, so a design can be copied and saved as it is. */
type Digits = { '!': 'digits'; value: string };

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

export const isTable = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isDigits = (value: unknown): value is Digits =>
  isTable(value) && value['!'] === 'digits' && typeof value.value === 'string' && NUMBER.test(value.value);

export function parseJson(text: string): Json {
  return JSON.parse(text, (_key, value, context?: { source?: string }) =>
    typeof value === 'number' && context?.source && context.source !== String(value)
      ? { '!': 'digits', value: context.source }
      : value,
  );
}

export const toJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, (_key, item) => (isDigits(item) ? JSON.rawJSON(item.value) : item), indent);

export const isSame = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);

/** A bigint if an AMQP long can hold it exactly, and otherwise the nearest number. */
export function numberOf({ value }: Digits): number | bigint {
  const isLong = /^-?\d+$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value);
  return isLong ? BigInt(value) : Number(value);
}

function toField(value: Json): FieldValue {
  if (isDigits(value)) return numberOf(value);
  if (Array.isArray(value)) return value.map(toField);
  return isTable(value) ? toFields(value) : value;
}

/** A table as the broker takes it. */
export const toFields = (table: JsonObject): FieldTable =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, toField(value)]));
