import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installBrowser } from '../../scripts/browser.js';
import { addressOf, connectTo } from '../support/debugging.js';
import { PATIENT } from './every-browser.js';
import { expectNothingLost, expectProgress, startLoad } from './load.js';
import { useTabs } from './support.js';

async function newPage(send) {
  const { targetId } = await send('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
  async function evaluate(expression) {
    const params = { expression, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails } = await send('Runtime.evaluate', params, sessionId);
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }
  async function goto(url) {
    await send('Page.navigate', { url }, sessionId);
    await expect.poll(() => evaluate('typeof openShared')).toBe('function');
  }
  return { evaluate, goto, setState: (state) => send('Page.setWebLifecycleState', { state }, sessionId) };
}

/** Only a hidden page can be frozen, and Playwright keeps every page in view. */
const newTab = useTabs(async (url) => {
  const directory = await mkdtemp(join(tmpdir(), 'leveret-profile-'));
  // Our server is its proxy for all but loopback, so that its calls home get no further.
  const flags = ['--headless', '--no-sandbox', '--disable-gpu', '--remote-debugging-port=0', `--proxy-server=${url}`];
  const browser = spawn(installBrowser(), [...flags, `--user-data-dir=${directory}`, 'about:blank']);
  const [address, exited] = [addressOf(browser), once(browser, 'exit')];
  const send = await connectTo(await address);
  async function close() {
    // A signal would end only Debian's wrapper script. The browser may go before it answers, so that is not awaited.
    send('Browser.close');
    await exited;
    await rm(directory, { recursive: true, maxRetries: 5 });
  }
  return { newContext: () => ({ newPage: () => newPage(send), close: async () => {} }), close };
});

test('a holder that the browser freezes is replaced, and its consumer carries on when it is back', async () => {
  const [first, second] = [await (await newTab()).open(PATIENT), await (await newTab()).open({ takeoverAfter: 1000 })];
  await first.run(startLoad, 'first');
  await second.run(startLoad, 'second');
  await expectProgress([first, second]);
  await first.page.setState('frozen');
  await second.until(() => broker.isHolder);
  await expectProgress([second]);
  await first.page.setState('active');
  await expectProgress([first, second]);
  await expectNothingLost([first, second], []);
});
