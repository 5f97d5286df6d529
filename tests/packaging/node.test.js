import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { consumer, shellEnv } from './consumer.js';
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

test('a signal to npx alone stops the command that it runs', async () => {
  const options = { cwd: app.directory, env: shellEnv, detached: true };
  const npx = spawn('npx', ['leveret', '--port', '0', '--no-http'], options);
  onTestFinished(() => npx.stderr.readableEnded || process.kill(-npx.pid, 'SIGKILL'));
  await once(npx.stdout, 'data');
  npx.kill('SIGTERM');
  expect(await text(npx.stderr)).toContain('[info] stopping on');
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
