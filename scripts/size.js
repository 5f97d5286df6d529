import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';

/** The files that a user may load the core from. */
export const CORE_ENTRIES = ['index.js', 'index.cjs', 'browser.js', 'leveret.iife.js'];

/** The gzipped bytes of a built file and of every chunk that loading it loads. */
export function gzippedSize(entry) {
  const files = new Set([entry]);
  const sources = [];
  for (const file of files) {
    const source = readFileSync(file, 'utf8');
    sources.push(source);
    const imports = source.matchAll(/^(?:import .*|(?:const \w+ = )?require\()"(\.\/[^"]+)"/gm);
    for (const [, chunk] of imports) files.add(join(dirname(file), chunk));
  }
  return gzipSync(sources.join(''), { level: 9 }).length;
}
