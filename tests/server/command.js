import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import manifest from '../../package.json';

const COMMAND = fileURLToPath(new URL(`../../${manifest.bin.leveret}`, import.meta.url));
export const PASSWORD = 'sw0rdfish';
/** For a run that should have nothing to complain of. */
export const QUIET = ['--log-level', 'warning'];
export const FREE_PORTS = ['--port', '0', '--http-port', '0'];

/** Node's flags to run `setUp` in the command's process before it starts. It is given `require`. */
export function preloading(setUp) {
  const source = `import { createRequire } from 'node:module'; (${setUp})(createRequire(process.execPath));`;
  return ['--import', `data:text/javascript,${encodeURIComponent(source)}`];
}

/**
 * `nodeFlags` are for Node itself, and `ulimit` is the shell's flag and value for a limit to run under. A concurrent
 * test passes its context's `onTestFinished` as `atEnd`.
 */
function launch(args, env, { nodeFlags = [], ulimit, atEnd = onTestFinished } = {}) {
  const shell = ulimit ? ['sh', '-c', `ulimit ${ulimit} && exec "$@"`, 'sh'] : [];
  const [program, ...rest] = [...shell, process.execPath, ...nodeFlags, COMMAND, ...args];
  const child = spawn(program, rest, { env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = once(child, 'close').then(([code, signal]) => ({ code: code ?? signal, ...output }));
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  atEnd(() => stop('SIGKILL'));
  return { child, output, ended, stop };
}

/** Runs it, and gives the message that it fails with, having checked that it is plain and has no `PASSWORD`. */
export async function failure(args, code = 1, env = {}) {
  const result = await run(args, env);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(/^leveret: /) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(result.stderr).not.toContain(PASSWORD);
  return result.stderr;
}

/** Runs `leveret` to its end, and gives `{ code, stdout, stderr }`. */
export const run = (args, env) => launch(args, env).ended;

/** Starts `leveret`, and gives the addresses that it prints. `ended` and `stop(signal)` give what `run` does. */
export async function start(args, env, options) {
  const { child, output, ended, stop } = launch(args, env, options);
  const end = await Promise.race([once(child.stdout, 'data').then(() => undefined), ended]);
  if (end) throw new Error(`leveret did not start: ${end.stderr}`);
  const urls = output.stdout.match(/\w+:\/\/\S+/g);
  const [url, httpUrl] = [urls[0], urls.find((each) => each.startsWith('http'))];
  return { url, httpUrl, urls, stop, ended, child, output };
}
