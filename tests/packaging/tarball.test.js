import { copyFile, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { CORE_ENTRIES, gzippedSize } from '../../scripts/size.js';
import { consumer } from './consumer.js';
import { APP } from './fixtures.js';

let app;
let installed;
beforeAll(async () => {
  app = await consumer(APP, { link: ['@types/node'] });
  installed = join(app.directory, 'node_modules/leveret');
});

test('it holds the build, the playground, the README and the licences, and no more', async () => {
  expect(await readdir(installed)).toEqual(['LICENSE-APACHE', 'LICENSE-MIT', 'README.md', 'package.json', 'pkg']);
  expect(await readdir(join(installed, 'pkg'))).toEqual(['dist']);
  expect(await readdir(join(installed, 'pkg/dist/www'))).toContain('index.html');
});

test.for(CORE_ENTRIES)('the core, as %s, is under 350 KB gzipped', (file) => {
  expect(gzippedSize(join(installed, 'pkg/dist', file))).toBeLessThan(350_000);
});

test('publint finds nothing', async () => {
  expect((await app.run('publint', ['run', inject('tarball'), '--strict', '--level=warning'])).stdout).toContain(
    'All good',
  );
});

test('attw finds nothing', async () => {
  expect((await app.run('attw', [inject('tarball'), '--no-definitely-typed'])).stdout).toContain('No problems found');
});

const STRICT = ['--noEmit', '--strict', '--exactOptionalPropertyTypes', '--target', 'es2022', '--lib', 'es2022'];

test.for([
  ['core', 'nodenext', []],
  ['core', 'preserve', []],
  ['node', 'nodenext', ['--types', 'node']],
])('the types of %s compile strictly with no DOM, for module %s', async ([name, module, flags]) => {
  // As a .ts file here it is CommonJS, and as .mts it is ESM.
  await copyFile(join(app.directory, `${name}.ts`), join(app.directory, `${name}.mts`));
  const { stdout } = await app.run('tsc', [...STRICT, '--module', module, ...flags, `${name}.ts`, `${name}.mts`]);
  expect(stdout).toBe('');
});

test('the types of leveret/web compile strictly for a browser', async () => {
  const flags = ['--module', 'preserve', '--customConditions', 'browser', '--lib', 'es2022,dom'];
  expect((await app.run('tsc', [...STRICT, ...flags, 'web.ts'])).stdout).toBe('');
});

test('the types keep their doc comments', async () => {
  const dist = join(installed, 'pkg/dist');
  const files = (await readdir(dist)).filter((name) => name.endsWith('.d.ts'));
  const types = await Promise.all(files.map((name) => readFile(join(dist, name), 'utf8')));
  expect(types.join()).toMatch(/\*\/\s+declareQueue\(/);
});

test('it carries the licences of what is bundled in it', async () => {
  const notices = await readFile(join(installed, 'pkg/dist/THIRD-PARTY.txt'), 'utf8');
  for (const name of ['serde', 'idb', 'fzstd', 'mrmime'])
    expect(notices).toMatch(new RegExp(`== ${name} .*\n\n[^=]*Permission`));
});
