import { kindOf } from '../errors.ts';

/** A view of the same memory, if `value` is bytes of any kind. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  // Asking for the kind is slow, and a body of JSON comes this way too.
  const isBuffer = typeof Object(value).byteLength === 'number' && kindOf(value).endsWith('ArrayBuffer');
  return isBuffer ? new Uint8Array(value as ArrayBuffer) : undefined;
}
