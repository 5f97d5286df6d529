// Who may log in to the command's broker, and what it has at the start.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FREE_PORTS, failure, PASSWORD, start } from '../command.js';
import { apiAt, connect, EVERYTHING, eventually, rawClient, serve, temporaryDirectory } from '../helpers.js';
import { as, confWith, folderWith, portOf, warningsIn } from './support.js';

const ANN = { RABBITMQ_DEFAULT_USER: 'ann', RABBITMQ_DEFAULT_PASS: PASSWORD };
const FROM_AFAR = { 'x-forwarded-for': '203.0.113.7' };
const asAnn = ({ httpUrl }) => apiAt(httpUrl, `ann:${PASSWORD}`);
const grantsAt = async (server) =>
  (await asAnn(server)('GET permissions')).body.map(({ user, vhost }) => `${user} ${vhost}`);

test("the environment's user takes the place of `guest`, and beats the file's", async () => {
  const conf = confWith('default_user = bob\ndefault_pass = other\ndefault_vhost = shop');
  const server = await start([...FREE_PORTS, '--config', conf], ANN);
  await (await connect(`${as(server.url, 'ann', PASSWORD)}/shop`)).channel.assertQueue('jobs');
  await expect(connect(server.url)).rejects.toThrow('403');
  expect((await asAnn(server)('GET users', undefined, FROM_AFAR)).body).toMatchObject([
    { name: 'ann', tags: ['administrator'] },
  ]);
  expect(await grantsAt(server)).toEqual(['ann shop']);
  expect((await server.stop()).stderr).not.toContain(PASSWORD);
});

test('its tags and permissions are as configured, and its password may be in a file', async () => {
  const conf = confWith('default_user_tags.management = true\ndefault_permissions.configure = ^ann\\.', {
    secret: `${PASSWORD}\n`,
  });
  const env = { RABBITMQ_DEFAULT_USER: 'ann', RABBITMQ_DEFAULT_PASS_FILE: join(conf, '../secret') };
  const api = asAnn(await start([...FREE_PORTS, '--config', conf], env));
  expect((await api('GET whoami')).body).toMatchObject({ tags: ['management'] });
  expect([(await api('PUT queues/%2F/ann.jobs', {})).status, (await api('PUT queues/%2F/jobs', {})).status]).toEqual([
    201, 401,
  ]);
});

test('a store gets the default user once, and a later start says that it keeps its own', async () => {
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  await (await start(args, ANN)).stop('SIGKILL');
  expect(warningsIn((await (await start(args, ANN)).stop()).stderr)).toEqual([]);
  const changed = await start(args, { ...ANN, RABBITMQ_DEFAULT_PASS: 'new' });
  expect(await grantsAt(changed)).toEqual(['ann /']);
  expect(warningsIn((await changed.stop()).stderr)).toEqual([
    expect.stringContaining('the store has its users already'),
  ]);
});

test('a folder of definitions is read in order of name, and the default user gets its vhosts', async () => {
  const conf = confWith('load_definitions = definitions', {
    'definitions/20-bindings.json': { bindings: [{ vhost: 'shop', source: 'amq.fanout', destination: 'jobs' }] },
    'definitions/10-queues.json': { queues: [{ vhost: 'shop', name: 'jobs' }] },
    'definitions/README.md': '# Not JSON',
  });
  const server = await start([...FREE_PORTS, '--config', conf], ANN);
  expect((await asAnn(server)('GET exchanges/shop/amq.fanout/bindings/source')).body).toMatchObject([
    { destination: 'jobs' },
  ]);
  expect(await grantsAt(server)).toEqual(['ann /', 'ann shop']);
});

test("definitions that list users say who has access, in all of a folder's files", async () => {
  const users = [
    { name: 'ann', password: PASSWORD, tags: ['administrator'] },
    { name: 'guest', password: 'guest' },
  ];
  const folder = folderWith({
    '1.json': { users, permissions: [{ user: 'ann', vhost: '/', ...EVERYTHING }] },
    '2.json': { vhosts: [{ name: 'private' }] },
  });
  const server = await start([...FREE_PORTS, '--definitions', folder], { RABBITMQ_DEFAULT_USER: 'bob' });
  expect((await grantsAt(server)).sort()).toEqual(['ann /', 'guest /']);
  expect(warningsIn((await server.stop()).stderr)).toEqual([
    expect.stringMatching(/'bob'.* the definitions list the users/),
  ]);
});

test('each --definitions is imported, in order, and the log says why `guest` has gone', async () => {
  const folder = folderWith({
    'users.json': { users: [{ name: 'ann', password: PASSWORD, tags: ['administrator'] }] },
    'access.json': { permissions: [{ user: 'ann', vhost: 'shop', ...EVERYTHING }] },
  });
  const flags = ['users.json', 'access.json'].flatMap((name) => ['--definitions', join(folder, name)]);
  const server = await start([...FREE_PORTS, ...flags]);
  expect(await grantsAt(server)).toEqual(['ann shop']);
  expect((await server.stop()).stderr).toContain("[info] deleted user 'guest', as the definitions list the users");
});

test('a shovel from another host runs only with --remote-shovels', async () => {
  const { broker, url } = await serve();
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'a');
  const value = { 'src-uri': url, 'src-queue': 'jobs', 'dest-uri': 'amqp://', 'dest-queue': 'jobs' };
  const folder = folderWith({ 'shovel.json': { parameters: [{ component: 'shovel', vhost: '/', name: 's', value }] } });
  const args = [...FREE_PORTS, '--definitions', folder];
  expect(warningsIn((await (await start(args)).stop()).stderr)).toEqual([expect.stringContaining('--remote-shovels')]);
  expect(broker.checkQueue('jobs').messageCount).toBe(1);

  const { httpUrl, stop } = await start([...args, '--remote-shovels']);
  await eventually(async () => expect((await apiAt(httpUrl)('GET queues')).body).toMatchObject([{ messages: 1 }]));
  expect(warningsIn((await stop()).stderr)).toEqual([]);
});

test('a wrong file in a folder is named, and so is an empty folder', async () => {
  const [wrong, empty] = [folderWith({ 'a.json': {}, 'b.json': '{' }), folderWith({})];
  expect(await failure([...FREE_PORTS, '--definitions', wrong])).toContain(`cannot import ${join(wrong, 'b.json')}`);
  expect(await failure([...FREE_PORTS, '--definitions', empty])).toContain(`${empty} has no .json files`);
});

test.for([
  ['loopback_users.guest = false', [200, 200]],
  ['loopback_users = none', [200, 200]],
  ['loopback_users.ann\\.b = true', [401, 401]],
  ['heartbeat = 5', [401, 200]],
])('with %j, `guest` and another user get %j from afar', async ([text, statuses]) => {
  const { httpUrl } = await start([...FREE_PORTS, '--config', confWith(text)]);
  await apiAt(httpUrl)('PUT users/ann.b', { password: PASSWORD, tags: 'management' });
  const statusOf = async (login) => (await apiAt(httpUrl, login)('GET whoami', undefined, FROM_AFAR)).status;
  expect([await statusOf('guest:guest'), await statusOf(`ann.b:${PASSWORD}`)]).toEqual(statuses);
});

test('ways to log in that Leveret lacks are left out, if another remains', async () => {
  const conf = confWith(`
    auth_mechanisms.1 = EXTERNAL
    auth_mechanisms.2 = PLAIN
    auth_mechanisms.3 = ANONYMOUS
    anonymous_login_user = none
    auth_backends.1 = ldap
    auth_backends.2 = internal
  `);
  const { url, stop } = await start([...FREE_PORTS, '--config', conf]);
  expect(await rawClient(portOf(url)).greet()).toMatchObject({ mechanisms: 'PLAIN' });
  expect(warningsIn((await stop()).stderr)).toEqual([
    'these keys do not apply here: auth_mechanisms.1, auth_backends.1',
  ]);
});
