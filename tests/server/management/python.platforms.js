import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { pythonWith } from '../../support/python.js';
import { serve } from '../helpers.js';

test('AMQPStorm manages the broker, and Prometheus’s parser reads its metrics', async ({ signal }) => {
  const python = pythonWith(join(import.meta.dirname, 'requirements.txt'));
  const { broker, httpUrl } = await serve();
  const oddName = 'a "quoted" back\\slash}';
  const options = { cwd: import.meta.dirname, env: { ...process.env, no_proxy: '*' }, signal };
  const { stdout } = await promisify(execFile)(python, ['client.py', httpUrl, oddName], options);
  expect(JSON.parse(stdout)).toEqual({
    alive: { status: 'ok' },
    node: { status: 'ok' },
    published: { routed: true },
    got: ['hello'],
    pages: [oddName, 'orders', 'spare'],
    depths: { [oddName]: 0, orders: 1, spare: 0 },
    bindings: [''],
    purged: 0,
    refusal: 401,
  });
  expect(broker.exportDefinitions()).toMatchObject({ users: [{ name: 'guest' }], vhosts: [{ name: '/' }] });
});
