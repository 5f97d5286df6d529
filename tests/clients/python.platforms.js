import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { pythonWith } from '../support/python.js';
import { through } from './doors.js';

const cwd = join(import.meta.dirname, 'python');
let python;
beforeAll(() => {
  python = pythonWith(join(cwd, 'requirements.txt'));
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

  test('a Celery worker runs a chain, retries, and answers a ping', async ({ broker, url, signal }) => {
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
