import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median } from './report.js';

const ROUNDS = 5;
const ROUND_MS = 120;

/** Milliseconds of processor time, on every thread, so that garbage collection counts too. */
function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Nanoseconds for each operation: the median of several rounds, after one to warm up. `batch` says how many it did. */
export async function nanosEach(batch) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const start = cpuTime();
    let operations = 0;
    do {
      operations += await batch();
    } while (cpuTime() - start < ROUND_MS);
    rounds.push(((cpuTime() - start) * 1e6) / operations);
  }
  return median(rounds.slice(1));
}

/** Calls an export of a module in a new process, so that no measurement warms up or clutters another. */
export function isolated(url, name, ...args) {
  const source = `console.log(JSON.stringify((await (await import(${JSON.stringify(url)})).${name}(...${JSON.stringify(args)})) ?? null))`;
  const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], cwd: fileURLToPath(new URL('.', url)) };
  return (
    JSON.parse(execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', source], options)) ??
    undefined
  );
}

/** The names that the command line picks out, by any part of them. All, if it names none. */
export function chosen(names) {
  const wanted = process.argv.slice(2);
  return names.filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)));
}
