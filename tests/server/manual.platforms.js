// The manual's examples for a terminal, on free ports in place of the usual ones. They need `sh` and `curl`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { root } from '../../scripts/shell.js';
import { blocksOf } from '../packaging/manual.js';
import { FREE_PORTS, start } from './command.js';
import { as, confWith, folderWith, portOf, warningsIn } from './configuration/support.js';
import { connect, temporaryDirectory } from './helpers.js';

const execute = promisify(execFile);

/** A `console` block, as the commands that are typed and the text that they print. */
function transcript({ code }) {
  const lines = code.trimEnd().split('\n');
  const isCommand = (line) => line.startsWith('$ ');
  return {
    commands: lines.filter(isCommand).map((line) => line.slice(2)),
    printed: lines.filter((line) => !isCommand(line)).join('\n'),
  };
}

test("the server starts as its page shows, and the page's client finds its order after a kill", async () => {
  const withoutPorts = (text) => text.replace(/:\d+/g, '').trim();
  const [session, client] = blocksOf('docs/server.md');
  const data = temporaryDirectory();
  for (const printed of ['0 waiting\n', '1 waiting\n']) {
    const { url, output, stop } = await start([...FREE_PORTS, '--data', data]);
    expect(withoutPorts(output.stdout)).toBe(withoutPorts(transcript(session).printed));
    const code = client.code.replace(':5672', `:${portOf(url)}`);
    expect((await execute(process.execPath, ['--input-type=module', '-e', code], { cwd: root })).stdout).toBe(printed);
    await stop('SIGKILL');
  }
});

test("the server's example of a file of users lets its user in, and not guest", async () => {
  const { code } = blocksOf('docs/server.md').find(({ kind }) => kind === 'json');
  const { url } = await start([...FREE_PORTS, '--definitions', folderWith({ 'users.json': code })]);
  await (await connect(as(url, 'app', 'change me'))).channel.assertQueue('orders');
  await expect(connect(url)).rejects.toThrow('403');
});

test("the example of rabbitmq.conf adds its user, and gives the page's warning", async () => {
  const [conf, session] = blocksOf('docs/configuration.md');
  const { url, stop } = await start([...FREE_PORTS, '--config', confWith(conf.code)], { APP_PASSWORD: 'secret' });
  await connect(as(url, 'app', 'secret'));
  expect(warningsIn((await stop()).stderr)).toEqual(warningsIn(session.code));
});

test.for(['management', 'console'])('the requests in docs/%s.md get the answers shown', async (page) => {
  const { commands, printed } = transcript(blocksOf(`docs/${page}.md`)[0]);
  const { httpUrl } = await start(FREE_PORTS);
  const script = commands.join('\n').replaceAll('localhost:15672', httpUrl);
  const { stdout } = await execute('sh', ['-ec', script], { env: { ...process.env, no_proxy: '*' } });
  expect(stdout).toBe(printed.replaceAll('\n', ''));
});
