import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/shell.js';

const inDocs = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
export const PAGES = ['README.md', 'CHANGELOG.md', ...inDocs.map((name) => `docs/${name}`)];

const BLOCK = /^```(.*?)\n(.*?)^```/gms;

const read = (page) => readFileSync(join(root, page), 'utf8').replaceAll('\r\n', '\n');

/** The code blocks of a page. `kind` is what follows the opening fence, such as `js` or `js excerpt`. */
export function blocksOf(page) {
  const text = read(page);
  return Array.from(text.matchAll(BLOCK), ({ 1: kind, 2: code, index }) => ({
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    kind,
    code,
  }));
}

export const proseOf = (page) => read(page).replace(BLOCK, '');
