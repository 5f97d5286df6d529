// How the wasm is made small.
import { homedir } from 'node:os';
import { join } from 'node:path';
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
    '--strip-producers',
    '--one-caller-inline-max-function-size=30',
    '--reorder-functions-by-name',
    path,
    '-o',
    path,
  ]);
}
