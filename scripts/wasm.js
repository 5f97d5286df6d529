// How the wasm is made small and quick to start.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runTool } from './shell.js';

export const RUST_FLAGS = [
  // Passwords are hashed once for each login, so the small code will do.
  '--cfg=sha2_backend_soft="compact"',
  // Panic messages name source files, and must not name the builder's home.
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), '.cargo')}=cargo`,
];

/** What Rust's target has, but for `multivalue`. */
const FEATURES =
  'bulk-memory,bulk-memory-opt,call-indirect-overlong,mutable-globals,nontrapping-fptoint,reference-types,sign-ext';

/**
 * wasm-bindgen has exports return several values if the file says that it may. Node then compiles a wrapper for each
 * such signature before anything runs, which takes longer than checking all of the code.
 */
export const LINK_FLAGS = ['-Clink-arg=--no-check-features', `-Clink-arg=--features=${FEATURES}`];

/** Rewrites the file in place. Not `--all-features`, whose output Node 20 cannot load. */
export function optimise(path) {
  runTool('wasm-opt', [
    '-O2',
    '--strip-producers',
    // Alignment is only a hint, and one value of it compresses best.
    '--dealign',
    // The lowest addresses are the far end of the stack, so an addition may move into a load's offset.
    '--low-memory-unused',
    // Instances of one generic function compress better side by side than inlined, or apart.
    '--one-caller-inline-max-function-size=30',
    '--reorder-functions-by-name',
    path,
    '-o',
    path,
  ]);
}
