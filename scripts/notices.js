// The licences of the crates in the wasm and of the npm packages in the bundles, which must go wherever they go.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { WASM } from './setup.js';
import { root, run } from './shell.js';

const dist = join(root, 'pkg/dist');
const read = (...path) => readFileSync(join(...path), 'utf8');

function crates() {
  const cargo = (...args) => run('cargo', args, { stdio: 'pipe', maxBuffer: 2 ** 26 });
  const linked = cargo('tree', '--target', WASM, '--edges=normal,no-proc-macro', '--prefix=none');
  return JSON.parse(cargo('metadata', '--format-version=1', '--filter-platform', WASM))
    .packages.filter(({ name, version, source }) => source && `\n${linked}`.includes(`\n${name} v${version}`))
    .map(({ name, license, manifest_path }) => ({ name, license, folder: dirname(manifest_path) }));
}

/** The bundler marks where each module came from. */
function packages() {
  const bundles = readdirSync(dist).filter((file) => file.endsWith('.js'));
  const marks = bundles.flatMap((file) => [...read(dist, file).matchAll(/#region (node_modules\/(@[^/]+\/)?[^/]+)/g)]);
  return [...new Set(marks.map(([, path]) => join(root, path)))].sort().map((folder) => {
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

export function writeNotices() {
  writeFileSync(join(dist, 'THIRD-PARTY.txt'), [...crates(), ...packages()].map(notice).join('\n\n'));
}
