import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const TURNS = 5;

/** Calls an export of a module in a new process, so that no measurement warms up or clutters another. */
export function isolated(url, name, ...args) {
  const source = `console.log(JSON.stringify((await (await import(${JSON.stringify(url)})).${name}(...${JSON.stringify(args)})) ?? null))`;
  const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], cwd: fileURLToPath(new URL('.', url)) };
  return (
    JSON.parse(execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', source], options)) ??
    undefined
  );
}

/**
 * The least that each of `measures` gives in several turns. They take turns, since a shared machine's speed changes
 * from one second to the next. One that gives nothing stays undefined.
 */
export async function bestOfTurns(measures) {
  const best = measures.map(() => undefined);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [index, measure] of measures.entries()) {
      const result = await measure();
      if (result !== undefined) best[index] = Math.min(result, best[index] ?? result);
    }
  }
  return best;
}

/** The names that the command line picks out, by any part of them. All, if it names none. */
export function chosen(names) {
  const wanted = process.argv.slice(2);
  return names.filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)));
}
