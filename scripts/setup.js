// Installs what a fresh machine lacks, for this user alone. Each step does nothing the second time.
// Imports only from Node, because it runs before `npm ci` has.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, root, run, say } from './shell.js';

export const WASM = 'wasm32-unknown-unknown';

const read = (path) => readFileSync(join(root, path), 'utf8');

export function installPackages() {
  const listed = (path) => (existsSync(join(root, path)) ? JSON.parse(read(path)).packages : {});
  const installed = listed('node_modules/.package-lock.json');
  const isThere = ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version;
  if (Object.entries(listed('package-lock.json')).every(isThere)) return;
  say('installing npm packages');
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

/** Installs the wasm target and wasm-bindgen's programs, and returns the folder that those are in. */
export function installWasmTools() {
  if (!existsSync(run('rustc', ['--print', 'target-libdir', '--target', WASM], { stdio: 'pipe' }).trim())) {
    say(`adding Rust's ${WASM} target`);
    run('rustup', ['target', 'add', WASM]);
  }
  // The programs read only what the same version of the crate wrote.
  const [, version] = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(read('Cargo.lock'));
  const home = join(cache, 'leveret', `wasm-bindgen-${version}`);
  if (!existsSync(join(home, 'bin'))) {
    say(`compiling wasm-bindgen ${version} into ${home}, which takes a few minutes, once`);
    run('cargo', ['install', 'wasm-bindgen-cli', '--locked', '--version', version, '--root', home]);
  }
  return join(home, 'bin');
}
