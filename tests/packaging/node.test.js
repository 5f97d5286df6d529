import { beforeAll, describe, expect, test } from 'vitest';
import { consumer } from './consumer.js';
import { APP, OUTCOME } from './fixtures.js';

let app;
beforeAll(async () => {
  app = await consumer(APP, { link: ['amqplib'] });
});

test.for(['main.mjs', 'main.cjs'])('Node runs %s, with no warning', async (file) => {
  expect(await app.run('node', [file])).toEqual({ stdout: `${OUTCOME}\n`, stderr: '' });
});

test('leveret/node takes a broker from either build', async () => {
  expect((await app.run('node', ['server.mjs'])).stdout).toBe('kept\n'.repeat(3));
});

test('the command is installed', async () => {
  expect((await app.run('node_modules/.bin/leveret', ['--help'])).stdout).toContain('--definitions');
});

describe.for([
  ['node', 'undefined'],
  ['jsdom', 'object'],
])('in the %s environment', ([environment, DOCUMENT]) => {
  const env = { OUTCOME, DOCUMENT };

  test.for([
    ['CommonJS', 'runner.test.cjs', '', 2],
    ['ESM', 'runner.test.mjs', '--experimental-vm-modules', 1],
  ])('Jest runs %s', async ([, file, NODE_OPTIONS, count]) => {
    const args = [`--env=${environment}`, `--testMatch=**/${file}`];
    expect((await app.run('jest', args, { env: { ...env, NODE_OPTIONS } })).stderr).toMatch(
      new RegExp(`Tests: +${count} passed`),
    );
  });

  test('Vitest runs it', async () => {
    const args = ['run', '--globals', `--environment=${environment}`, 'runner.test.mjs'];
    expect((await app.run('vitest', args, { env })).stdout).toMatch(/Tests +1 passed/);
  });
});
