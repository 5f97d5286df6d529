// The licences of the crates in the wasm and of the npm packages in the bundles, which must go wherever they go.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { WASM } from './setup.js';
import { root, run } from './shell.js';

const read = (...path) => readFileSync(join(...path), 'utf8');

function crates() {
  const cargo = (...args) => run('cargo', args, { stdio: 'pipe', maxBuffer: 2 ** 26 });
  const linked = cargo('tree', '--target', WASM, '--edges=normal,no-proc-macro', '--prefix=none');
  return JSON.parse(cargo('metadata', '--format-version=1', '--filter-platform', WASM))
    .packages.filter(({ name, version, source }) => source && `\n${linked}`.includes(`\n${name} v${version}`))
    .map(({ name, license, manifest_path }) => ({ name, license, folder: dirname(manifest_path) }));
}

function packages(modules) {
  const folders = modules.flatMap((path) => /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(path) ?? []);
  return [...new Set(folders)].sort().map((folder) => {
    const { name, license } = JSON.parse(read(folder, 'package.json'));
    return { name, license, folder };
  });
}

function notice({ name, license, folder }) {
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  // Where there is a choice, the shortest.
  const mit = files.filter((file) => /mit/i.test(file));
  return [`== ${name} (${license})`, ...(mit.length > 0 ? mit : files).map((file) => read(folder, file))].join('\n\n');
}

/** `modules` are the paths of the files in the bundles. */
export function writeNotices(modules) {
  writeFileSync(join(root, 'pkg/dist/THIRD-PARTY.txt'), [...crates(), ...packages(modules)].map(notice).join('\n\n'));
}
