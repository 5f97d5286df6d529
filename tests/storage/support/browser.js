import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { installBrowser, launchBrowser } from '../../../scripts/browser.js';

const PAGE = `<script type="module">
  import { Broker } from './leveret.js';

  const SEGMENTS = IDBKeyRange.lowerBound([1]);
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  async function storedBytes(name) {
    const database = await result(indexedDB.open(name));
    const chunks = await result(database.transaction('leveret-chunks').objectStore('leveret-chunks').getAll(SEGMENTS));
    database.close();
    return chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  }
  window.kit = { Broker, location: 'outbox', storedBytes };
</script>`;

async function profileOnDisk() {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-profile-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return chromium.launchPersistentContext(directory, { executablePath: installBrowser(), args: ['--disable-gpu'] });
}

/**
 * Starts Chromium for a test file. Returns a function that gives a test a profile of its own, to open tabs in. That is
 * like a private window unless it is `onDisk`, where Chromium keeps IndexedDB in another way.
 */
export function useBrowser() {
  const bundle = readFileSync(new URL('../../../pkg/dist/browser.js', import.meta.url));
  const server = createServer(({ url }, response) => {
    const [type, body] = url === '/leveret.js' ? ['text/javascript', bundle] : ['text/html', PAGE];
    response.writeHead(200, { 'content-type': type }).end(body);
  });
  let browser;
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    browser = await launchBrowser();
  });
  afterAll(async () => {
    await browser?.close();
    server.close();
  });
  return async ({ onDisk } = {}) => {
    const context = await (onDisk ? profileOnDisk() : browser.newContext());
    onTestFinished(() => context.close());
    return async () => {
      const page = await context.newPage();
      await page.goto(`http://127.0.0.1:${server.address().port}/`);
      return { page, run: (scenario, ...args) => page.evaluate(`(${scenario})(kit, ...${JSON.stringify(args)})`) };
    };
  };
}
