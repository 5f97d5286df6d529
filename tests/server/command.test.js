import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Broker } from 'leveret';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { FREE_PORTS, failure, PASSWORD, QUIET, run, start } from './command.js';
import { apiAt, certificate, connect, EVERYTHING, range, serve, temporaryDirectory } from './helpers.js';

function fileWith(contents) {
  const path = join(temporaryDirectory(), 'definitions.json');
  writeFileSync(path, typeof contents === 'string' ? contents : JSON.stringify(contents));
  return path;
}

test('--version prints the version, and --help the flags that the manual has', async () => {
  expect(await run(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
  const flags = (text) => new Set(text.match(/--[a-z][a-z-]+/g));
  const manual = readFileSync(new URL('../../docs/server.md', import.meta.url), 'utf8');
  expect(flags((await run(['--help'])).stdout)).toEqual(flags(manual));
});

test('both addresses are on loopback, and answer as soon as they are printed', async () => {
  const { url, httpUrl } = await start(FREE_PORTS);
  expect(`${url} ${httpUrl}`).toMatch(/^amqp:\/\/127\.0\.0\.1:\d+ http:\/\/127\.0\.0\.1:\d+$/);
  await (await connect(url)).channel.assertQueue('jobs');
  expect((await apiAt(httpUrl)('GET queues')).body).toMatchObject([{ name: 'jobs' }]);
});

test('--host, --memory-limit and --no-http take effect', async () => {
  const { url, httpUrl } = await start([...FREE_PORTS, '--host', '127.0.0.2', '--memory-limit', '1.5MiB']);
  expect(url).toContain('//127.0.0.2:');
  expect((await apiAt(httpUrl)('GET nodes')).body).toMatchObject([{ mem_limit: 1.5 * 2 ** 20 }]);
  expect((await start(['--port', '0', '--no-http'])).httpUrl).toBeUndefined();
});

test.for(['SIGINT', 'SIGTERM', 'SIGHUP'])('%s tells clients, syncs storage and exits with 0', async (signal) => {
  const data = temporaryDirectory();
  const { url, stop } = await start([...FREE_PORTS, ...QUIET, '--data', data]);
  const { connection, closed } = await connect(url);
  // No confirms, so nothing has asked for a sync.
  const channel = await connection.createChannel();
  await channel.assertQueue('jobs');
  for (const index of range(100)) channel.sendToQueue('jobs', Buffer.from(`${index}`), { persistent: true });
  await channel.checkQueue('jobs');
  expect(await stop(signal)).toMatchObject({ code: 0, stderr: '' });
  expect(await closed).toMatchObject({ code: 320 });
  const broker = await Broker.open(data);
  expect(broker.checkQueue('jobs').messageCount).toBe(100);
  await broker.close();
});

test('what the management API has answered survives a kill', async () => {
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  const first = await start(args);
  await apiAt(first.httpUrl)('PUT queues/%2F/jobs', { durable: true });
  const message = { routing_key: 'jobs', payload: 'a', payload_encoding: 'string', properties: { delivery_mode: 2 } };
  await apiAt(first.httpUrl)('POST exchanges/%2F/amq.default/publish', message);
  await first.stop('SIGKILL');
  expect((await apiAt((await start(args)).httpUrl)('GET queues')).body).toMatchObject([{ name: 'jobs', messages: 1 }]);
});

test('a taken port is named', async () => {
  const { port } = await serve();
  const message = `leveret: cannot listen on 127.0.0.1:${port}: port ${port} is already in use\n`;
  expect(await failure(['--port', `${port}`, '--http-port', '0'])).toBe(message);
  expect(await failure(['--port', '0', '--http-port', `${port}`])).toBe(message);
});

test.for([
  [['--prot', '1'], "Unknown option '--prot'"],
  [[`--password=${PASSWORD}`], "Unknown option '--password'"],
  [['--port'], 'argument missing'],
  [['--port', '65536'], "--port must be a number from 0 to 65535, not '65536'"],
  [['--port', `amqp://ann:${PASSWORD}@localhost`], '--port must be a number'],
  [['--http-port', '1e3'], '--http-port must be a number'],
  [['--host='], '--host is empty'],
  [['--memory-limit', '3GiB'], '--memory-limit must be a size up to 2GiB'],
  [['--tls-cert', 'cert.pem'], 'TLS needs both'],
  [['--no-http', '--http-port', '0'], 'exclude each other'],
  [[PASSWORD], "the commands are 'ping', 'check' and 'repair'"],
  [['check'], 'check takes one file or folder'],
  [['ping', '--data', 'x'], 'ping takes only --port'],
  [['--set', PASSWORD], '--set takes KEY=VALUE'],
  [['--allow-origin', 'example.com'], '--allow-origin must be an origin'],
  [['--log-level', 'loud'], '--log-level must be one of debug, info'],
  [['repair'], 'repair takes one directory'],
])('%j is a usage error', async ([args, message]) => {
  expect(await failure(args, 2)).toContain(message);
});

test('definitions are imported, with warnings and without passwords', async () => {
  const path = fileWith({
    users: [{ name: 'ann', password: PASSWORD, tags: [] }],
    permissions: [{ user: 'ann', vhost: '/', ...EVERYTHING }],
    parameters: [{ component: 'shovel', vhost: '/', name: 's', value: { 'src-uri': `amqp://a:${PASSWORD}@b` } }],
    queues: [{ name: 'jobs', vhost: '/' }],
  });
  const { url, stop } = await start([...FREE_PORTS, '--definitions', path]);
  await (await connect(url.replace('//', `//ann:${PASSWORD}@`))).channel.checkQueue('jobs');
  await expect(connect(url.replace('//', `//bob:${PASSWORD}@`))).rejects.toThrow('403');
  const { stdout, stderr } = await stop();
  expect(stderr).toContain(`[warning] ${path}: parameters[0] 's': kept, but not started: 'dest-uri' is missing\n`);
  expect(stdout + stderr).not.toContain(PASSWORD);
});

describe('definitions that list users', () => {
  const ann = { name: 'ann', password: PASSWORD, tags: ['administrator'] };
  const usersAt = async ({ httpUrl }) =>
    (await apiAt(httpUrl, `ann:${PASSWORD}`)('GET users')).body.map(({ name }) => name);

  test('leave no default user, whether the store is new or has one', async () => {
    const [fresh, used, path] = [temporaryDirectory(), temporaryDirectory(), fileWith({ users: [ann] })];
    cpSync(new URL('../storage/version-1/records', import.meta.url), used, { recursive: true });
    expect(await usersAt(await start([...FREE_PORTS, '--definitions', path]))).toEqual(['ann']);
    for (const [data, users] of Object.entries({ [fresh]: ['ann'], [used]: ['ann', 'clerk'] })) {
      const first = await start([...FREE_PORTS, '--data', data, '--definitions', path]);
      await expect(connect(first.url)).rejects.toThrow('403');
      await first.stop('SIGKILL');
      expect(await usersAt(await start([...FREE_PORTS, '--data', data]))).toEqual(users);
    }
  });

  test('keep a `guest` that they list, or whose password was changed', async () => {
    const listed = fileWith({ users: [ann, { name: 'guest', password: 'guest' }] });
    expect(await usersAt(await start([...FREE_PORTS, '--definitions', listed]))).toEqual(['ann', 'guest']);

    const data = temporaryDirectory();
    const broker = await Broker.open(data);
    broker.addUser('guest', 'changed');
    await broker.close();
    const args = [...FREE_PORTS, '--data', data, '--definitions', fileWith({ users: [ann] })];
    expect(await usersAt(await start(args))).toEqual(['ann', 'guest']);
  });
});

test('definitions with no users leave `guest`', async () => {
  const { url } = await start([...FREE_PORTS, '--definitions', fileWith({ users: [], queues: [{ name: 'jobs' }] })]);
  expect(await (await connect(url)).channel.checkQueue('jobs')).toMatchObject({ queue: 'jobs' });
});

test.for([
  [`{"users": [{"name": "ann", "password": ${PASSWORD}}]}`, 'not valid JSON'],
  [PASSWORD, 'not valid JSON'],
  [{ users: [{ name: 'ann', password_hash: PASSWORD }] }, "users[0] 'ann'"],
  [{ bindings: [{ source: 'nowhere', destination: 'jobs' }] }, "no exchange 'nowhere'"],
  [{ name: 'a package' }, 'not a definitions file'],
])('a wrong definitions file, %j, is named', async ([contents, cause]) => {
  const path = fileWith(contents);
  const message = await failure([...FREE_PORTS, '--definitions', path]);
  expect(message).toContain(`cannot import ${path}: `);
  expect(message).toContain(cause);
});

test('a missing file is named', async () => {
  const path = join(temporaryDirectory(), 'missing.json');
  expect(await failure([...FREE_PORTS, '--definitions', path])).toContain(`cannot read ${path}: ENOENT`);
});

test('a store that is in use is refused', async () => {
  const data = temporaryDirectory();
  await start([...FREE_PORTS, '--data', data]);
  expect(await failure([...FREE_PORTS, '--data', data])).toMatch(/in use|already open|locked/);
  expect(await failure(['repair', data])).toMatch(/in use|already open|locked/);
});

test('a damaged store is refused until it is repaired', async () => {
  const data = temporaryDirectory();
  const broker = await Broker.open(data);
  broker.declareQueue('jobs');
  for (const body of ['first', 'the damaged one', 'last']) {
    broker.sendToQueue('jobs', body);
    await broker.waitForConfirms();
  }
  await broker.close();
  expect(await run(['repair', data])).toMatchObject({ code: 0, stdout: `${data} is sound\n` });
  for (const path of readdirSync(data).map((name) => join(data, name))) {
    if (statSync(path).isFile())
      writeFileSync(path, readFileSync(path, 'latin1').replace('damaged', 'DAMAGED'), 'latin1');
  }

  expect(await failure([...FREE_PORTS, '--data', data])).toContain('leveret repair');
  expect(await run(['repair', data])).toMatchObject({ code: 0, stdout: expect.stringContaining('What was lost') });
  const { channel } = await connect((await start([...FREE_PORTS, '--data', data])).url);
  expect(await channel.checkQueue('jobs')).toMatchObject({ messageCount: 2 });
});

test('TLS takes an encrypted key, and --tls-ca admits only its clients', async () => {
  const [own, client] = [await certificate(PASSWORD), await certificate()];
  const args = [...FREE_PORTS, '--tls-cert', own.certFile, '--tls-key', own.keyFile, '--tls-ca', client.certFile];
  const { url, httpUrl } = await start(args, { LEVERET_TLS_PASSPHRASE: PASSWORD });
  expect(`${url} ${httpUrl}`).toMatch(/^amqps:.* https:/);
  await (await connect(url, { ca: own.cert, cert: client.cert, key: client.key })).channel.assertQueue('jobs');
  await expect(connect(url, { ca: own.cert })).rejects.toThrow();

  const wrong = { LEVERET_TLS_PASSPHRASE: `not ${PASSWORD}` };
  expect(await failure(args, 1, wrong)).toContain(`cannot use ${own.certFile} with ${own.keyFile}`);
  const noAuthority = [...args.slice(0, -1), client.keyFile];
  expect(await failure(noAuthority, 1, { LEVERET_TLS_PASSPHRASE: PASSWORD })).toContain(`cannot use ${client.keyFile}`);
});
