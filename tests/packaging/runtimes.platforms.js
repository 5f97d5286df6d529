import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { consumer } from './consumer.js';
import { APP, OUTCOME, serve } from './fixtures.js';

let app;
beforeAll(async () => {
  app = await consumer(APP, { link: ['amqplib'] });
});

test.for([['bun'], ['deno', 'run', '--allow-all']])(
  '%s runs the class, storage and TCP',
  async ([program, ...args], { signal }) => {
    const options = { env: { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' }, signal };
    expect((await app.run(program, [...args, 'main.mjs'], options)).stdout).toBe(`${OUTCOME}\n`);
    expect((await app.run(program, [...args, 'server.mjs'], options)).stdout).toBe('kept\n'.repeat(3));
  },
);

test('Firefox runs the class', async () => {
  let report;
  const outcome = new Promise((resolve) => {
    report = resolve;
  });
  const url = await serve(app, '.', (request, _response, next) => {
    if (request.url.startsWith('/outcome?')) report(new URL(request.url, url).searchParams.get('outcome'));
    next();
  });

  // Our server is its proxy for all but loopback, so that Firefox's calls home get no further.
  const { hostname, port } = new URL(url);
  const proxy = { type: 1, http: hostname, http_port: Number(port), ssl: hostname, ssl_port: Number(port) };
  const settings = Object.entries({ ...proxy, failover_direct: false, allow_bypass: false }).map(
    ([name, value]) => `user_pref("network.proxy.${name}", ${JSON.stringify(value)});\n`,
  );
  const profile = join(app.directory, 'profile');
  await mkdir(profile);
  await writeFile(join(profile, 'user.js'), settings);

  const args = ['--headless', '--no-remote', '--profile', profile, `${url}script-tag.html`];
  const firefox = spawn('firefox-esr', args, { stdio: 'ignore', env: { ...process.env, HOME: profile } });
  const exited = once(firefox, 'exit');
  onTestFinished(() => firefox.kill() && exited);
  expect(await Promise.race([outcome, exited])).toBe(OUTCOME);
});
