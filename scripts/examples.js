// Runs the examples that are named, or all of them.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root, run } from './shell.js';

const named = process.argv.slice(2);
const scripts = readdirSync(join(root, 'examples')).filter((file) => file.endsWith('.js'));
const all = scripts.map((file) => basename(file, '.js'));

for (const name of named.length > 0 ? named : all) {
  console.log(`\nexamples/${name}.js`);
  run(process.execPath, [`examples/${name}.js`]);
}
