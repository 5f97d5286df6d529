import { promisify } from 'node:util';
import { createServer } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import webpack from 'webpack';
import { launchBrowser } from '../../scripts/browser.js';
import { consumer } from './consumer.js';
import { APP, OUTCOME, serve } from './fixtures.js';

let app;
let browser;
beforeAll(async () => {
  [app, browser] = await Promise.all([consumer(APP), launchBrowser()]);
});
afterAll(() => browser.close());

/** The first thing that a page logs or throws. */
async function outcomeOf(url) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const outcome = new Promise((resolve) => {
    page.on('console', (entry) => entry.type() === 'log' && resolve(entry.text())).on('pageerror', resolve);
  });
  await page.goto(url);
  return outcome;
}

test.for(['script-tag.html', 'worker.html'])('%s runs with no bundler', async (page) => {
  expect(await outcomeOf((await serve(app, '.')) + page)).toBe(OUTCOME);
});

test('leveret/web runs with no bundler', async () => {
  expect(await outcomeOf(`${await serve(app, '.')}websocket.html`)).toBe('CONNECTED');
});

test('Vite bundles it', async () => {
  const { stderr } = await app.run('vite', ['build']);
  expect(stderr).not.toContain('externalized');
  expect(await outcomeOf(await serve(app, 'dist'))).toBe(OUTCOME);
});

test("Vite's development server serves it", async () => {
  const server = await createServer({ root: app.directory, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } });
  onTestFinished(() => server.close());
  await server.listen();
  expect(await outcomeOf(server.resolvedUrls.local[0])).toBe(OUTCOME);
});

test.for(['./main.mjs', './main.cjs'])('webpack bundles %s', async (entry) => {
  const output = { path: `${app.directory}/dist` };
  const stats = await promisify(webpack)({
    context: app.directory,
    entry,
    output,
    mode: 'production',
    performance: false,
  });
  expect(stats.toString('errors-warnings')).toBe('webpack compiled successfully');
  expect(await outcomeOf(`${await serve(app, '.')}bundle.html`)).toBe(OUTCOME);
});

test.for(['main.mjs', 'main.cjs'])('esbuild bundles %s', async (entry) => {
  await app.run('esbuild', [entry, '--bundle', '--minify', '--outfile=dist/main.js']);
  expect(await outcomeOf(`${await serve(app, '.')}bundle.html`)).toBe(OUTCOME);
});

test.for(['browser', 'neutral'])('esbuild bundles it by the browser condition alone, for platform %s', async (name) => {
  const flags = [`--platform=${name}`, '--conditions=browser', '--format=iife', '--outfile=dist/main.js'];
  await app.run('esbuild', ['main.mjs', '--bundle', ...flags]);
  expect(await outcomeOf(`${await serve(app, '.')}bundle.html`)).toBe(OUTCOME);
});

test('leveret/node in a bundle says what to use instead', async () => {
  await app.run('esbuild', ['mistaken.mjs', '--bundle', '--outfile=dist/main.js']);
  expect((await outcomeOf(`${await serve(app, '.')}bundle.html`)).message).toMatch(/needs Node.*'leveret\/web'/);
});
