import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { root } from '../../scripts/shell.js';
import { consumer } from './consumer.js';
import { APP, OUTCOME } from './fixtures.js';

test('npm installs the last commit from a git URL, building it from nothing', { timeout: 1_200_000 }, async () => {
  const app = await consumer(APP, { source: `git+${pathToFileURL(root)}` });
  expect((await app.run('node', ['main.mjs'])).stdout).toBe(`${OUTCOME}\n`);
});
