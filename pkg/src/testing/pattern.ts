// Compares a message with a pattern, and says where they first differ.

import { show } from '#test-platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { kindOf } from '../errors.ts';
import type { Message } from '../message.ts';
import type { MessagePattern, PropertiesPattern } from './types.ts';

const PROPERTY_NAMES: Record<keyof PropertiesPattern, true> = {
  contentType: true,
  contentEncoding: true,
  headers: true,
  deliveryMode: true,
  persistent: true,
  priority: true,
  correlationId: true,
  replyTo: true,
  expiration: true,
  messageId: true,
  timestamp: true,
  type: true,
  userId: true,
  appId: true,
  clusterId: true,
};

/** A misspelt property would never match, and so would always pass under `.not`. */
const properties: check.Check<PropertiesPattern> = (value, what) => {
  const given = check.record(value, what);
  if (isAsymmetric(value)) return given;
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(PROPERTY_NAMES, name));
  if (unknown !== undefined) {
    throw new TypeError(`unknown property '${unknown}'; the properties are ${Object.keys(PROPERTY_NAMES).join(', ')}`);
  }
  // As `publish` takes it.
  return typeof given.expiration === 'number' ? { ...given, expiration: String(given.expiration) } : given;
};

export const MESSAGE_CHECKS: check.Checks<MessagePattern> = {
  exchange: check.anything,
  routingKey: check.anything,
  body: check.anything,
  headers: check.record,
  properties,
};

/** Undefined if the message matches. */
export function mismatch(message: Message, { body, ...pattern }: MessagePattern): string | undefined {
  const { exchange, routingKey } = message;
  const { headers, deliveryMode } = message.properties;
  const actual = { ...message.properties, persistent: deliveryMode === 2 };
  const envelope = { exchange, routingKey, headers, properties: actual };
  return fieldsDiffer(envelope, pattern, '') ?? (body === undefined ? undefined : bodyDiffers(message, body));
}

function bodyDiffers(message: Message, expected: unknown): string | undefined {
  if (asBytes(expected)) return differs(message.body, expected, 'body');
  // One such as `expect.not.stringContaining` would always match either the text or the JSON.
  if (isAsymmetric(expected) && expected.inverse) {
    const unwanted = Object.create(expected, { inverse: { value: false } });
    return bodyDiffers(message, unwanted) ? undefined : `body is ${show(message.text())}, not ${show(expected)}`;
  }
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
  if (!bytes || !wanted) return Object.is(actual, expected);
  return bytes.length === wanted.length && bytes.every((byte, index) => byte === wanted[index]);
}

function isAsymmetric(value: unknown): value is { asymmetricMatch(actual: unknown): boolean; inverse?: boolean } {
  return typeof Object(value).asymmetricMatch === 'function';
}

/** Refuses a vhost that the broker does not have, in which nothing would ever be found. */
export function knownVhost(broker: Broker): check.Check<string> {
  return (value, what) => {
    const vhost = check.name(value, what);
    if (!broker.inspect('vhosts').some(({ name }) => name === vhost)) throw new RangeError(`no vhost '${vhost}'`);
    return vhost;
  };
}
