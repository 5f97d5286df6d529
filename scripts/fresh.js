import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, say } from './shell.js';

const stamps = join(root, 'target/stamps');

/** Calls `make`, unless `settings` and `files` (its inputs and its outputs) are as it last left them. */
export function unlessFresh({ name, files, settings = '' }, make) {
  const stamp = join(stamps, name);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest(files, settings)) {
    say(`the ${name} is up to date`);
    return;
  }
  say(`building the ${name}`);
  make();
  mkdirSync(stamps, { recursive: true });
  writeFileSync(stamp, digest(files, settings));
}

function digest(files, settings) {
  const hash = createHash('sha256').update(settings);
  const add = (path) => {
    const found = statSync(path, { throwIfNoEntry: false });
    if (found?.isFile()) hash.update(path).update(readFileSync(path));
    else if (found) for (const name of readdirSync(path).sort()) add(join(path, name));
  };
  for (const file of files) add(join(root, file));
  return hash.digest('hex');
}
