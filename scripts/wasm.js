// How the wasm is made small, and how it is carried inside the JavaScript.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, constants, deflateRawSync } from 'node:zlib';
import { runTool } from './shell.js';

export const RUST_FLAGS = [
  // Passwords are hashed once for each login, so the small code will do.
  '--cfg=sha2_backend_soft="compact"',
  // Panic messages name source files, and must not name the builder's home.
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), '.cargo')}=cargo`,
];

/** Rewrites the file in place. Not `--all-features`, whose output Node 20 cannot load. */
export function optimise(path) {
  // Instances of one generic function compress better side by side than inlined, or apart.
  runTool('wasm-opt', [
    '-O2',
    '--one-caller-inline-max-function-size=30',
    '--reorder-functions-by-name',
    path,
    '-o',
    path,
  ]);
}

/**
 * Source that exports the wasm at `path`, packed once for each platform; a bundle keeps only the one that it uses.
 * Packed first, it survives Base64 and gzip at its packed size, where plain it would come out 40% larger.
 */
export function inline(path, quick) {
  const wasm = readFileSync(path);
  const brotli = brotliCompressSync(wasm, { params: { [constants.BROTLI_PARAM_QUALITY]: quick ? 1 : 11 } });
  return `export const BROTLI = '${brotli.toString('base64')}';
export const DEFLATE = '${deflateRawSync(wasm, { level: 9, memLevel: 9 }).toString('base64')}';
`;
}
