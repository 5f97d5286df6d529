// Compares a message with a pattern, and says where they first differ.
import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { kindOf } from '../errors.ts';
import type { Message } from '../message.ts';
import { show } from './show.ts';
import type { MessagePattern } from './types.ts';

export const MESSAGE_CHECKS: check.Checks<MessagePattern> = {
  exchange: check.anything,
  routingKey: check.anything,
  body: check.anything,
  headers: check.record,
  properties: check.record,
};

/** Undefined if the message matches. */
export function mismatch(message: Message, { body, ...pattern }: MessagePattern): string | undefined {
  const { exchange, routingKey, properties } = message;
  const envelope = { exchange, routingKey, headers: properties.headers, properties };
  return fieldsDiffer(envelope, pattern, '') ?? (body === undefined ? undefined : bodyDiffers(message, body));
}

function bodyDiffers(message: Message, expected: unknown): string | undefined {
  if (asBytes(expected)) return differs(message.body, expected, 'body');
  const asText = differs(message.text(), expected, 'body');
  if (typeof expected === 'string' || kindOf(expected) === 'RegExp') return asText;
  try {
    // An asymmetric matcher does not say which it is meant for.
    return asText && differs(message.json(), expected, 'body');
  } catch (error) {
    if (Object(error).name !== 'SyntaxError') throw error;
    return asText;
  }
}

function differs(actual: unknown, expected: unknown, path: string): string | undefined {
  const isList = Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length;
  const isTable = check.isRecord(expected) && check.isRecord(actual) && !isAsymmetric(expected);
  if (isList || isTable) return fieldsDiffer(actual as object, expected as object, `${path}.`);
  return isMatch(actual, expected) ? undefined : `${path} is ${show(actual)}, not ${show(expected)}`;
}

function fieldsDiffer(actual: object, expected: object, prefix: string): string | undefined {
  for (const [key, value] of Object.entries(expected)) {
    const difference = differs(Object.hasOwn(actual, key) ? Reflect.get(actual, key) : undefined, value, prefix + key);
    if (difference) return difference;
  }
  return undefined;
}

function isMatch(actual: unknown, expected: unknown): boolean {
  if (isAsymmetric(expected)) return expected.asymmetricMatch(actual);
  if (kindOf(expected) === 'RegExp') return typeof actual === 'string' && actual.search(expected as RegExp) >= 0;
  // In a JSON body, a date is its ISO text.
  if (kindOf(expected) === 'Date') return JSON.stringify(expected) === JSON.stringify(actual);
  const [bytes, wanted] = [asBytes(actual), asBytes(expected)];
  return bytes && wanted ? Buffer.compare(bytes, wanted) === 0 : Object.is(actual, expected);
}

function isAsymmetric(value: unknown): value is { asymmetricMatch(actual: unknown): boolean } {
  return typeof Object(value).asymmetricMatch === 'function';
}
