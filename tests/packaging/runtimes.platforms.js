import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { QUIET } from '../server/command.js';
import { apiAt, connect, range } from '../server/helpers.js';
import { startFirefox } from '../support/firefox.js';
import { consumer } from './consumer.js';
import { APP, OUTCOME, serve } from './fixtures.js';

let app;
beforeAll(async () => {
  app = await consumer(APP, { link: ['amqplib', '@sinonjs/fake-timers'] });
});

describe.for([['bun'], ['deno', 'run', '--allow-all']])('%s', ([program, ...flags]) => {
  const env = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const COMMAND = ['node_modules/leveret/pkg/dist/cli.js', '--port', '0', '--http-port', '0', ...QUIET, '--data'];
  const outputOf = async (script, signal) => (await app.run(program, [...flags, script], { env, signal })).stdout;

  /** Starts the `leveret` command on a store. */
  async function start(data, [file, ...args] = [program, ...flags]) {
    const child = spawn(file, [...args, ...COMMAND, data], { cwd: app.directory, env: { ...process.env, ...env } });
    const ended = Promise.all([text(child.stderr), once(child, 'exit')]).then(([stderr, [code]]) => ({ code, stderr }));
    const stop = (signal) => child.kill(signal) && ended;
    onTestFinished(() => stop('SIGKILL'));
    const [url, httpUrl] = String(await Promise.race([once(child.stdout, 'data'), ended])).match(/\w+:\/\/\S+/g) ?? [];
    return { url, httpUrl, stop, ended };
  }

  test('runs the class, storage and TCP', async ({ signal }) => {
    expect(await outputOf('main.mjs', signal)).toBe(`${OUTCOME}\n`);
    expect(await outputOf('server.mjs', signal)).toBe('kept\n'.repeat(3));
  });

  test('intercepts a client', async ({ signal }) => {
    expect(await outputOf('intercept.mjs', signal)).toBe('intercepted\n');
  });

  test('waits in real time, though the timers were faked before it was loaded', async ({ signal }) => {
    expect(await outputOf('faked-timers.mjs', signal)).toContain('handlers that have not settled');
  });

  test('serves and intercepts WebSockets', async ({ signal }) => {
    expect(await outputOf('websocket.mjs', signal)).toBe('CONNECTED\nCONNECTED\n');
  });

  test('runs the command, whose store keeps a second broker out and reopens after a crash', async () => {
    const data = `store-of-${program}`;
    const first = await start(data);
    const { channel } = await connect(first.url);
    await channel.assertQueue('jobs');
    // More than a segment.
    for (const index of range(9)) channel.sendToQueue('jobs', Buffer.alloc(2 ** 20, index), { persistent: true });
    await channel.waitForConfirms();
    for (const runtime of [undefined, [process.execPath]]) {
      const refused = { code: 1, stderr: expect.stringContaining('in use by another broker') };
      expect(await (await start(data, runtime)).ended).toEqual(refused);
    }
    await first.stop('SIGKILL');

    const second = await start(data);
    expect((await apiAt(second.httpUrl)('GET queues')).body).toMatchObject([{ name: 'jobs', messages: 9 }]);
    expect(await (await fetch(second.httpUrl)).text()).toContain('<title>');
    const reader = await connect(second.url);
    for (const index of range(9)) expect((await reader.channel.get('jobs')).content.at(-1)).toBe(index);
    expect(await second.stop('SIGTERM')).toEqual({ code: 0, stderr: '' });
    expect(await reader.closed).toMatchObject({ code: 320 });
  });
});

test.for([
  ['the class', 'script-tag.html', OUTCOME],
  ['a socket in the page', 'websocket.html', 'CONNECTED'],
])('Firefox runs %s', async ([, page, expected]) => {
  let report;
  const outcome = new Promise((resolve) => {
    report = resolve;
  });
  const url = await serve(app, '.', (request, _response, next) => {
    if (request.url.startsWith('/outcome?')) report(new URL(request.url, url).searchParams.get('outcome'));
    next();
  });

  const { exited, stop } = await startFirefox(url, [url + page]);
  onTestFinished(stop);
  expect(await Promise.race([outcome, exited])).toBe(expected);
});
