import { TextDecoder, TextEncoder } from '#platform';

export const encoder = new TextEncoder();
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
/** Drops a byte order mark, which `JSON.parse` would refuse. */
export const jsonDecoder = new TextDecoder();

const strictDecoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Undefined if the bytes are not UTF-8. */
export function asText(bytes: Uint8Array): string | undefined {
  try {
    return strictDecoder.decode(bytes);
  } catch {
    return undefined;
  }
}
