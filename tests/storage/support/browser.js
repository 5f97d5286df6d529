import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { launchBrowser } from '../../../scripts/browser.js';

const PAGE = `<script type="module">
  import { Broker } from './leveret.js';

  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  async function storedBytes(name) {
    const database = await result(indexedDB.open(name));
    const chunks = await result(database.transaction('leveret-chunks').objectStore('leveret-chunks').getAll());
    database.close();
    return chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  }
  window.kit = { Broker, location: 'outbox', storedBytes };
</script>`;

/** Starts Chromium for a test file. Returns a function that gives a test a profile of its own, to open tabs in. */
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
  return async () => {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    return async () => {
      const page = await context.newPage();
      await page.goto(`http://127.0.0.1:${server.address().port}/`);
      return { page, run: (scenario, ...args) => page.evaluate(`(${scenario})(kit, ...${JSON.stringify(args)})`) };
    };
  };
}
