import * as check from '../check.ts';
import { describe } from '../errors.ts';

/** Refuses what `JSON.stringify` would turn into nothing, `null` or `{}` without a word. */
export function toJson(body: unknown): string {
  const isValue = body === null || typeof body === 'boolean' || Number.isFinite(body);
  const isStructure = check.isRecord(body) || Array.isArray(body) || typeof Object(body).toJSON === 'function';
  let json: string | undefined;
  try {
    json = isValue || isStructure ? JSON.stringify(body) : undefined;
  } catch (cause) {
    throw new TypeError(`body cannot be sent as JSON: ${describe(cause)}`, { cause });
  }
  if (json === undefined) throw check.wrongType('body', 'bytes, a string or a JSON value', body);
  return json;
}
