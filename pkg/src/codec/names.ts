import { decoder } from '../utf8.ts';
import type { Block } from './block.ts';

/** Of names that are kept: how many, and how many 32-bit words each may take. */
const SLOT_BITS = 10;
const WORDS = 16;
const names: string[] = new Array(1 << SLOT_BITS).fill('');
const lengths = new Uint8Array(1 << SLOT_BITS);
const spellings = new Int32Array(WORDS << SLOT_BITS);

/**
 * Decodes a name. The same few come up in message after message, and finding one again is several times faster.
 * Names are compared by words from their ends, so up to three bytes before one are read as well.
 */
export function decodeName({ buffer, view }: Block, start: number, length: number): string {
  if (length === 0) return '';
  if (length > 4 * WORDS) return decoder.decode(new Uint8Array(buffer, start, length));
  const count = (length - 1) >> 2;
  const rest = start + length - 4 * count;
  const first = view.getInt32(rest - 4, true) >> (8 * (-length & 3));

  let hash = Math.imul(first, 0x9e37_79b1);
  for (let word = 0; word < count; word++) hash = Math.imul(hash ^ view.getInt32(rest + 4 * word, true), 0x9e37_79b1);
  const slot = hash >>> (32 - SLOT_BITS);
  const at = slot * WORDS;

  let differs = ((lengths[slot] as number) ^ length) | ((spellings[at] as number) ^ first);
  for (let word = 0; word < count; word++) {
    differs |= (spellings[at + 1 + word] as number) ^ view.getInt32(rest + 4 * word, true);
  }
  if (differs !== 0) {
    names[slot] = decoder.decode(new Uint8Array(buffer, start, length));
    lengths[slot] = length;
    spellings[at] = first;
    for (let word = 0; word < count; word++) spellings[at + 1 + word] = view.getInt32(rest + 4 * word, true);
  }
  return names[slot] as string;
}
