// How the wasm is made small, and how it is carried inside the JavaScript.
import { readFileSync } from 'node:fs';
import { runTool } from './shell.js';

/** Rewrites the file in place. Not `--all-features`, whose output Node 20 cannot load. */
export function optimise(path) {
  runTool('wasm-opt', ['-O2', path, '-o', path]);
}

/** The source of a module whose `compile()` gives the wasm at `path` as a `WebAssembly.Module`. */
export function inline(path) {
  return `import { fromBase64 } from '#platform';
export const compile = () => new WebAssembly.Module(fromBase64('${readFileSync(path, 'base64')}'));
`;
}
