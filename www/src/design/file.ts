import type { Json } from 'leveret';
import { parseJson } from './json.ts';
import { Mistake } from './mistake.ts';
import { MAX_BYTES } from './schema.ts';

function decode(bytes: ArrayBuffer): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    // UTF-16 with no byte-order mark is valid UTF-8, full of zeros.
    if (!text.slice(0, 4).includes('\0')) return text;
  } catch {
    // It is refused below.
  }
  throw new Mistake({ kind: 'not-utf-8' });
}

export async function readJson(file: File): Promise<Json> {
  if (file.size > MAX_BYTES) throw new Mistake({ kind: 'too-large', megabytes: MAX_BYTES / 1e6 });
  const text = decode(await file.arrayBuffer());
  try {
    return parseJson(text);
  } catch (error) {
    // The parser's own message can quote the file, passwords and all.
    const [, line] = /line (\d+)/.exec(String(error)) ?? [];
    throw new Mistake({ kind: 'not-json', line: line === undefined ? undefined : Number(line) });
  }
}
