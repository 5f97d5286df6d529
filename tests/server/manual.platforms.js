// The manual's examples for a terminal, on free ports in place of the usual ones. They need `sh` and `curl`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { blocksOf } from '../packaging/manual.js';
import { FREE_PORTS, start } from './command.js';
import { as, confWith, warningsIn } from './configuration/support.js';
import { connect } from './helpers.js';

/** A `console` block, as the commands that are typed and the text that they print. */
function transcript({ code }) {
  const lines = code.trimEnd().split('\n');
  const isCommand = (line) => line.startsWith('$ ');
  return {
    commands: lines.filter(isCommand).map((line) => line.slice(2)),
    printed: lines.filter((line) => !isCommand(line)).join('\n'),
  };
}

test('the server starts as its page shows', async () => {
  const withoutPorts = (text) => text.replace(/:\d+/g, '').trim();
  const { printed } = transcript(blocksOf('docs/server.md')[0]);
  const { output } = await start(FREE_PORTS);
  expect(withoutPorts(output.stdout)).toBe(withoutPorts(printed));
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
  const { stdout } = await promisify(execFile)('sh', ['-ec', script], { env: { ...process.env, no_proxy: '*' } });
  expect(stdout).toBe(printed.replaceAll('\n', ''));
});
