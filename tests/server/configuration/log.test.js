// How the command prints its log.
import { expect, test } from 'vitest';
import { FREE_PORTS, PASSWORD, start } from '../command.js';
import { connect, range, rawClient, temporaryDirectory } from '../helpers.js';
import { as, confWith, folderWith, portOf, warningsIn } from './support.js';

const SLY = 'a\n2030-01-01T00:00:00.000Z [error] forged\x1b[2J\x9b\u202e';
const linesOf = (stderr) => stderr.trimEnd().split('\n');

/** Has one client come and go, and one be refused, and gives the log. */
async function logOf(flags) {
  const { url, stop } = await start([...FREE_PORTS, ...flags]);
  await (await connect(url, { clientProperties: { connection_name: SLY } })).connection.close();
  await expect(connect(as(url, 'guest', PASSWORD))).rejects.toThrow('403');
  const { stderr } = await stop();
  expect(stderr).not.toContain(PASSWORD);
  expect(stderr.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  return stderr;
}

test('each event is one line on standard error, with its time and its level', async () => {
  const lines = linesOf(await logOf(['--data', temporaryDirectory()]));
  expect(lines.map((line) => line.replace(/^\d{4}-\S+Z /, ''))).toEqual(
    [
      /^\[info] Leveret \S+, as RabbitMQ 4\.2/,
      /^\[info] opened the store in .*: 0 messages waiting$/,
      /^\[info] listening for amqp on 127\.0\.0\.1 port \d+$/,
      /^\[info] listening for http on/,
      /^\[info] Server startup complete$/,
      /^\[info] connection \d+ 'a\\u000a2030.*AMQP 0-9-1, user 'guest', vhost '\/'\) opened$/,
      /^\[info] connection .* closed$/,
      /^\[warning] login refused for user 'guest' \(127.*\): the password is wrong$/,
      /^\[info] stopping on SIGTERM$/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("as JSON, it has each event's details", async () => {
  const events = linesOf(await logOf(['--log-format', 'json'])).map((line) => JSON.parse(line));
  expect(events).toContainEqual(expect.objectContaining({ event: 'connection-opened', level: 'info', client: SLY }));
  expect(events).toContainEqual(expect.objectContaining({ event: 'login-refused', login: 'wrong-password' }));
});

test('the file chooses the level and the form, and flags beat it', async () => {
  const config = ['--config', confWith('log.console.level = warning\nlog.console.formatter = json')];
  expect(JSON.parse(await logOf(config))).toMatchObject({ event: 'login-refused' });
  expect(await logOf([...config, '--log-level', 'error'])).toBe('');
  const quiet = await logOf(['--set', 'log.connection.level=warning']);
  expect([quiet.includes('listening'), quiet.includes('opened')]).toEqual([true, false]);
});

test('a flood is summarised, and hides no other cause', async () => {
  const { url, stop } = await start(FREE_PORTS);
  const logIn = (user) => rawClient(portOf(url)).logIn({ response: `\0${user}\0wrong` });
  await Promise.all(range(300).map((index) => logIn(`user${index}`)));
  await logIn('guest');
  const warnings = warningsIn((await stop()).stderr);
  const shown = warnings.filter((line) => /^login refused.*no such user/.test(line));
  const leftOut = warnings.map((line) => Number(/^(\d+) more events/.exec(line)?.[1] ?? 0));
  // A slow machine may take two periods over it.
  expect(shown.length).toBeLessThanOrEqual(100);
  expect(leftOut.reduce((sum, count) => sum + count, shown.length)).toBe(300);
  expect(warnings).toContainEqual(expect.stringContaining('the password is wrong'));
});

test('the broker goes on when nobody reads its log any more', async () => {
  const { url, child, stop } = await start(FREE_PORTS);
  child.stderr.destroy();
  for (const _ of range(3)) await (await connect(url)).connection.close();
  expect(await stop()).toMatchObject({ code: 0 });
});

test('each start says how the local shovels are doing, also when they come from the store', async () => {
  const shovel = (name, value) => ({
    vhost: '/',
    component: 'shovel',
    name,
    value: { 'src-uri': 'amqp://', 'src-queue': name, 'dest-uri': 'amqp://', 'dest-queue': 'out', ...value },
  });
  const parameters = [shovel('sound'), shovel('broken', { 'src-predeclared': true })];
  const definitions = folderWith({ 'shovels.json': { parameters } });
  const flags = [...FREE_PORTS, '--data', temporaryDirectory(), '--definitions', definitions];
  for (const _ of range(2)) {
    const { stderr } = await (await start(flags)).stop();
    expect(stderr.match(/\[\w+] shovel .*/g).sort()).toEqual([
      "[error] shovel 'broken' in vhost '/' failed: no queue 'broken' in vhost '/'",
      "[info] shovel 'sound' in vhost '/' started",
    ]);
  }
});
