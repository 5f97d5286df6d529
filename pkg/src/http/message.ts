// Messages as JSON.
import { isUtf8 } from 'node:buffer';
import { TextDecoder } from '#platform';
import { asBytes } from '../codec/bytes.ts';
import { kindOf } from '../errors.ts';
import type { Message } from '../message.ts';

/** Headers and properties, with the values that JSON lacks as text and numbers. `showBytes` is for those that are not UTF-8. */
export function plain(value: unknown, showBytes: (bytes: Buffer) => string): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => plain(item, showBytes));
  if (kindOf(value) === 'Date') return Math.floor(Number(value) / 1000);
  if ('!' in value && value['!'] === 'timestamp' && 'value' in value) return plain(value.value, showBytes);
  const bytes = asBytes(value);
  if (bytes) return isUtf8(bytes) ? Buffer.from(bytes).toString() : showBytes(Buffer.from(bytes));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item, showBytes)]));
}

/** At most `limit` bytes of a body: as text if they are text, cut between characters, and otherwise in Base64. */
export function excerpt(body: Uint8Array, limit: number): { text: string; isBase64: boolean } {
  const bytes = body.subarray(0, limit);
  try {
    const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
    return { text: decoder.decode(bytes, { stream: body.length > limit }), isBase64: false };
  } catch {
    return { text: Buffer.from(bytes).toString('base64'), isBase64: true };
  }
}

/** For the console: like the message's own `toJSON`, but of a bounded size. */
export function preview({ exchange, routingKey, redelivered, properties, body }: Message, limit: number) {
  const { text, isBase64 } = excerpt(body, limit);
  return {
    exchange,
    routingKey,
    redelivered,
    properties: plain(properties, (bytes) => `0x${bytes.toString('hex')}`),
    body: text,
    encoding: isBase64 ? 'base64' : undefined,
    size: body.length,
    truncated: body.length > limit || undefined,
  };
}
