import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { cache, run } from '../../scripts/shell.js';
import { through } from './doors.js';

const cwd = join(import.meta.dirname, 'python');
const requirements = join(cwd, 'requirements.txt');
const venv = join(
  cache,
  `leveret-python-${createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 8)}`,
);
const python = join(venv, 'bin/python');

beforeAll(() => {
  const marker = join(venv, 'installed');
  if (existsSync(marker) && existsSync(python)) return;
  run('python3', ['-m', 'venv', '--clear', venv]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--requirement', requirements]);
  writeFileSync(marker, '');
});

const environment = (url) => ({ ...process.env, BROKER_URL: url, PYTHONDONTWRITEBYTECODE: '1' });

async function output(script, url, signal) {
  const { stdout } = await promisify(execFile)(python, [script], { cwd, env: environment(url), signal });
  return JSON.parse(stdout);
}

through('listen', () => {
  test('pika consumes, publishes with confirms, and is told of returns and refusals', async ({
    broker,
    url,
    signal,
  }) => {
    broker.declareQueue('to-python');
    broker.sendToQueue('to-python', 'hello', { headers: { attempt: 1 } });
    const seen = await output('with_pika.py', url, signal);
    expect(seen).toEqual({ received: ['hello', { attempt: 1 }], returned: 312, refused: 406 });
    const headers = { nested: { list: [1, 'two', null] }, large: 2 ** 40 };
    expect(broker).toHaveQueued('from-python', [{ body: 'é'.repeat(100_000), headers }]);
    expect(broker).toHaveQueued('to-python', 0);
  });

  test('a Celery worker runs a chain, retries, and answers a ping', { timeout: 120_000 }, async ({
    broker,
    url,
    signal,
  }) => {
    const args = ['-m', 'celery', '--app=tasks', 'worker', '--pool=solo', '--hostname=worker@test', '--loglevel=error'];
    const worker = spawn(python, args, { cwd, env: environment(url), stdio: ['ignore', 'ignore', 'inherit'] });
    const exited = once(worker, 'exit');
    onTestFinished(() => worker.kill('SIGKILL') && exited);
    expect(await output('tasks.py', url, signal)).toEqual({
      chain: 7,
      retries: 2,
      ping: [{ 'worker@test': { ok: 'pong' } }],
    });
    worker.kill();
    expect(await exited).toEqual([0, null]);
    expect(broker.history({ type: 'acked', queue: 'celery' })).toHaveLength(5);
  });
});
