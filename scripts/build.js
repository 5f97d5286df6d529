// Builds the package: Rust to wasm, wasm into a module, TypeScript around that, and the playground on top.
//
//   --quick       an unoptimised core with its debug checks on, and no playground
//   --if-missing  only if there is no build yet: a git dependency needs one, and a contributor's `npm install` does not
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { unlessFresh } from './fresh.js';
import { installPackages, installWasmTools, WASM } from './setup.js';
import { root, run, runTool } from './shell.js';
import { LINK_FLAGS, RUST_FLAGS } from './wasm.js';

const { values: flags } = parseArgs({ options: { quick: { type: 'boolean' }, 'if-missing': { type: 'boolean' } } });
const profile = flags.quick ? 'quick' : 'release';

function buildCore() {
  const tools = installWasmTools();
  const env = { ...process.env, CARGO_ENCODED_RUSTFLAGS: RUST_FLAGS.join('\x1f') };
  const library = ['--lib', '--crate-type', 'cdylib', '--profile', profile, '--target', WASM];
  run('cargo', ['rustc', ...library, '--', ...LINK_FLAGS], { env });
  const metadata = run('cargo', ['metadata', '--no-deps', '--format-version=1'], { stdio: 'pipe' });
  const compiled = join(JSON.parse(metadata).target_directory, WASM, profile, 'leveret.wasm');

  const bound = join(root, 'target/bindgen');
  run(join(tools, 'wasm-bindgen'), ['--target', 'no-modules', '--out-dir', bound, compiled]);
  run(process.execPath, ['scripts/generate.js', bound, profile]);
}

function build() {
  installPackages();
  const core = [
    'src',
    'Cargo.toml',
    'Cargo.lock',
    ...['generate', 'wasm', 'divide', 'glue', 'split', 'inline'].map((name) => `scripts/${name}.js`),
    'pkg/generated',
  ];
  unlessFresh({ name: 'core', files: core, settings: profile }, buildCore);

  // The playground is built into pkg/dist, so the two are fresh or stale together.
  const rest = [
    'pkg',
    'www',
    'tsdown.config.js',
    'tsconfig.json',
    'scripts/bundle.js',
    'scripts/notices.js',
    'package.json',
    'package-lock.json',
  ];
  unlessFresh({ name: 'package', files: rest, settings: profile }, () => {
    run(process.execPath, ['scripts/bundle.js']);
    if (!flags.quick) runTool('vite', ['build', 'www', '--logLevel', 'warn']);
  });
}

if (!(flags['if-missing'] && existsSync(join(root, 'pkg/dist')))) build();
