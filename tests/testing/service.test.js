// The example in service/, tested as its owner would, on the packed package.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { consumer } from '../packaging/consumer.js';

const fence = join(import.meta.dirname, 'fence.cjs');
const env = { NODE_OPTIONS: `--require ${JSON.stringify(fence)}` };
let app;

beforeAll(async () => {
  const link = ['amqplib', 'vitest', '@jest/globals', 'expect', '@types/node'];
  app = await consumer(join(import.meta.dirname, 'service'), { link });
});

test.for([
  ['Vitest', 'vitest', ['run', '--globals', '--reporter=json']],
  ['Jest', 'jest', ['--json']],
  ['Jest in jsdom', 'jest', ['--json', '--env=jsdom']],
  [
    'Jest, with timers faked before anything loads',
    'jest',
    ['--json', '--config={"fakeTimers":{"enableGlobally":true}}'],
  ],
])('under %s', async ([, runner, args], { signal }) => {
  const { stdout } = await app.run(runner, [...args, 'spec.js', '--testTimeout=60000'], { env, signal });
  expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 9, numTotalTests: 9 });
});

test('under node:test', async ({ signal }) => {
  const { stdout } = await app.run('node', ['--test', '--test-reporter=tap', 'orders.node.mjs'], { env, signal });
  expect(stdout).toContain('# pass 2');
});

test("the guide's first example passes", async ({ signal }) => {
  const guide = await readFile(new URL('../../docs/testing.md', import.meta.url), 'utf8');
  const [, example] = guide.match(/```js\n(.*?)```/s);
  await writeFile(join(app.directory, 'guide.test.mjs'), example);
  const { stdout } = await app.run('vitest', ['run', 'guide', '--reporter=json', '--testTimeout=60000'], {
    env,
    signal,
  });
  expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 1 });
});

test("the guide's exploration reports what the guide says, with its cause and without its whole history", async ({
  signal,
}) => {
  const guide = await readFile(new URL('../../docs/testing.md', import.meta.url), 'utf8');
  const [, example, story] = guide.match(/```js\n(import \{ explore .*?)```\n\n```\n(.*?)\n/s);
  await writeFile(join(app.directory, 'explored.test.mjs'), example);
  const { message } = await app
    .run('vitest', ['run', 'explored', '--reporter=verbose', '--testTimeout=60000'], { env, signal })
    .then(expect.unreachable, (error) => error);
  expect(message).toContain(story);
  expect(message).toMatch(/Caused by: .*AssertionError/);
  expect(message).not.toContain('history:');
});

test('any failure of a test from leveret/vitest shows what the broker refused', async ({ signal }) => {
  const source = `
    import { test } from 'leveret/vitest';
    import { expect } from 'vitest';
    test('a misspelt exchange', ({ broker }) => {
      expect(() => broker.connect().channel().publish('shpo', '', '')).toThrow();
      expect([]).toHaveLength(1);
    });`;
  await writeFile(join(app.directory, 'refused.test.mjs'), source);
  await expect(app.run('vitest', ['run', 'refused'], { env, signal })).rejects.toThrow(
    /to have a length of 1.*The broker refused:\s+404 NOT_FOUND - no exchange 'shpo'/s,
  );
});

test("the matchers are typed for both runners' expect", async ({ signal }) => {
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  expect((await app.run('tsc', [...options, 'types.mts'], { signal })).stdout).toBe('');
});
