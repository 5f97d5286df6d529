import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { test } from './fixtures.js';

test('the newest version that both know is agreed, and 1.0 if the client names none', async ({ dial }) => {
  for (const [accepted, version] of [
    [undefined, '1.0'],
    ['1.1,1.0', '1.1'],
    ['1.0,1.2,1.1,2.0', '1.2'],
  ]) {
    expect((await dial().logIn({ 'accept-version': accepted })).headers.version).toBe(version);
  }
  const client = dial();
  const refusal = await client.logIn({ 'accept-version': '2.0' });
  expect(refusal.lines).toEqual([
    'message:Version mismatch',
    'content-type:text/plain',
    'version:1.0,1.1,1.2',
    'content-length:35',
  ]);
  expect(refusal.body).toBe('Supported versions are 1.0,1.1,1.2\n');
});

test('STOMP is another name for CONNECT, and each connection has a session of its own', async ({ dial, target }) => {
  const client = dial();
  client.write('STOMP', { 'accept-version': '1.2', host: target.vhost, login: 'guest', passcode: 'guest' });
  const { command, lines, headers } = await client.next();
  expect([command, ...lines]).toEqual([
    'CONNECTED',
    expect.stringMatching(/^server:.*RabbitMQ\/\d/),
    expect.stringMatching(/^session:session-[\w-]{22}$/),
    'heart-beat:0,0',
    'version:1.2',
  ]);
  expect((await dial().logIn()).headers.session).not.toBe(headers.session);
});

test('a login needs its password, and permissions in a vhost that is there', async ({ dial, addUser }) => {
  const { username: login, password: passcode } = await addUser('outsider');
  const answer = async (headers, client = dial()) => client.describe(await client.logIn(headers));
  expect(await answer({ login, passcode: 'wrong' })).toBe("Bad CONNECT: Access refused for user 'V-outsider'");
  expect(await answer({ login: 'nobody' })).toBe("Bad CONNECT: Access refused for user 'nobody'");
  expect(await answer({ login, passcode })).toBe("Bad CONNECT: Virtual host 'V' access denied");
  expect(await answer({ host: 'absent' })).toBe("Bad CONNECT: Virtual host 'absent' access denied");
  expect(await answer({ host: undefined })).toBe('CONNECTED');
});

test('permissions are those of AMQP', async ({ errors, addUser }) => {
  const { username, password } = await addUser('reader', { configure: '^mine', write: '^$', read: '^mine' });
  const refused = (what) =>
    `access_refused: ACCESS_REFUSED - ${what} in vhost 'V' refused for user 'V-reader' (closed)`;
  await errors(
    [
      ['SEND', { destination: '/topic/a' }, refused("write access to exchange 'amq.topic'")],
      ['SUBSCRIBE', { destination: '/amq/queue/theirs' }, refused("read access to queue 'theirs'")],
      ['SUBSCRIBE', { destination: '/topic/a', 'x-queue-name': 'mine' }, refused("write access to queue 'mine'")],
    ],
    { login: username, passcode: password },
  );
});

test('nothing is taken before CONNECT', async ({ dial, exists }) => {
  const client = dial();
  client.write('SEND', { destination: '/queue/early' });
  expect(client.describe(await client.next())).toBe('Illegal command: You must log in using CONNECT first');
  expect((await client.logIn()).command).toBe('CONNECTED');
  expect(await exists('early')).toBe(false);
});

test('a second CONNECT ends the connection', async ({ client }) => {
  client.write('CONNECT');
  expect(await client.roundTrip()).toBe(false);
});

test('an unknown command does not', ({ errors }) =>
  errors([['PUBLISH', {}, 'Bad command: Could not interpret command "PUBLISH"']]));

test('DISCONNECT gets its receipt, and then the broker hangs up', async ({ client }) => {
  client.write('DISCONNECT', { receipt: 'bye' });
  expect((await client.next()).lines).toEqual(['receipt-id:bye']);
  expect((await client.next()).command).toBe('hang-up');
});

test('a connection ends with its user', async ({ open, addUser, target }) => {
  const { username, password } = await addUser('brief', { configure: '.*', write: '.*', read: '.*' });
  const client = await open({ login: username, passcode: password });
  await target.deleteUser(username);
  expect(await client.error()).toMatch(/user 'V-brief' is deleted.*\(closed\)$/);
});

test('heartbeats are cut to whole seconds, and at least one', async ({ dial }) => {
  for (const [asked, agreed] of [
    ['10000,4999', '4000,10000'],
    ['0,1', '1000,0'],
    ['500,0', '0,1000'],
  ]) {
    expect((await dial().logIn({ 'heart-beat': asked })).headers['heart-beat']).toBe(agreed);
  }
});

// Heartbeats run on real time on both brokers.
test('each side sends the heartbeats that it promised, and a client that does not is dropped', async ({ open }) => {
  const [silent, beating, listening] = await Promise.all(
    ['1000,0', '1000,0', '0,1000'].map((asked) => open({ 'heart-beat': asked })),
  );
  while (silent.isOpen) {
    beating.socket.write('\n');
    await sleep(200);
  }
  expect([beating.heartbeats, listening.heartbeats > 0]).toEqual([0, true]);
  expect([await beating.roundTrip(), await listening.roundTrip()]).toEqual([true, true]);
});
