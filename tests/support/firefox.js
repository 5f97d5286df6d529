// The Firefox on PATH. Playwright drives only its own build, so this speaks the little WebDriver BiDi that tests need.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addressOf, connectTo } from './debugging.js';

/** The test's own server at `url` is its proxy for all but loopback, so that Firefox's calls home get no further. */
export async function startFirefox(url, args) {
  const { hostname, port } = new URL(url);
  const proxy = { type: 1, http: hostname, http_port: Number(port), ssl: hostname, ssl_port: Number(port) };
  const settings = Object.entries({ ...proxy, failover_direct: false, allow_bypass: false }).map(
    ([name, value]) => `user_pref("network.proxy.${name}", ${JSON.stringify(value)});\n`,
  );
  const profile = await mkdtemp(join(tmpdir(), 'leveret-firefox-'));
  await writeFile(join(profile, 'user.js'), settings);

  const firefox = spawn('firefox-esr', ['--headless', '--no-remote', '--profile', profile, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, HOME: profile },
  });
  firefox.stderr.resume();
  const exited = once(firefox, 'exit');
  async function stop() {
    firefox.kill();
    await exited;
    await rm(profile, { recursive: true, maxRetries: 5 });
  }
  return { firefox, exited, stop };
}

function pageOf(send, context) {
  return {
    goto: (url) => send('browsingContext.navigate', { context, url, wait: 'complete' }),
    reload: () => send('browsingContext.reload', { context, wait: 'complete' }),
    close: () => send('browsingContext.close', { context }),
    async evaluate(code) {
      const expression = `Promise.resolve(${code}).then((value) => JSON.stringify({ value }))`;
      const { result, exceptionDetails } = await send('script.evaluate', {
        expression,
        target: { context },
        awaitPromise: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.text);
      return JSON.parse(result.value).value;
    },
  };
}

/** Something like Playwright's `Browser`, whose pages evaluate only text, and give back only JSON. */
export async function launchFirefox(url) {
  const { firefox, stop } = await startFirefox(url, ['--remote-debugging-port', '0']);
  const send = await connectTo(`${await addressOf(firefox)}/session`);
  await send('session.new', { capabilities: {} });
  async function newContext() {
    const { userContext } = await send('browser.createUserContext', {});
    return {
      newPage: async () => pageOf(send, (await send('browsingContext.create', { type: 'tab', userContext })).context),
      close: () => send('browser.removeUserContext', { userContext }),
    };
  }
  return { newContext, close: stop };
}
