import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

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
