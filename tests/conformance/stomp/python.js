// It installs stomp.py, so it runs among the platform tests on Leveret and among the reference tests on RabbitMQ.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { pythonWith } from '../../support/python.js';
import { contents } from '../helpers.js';
import { test } from './fixtures.js';

const cwd = import.meta.dirname;
const python = pythonWith(join(cwd, 'requirements.txt'));

test('stomp.py sends, acks and uses transactions in each version', async ({ target, channel, signal }) => {
  const { stdout } = await promisify(execFile)(python, ['client.py', target.stompPort, target.vhost], { cwd, signal });
  const seen = [['\x00\xff', 'true'], ['commit', null], 'Unknown destination'];
  expect(JSON.parse(stdout)).toEqual({ '1.0': seen, 1.1: seen, 1.2: seen });
  expect(await contents(channel, '1.0', '1.1', '1.2')).toEqual({ '1.0': [], 1.1: [], 1.2: [] });
});
