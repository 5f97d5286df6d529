// `npm run bench` runs every benchmark here, and `npm run bench -- NAME [flags]` runs one.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const files = readdirSync(new URL('.', import.meta.url)).filter((file) => file.endsWith('.js') && file !== 'run.js');
const names = files.map((file) => file.slice(0, -3));
const [name] = process.argv.splice(2, 1);

if (names.includes(name)) {
  await (await import(`./${name}.js`)).default();
} else if (name === undefined) {
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
  // Each in a process of its own, so that none warms up or clutters another.
  for (const each of names) {
    execFileSync(process.execPath, ['--expose-gc', fileURLToPath(import.meta.url), each], { stdio: 'inherit' });
  }
} else {
  console.error(`There is no benchmark '${name}'. There are: ${names.join(', ')}`);
  process.exitCode = 2;
}
