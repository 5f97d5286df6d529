import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

/** A path with nothing at it, which is cleared when the test ends. */
export function newLocation() {
  const parent = mkdtempSync(join(tmpdir(), 'leveret-'));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  return join(parent, 'store');
}

export const segments = (directory) =>
  readdirSync(directory)
    .filter((name) => name.endsWith('.log'))
    .sort();

export const storedBytes = (directory) =>
  segments(directory).reduce(
    (sum, name) => sum + (statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

/** Each segment's bytes by its name, as text, which compares quickly. */
export const contents = (directory) =>
  Object.fromEntries(segments(directory).map((name) => [name, readFileSync(join(directory, name), 'latin1')]));

export function damage(path, offset) {
  const bytes = readFileSync(path);
  bytes[offset] ^= 1;
  writeFileSync(path, bytes);
}

/**
 * Runs `main(leveret, ...args)` in a process of its own, where `leveret` has the exports of both entries and `require`.
 * `prefix` is a command to run Node under.
 */
export function inProcess(main, args, prefix = []) {
  const exports = "{ ...require('leveret'), ...require('leveret/node'), require }";
  const [command, ...rest] = [...prefix, process.execPath, '-e', `(${main})(${exports}, ...${JSON.stringify(args)})`];
  const child = spawn(command, rest, { stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const exited = once(child, 'exit').then(([code, signal]) => signal ?? code);
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  onTestFinished(kill);
  return { exited, kill, nextLine: async () => (await lines.next()).value };
}
