import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { inject } from 'vitest';
import { root } from '../../scripts/shell.js';

/** Without what npm and Vitest tell their children, which a user's shell would not have. */
export const shellEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_ENV|FORCE_COLOR)/.test(name)),
  ),
  PATH: `${join(root, 'node_modules/.bin')}${delimiter}${process.env.PATH}`,
  NO_COLOR: '1',
};

/**
 * A user's project outside the checkout, with the files of the folder `fixtures` and the tarball of `pack.js` (or else
 * `source`) installed. `link` names packages of ours that it may import too. It is removed with the tarball.
 */
export async function consumer(fixtures, { link = [], source = inject('tarball') } = {}) {
  const directory = await mkdtemp(join(dirname(inject('tarball')), 'app-'));

  /** Runs a program there, our npm tools included. Resolves with `{ stdout, stderr }`, or rejects with both. */
  const run = (program, args = [], { env, signal } = {}) =>
    new Promise((resolve, reject) => {
      execFile(program, args, { cwd: directory, env: { ...shellEnv, ...env }, signal }, (error, stdout, stderr) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
      );
    });

  await writeFile(join(directory, 'package.json'), '{ "private": true }');
  if (fixtures) await cp(fixtures, directory, { recursive: true });
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source]);
  for (const name of link) {
    const path = join(directory, 'node_modules', name);
    await mkdir(dirname(path), { recursive: true });
    await symlink(join(root, 'node_modules', name), path, 'junction');
  }
  return { directory, run };
}
