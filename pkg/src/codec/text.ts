import { TextDecoder, TextEncoder } from '#platform';

export const encoder = new TextEncoder();
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

const LONGEST_INTERNED = 64;
const interned: string[] = new Array(4096).fill('');

/** Decodes a name. The same few come up in message after message, and finding one again is several times faster. */
export function decodeName(bytes: Uint8Array, start: number, end: number): string {
  if (end - start > LONGEST_INTERNED) return decoder.decode(bytes.subarray(start, end));
  let hash = 0;
  for (let index = start; index < end; index++) hash = (Math.imul(hash, 31) + (bytes[index] as number)) | 0;
  const slot = hash & (interned.length - 1);
  const known = interned[slot] as string;
  let same = start;
  while (same < end && same - start < known.length && known.charCodeAt(same - start) === bytes[same]) same++;
  if (same === end && known.length === end - start) return known;

  const name = decoder.decode(bytes.subarray(start, end));
  // Only in ASCII does each character stand for one byte, as the comparison assumes.
  if (name.length === end - start) interned[slot] = name;
  return name;
}
