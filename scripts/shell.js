// What every script shares: where things are, saying what is going on, and running a program.
// Imports only from Node, because it runs before `npm ci` has.
import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Tools that are slow to install live here, outside the checkout, so that every clone shares them. */
export const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');

/** On stderr, since `npm pack --json` runs the build and owns stdout. */
export const say = (text) => console.error(`leveret: ${text}`);

/** Runs a program in the checkout and throws unless it succeeds. With `stdio: 'pipe'`, returns what it printed. */
export function run(program, args, options) {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, {
    cwd: root,
    stdio: 'inherit',
    encoding: 'utf8',
    ...options,
  });
  if (error?.code === 'ENOENT') throw new Error(`${program} is needed, and is not on PATH`);
  if (error) throw error;
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${signal ?? status}\n${stderr ?? ''}`);
  return stdout;
}

/** Runs a program that an npm package provides. */
export const runTool = (name, args, options) => run(join(root, 'node_modules/.bin', name), args, options);
