// `leveret ping` and `leveret check`.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FREE_PORTS, failure, QUIET, run, start } from '../command.js';
import { certificate } from '../helpers.js';
import { confWith, folderWith, portOf } from './support.js';

const pingFlags = (url) => ['ping', '--port', `${portOf(url)}`];

test('ping needs no login, leaves nothing in the log, and fails where no broker answers', async () => {
  const { url, httpUrl, stop } = await start([...FREE_PORTS, ...QUIET], { RABBITMQ_DEFAULT_USER: 'ann' });
  expect(await run(pingFlags(url))).toEqual({
    code: 0,
    stdout: `A broker answers at ${new URL(url).host}\n`,
    stderr: '',
  });
  const env = { RABBITMQ_CONFIG_FILE: confWith(`listeners.tcp.default = ${portOf(url)}`) };
  expect(await run(['ping'], env)).toMatchObject({ code: 0 });
  expect(await failure(pingFlags(httpUrl))).toContain('does not speak AMQP');
  expect(await stop()).toMatchObject({ stderr: '' });
  expect(await failure(pingFlags(url))).toContain('ECONNREFUSED');
});

test.for([false, true])('ping finds a broker behind TLS; client certificates: %s', async (isMutual) => {
  const { certFile, keyFile } = await certificate();
  const tls = ['--tls-cert', certFile, '--tls-key', keyFile, ...(isMutual ? ['--tls-ca', certFile] : [])];
  const { url } = await start([...FREE_PORTS, ...tls]);
  expect(await run(pingFlags(url))).toMatchObject({ code: 0 });
});

test('check exits with 1 for an error, and with 0 for advice', async () => {
  const folder = folderWith({
    'lossy.json': { queues: [{ name: 'jobs\x1b', durable: true, arguments: { 'x-dead-letter-exchange': 'missing' } }] },
    'unused.json': { exchanges: [{ name: 'shop', type: 'topic', durable: true }] },
  });
  expect(await run(['check', join(folder, 'lossy.json')])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^dead-letter-lost \(error\)\n.*'jobs\\u001b'[\s\S]*: 1 error, 0 pieces of advice\n$/,
    ),
  });
  expect(await run(['check', join(folder, 'unused.json')])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^unused \(advice\)[\s\S]*: 0 errors, 1 piece of advice\n$/),
  });
  expect((await run(['check', folder])).stdout).toContain('1 error, 1 piece of advice');
});

test('check takes a release, and names a file that cannot be imported', async () => {
  const folder = folderWith({ 'old.json': { queues: [{ name: 'jobs', durable: false }] }, 'wrong.json': '{' });
  const [old, wrong] = [join(folder, 'old.json'), join(folder, 'wrong.json')];
  expect(await run(['check', old])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('breaks-on-upgrade (error)'),
  });
  expect(await run(['check', old, '--rabbitmq', '4.2'])).toMatchObject({ code: 0 });
  expect(await failure(['check', wrong])).toContain(`cannot import ${wrong}`);
});

test.for([
  ['3.13', 0, 'advice'],
  ['4.2', 1, 'error'],
  ['4.3', 1, 'error'],
])('check of a mirroring policy for RabbitMQ %s exits with %d', async ([release, code, level]) => {
  const policies = [{ name: 'mirror', pattern: '.*', definition: { 'ha-mode': 'all' } }];
  expect(await run(['check', folderWith({ 'old.json': { policies } }), '--rabbitmq', release])).toMatchObject({
    code,
    stdout: expect.stringContaining(`breaks-on-upgrade (${level})`),
  });
});
