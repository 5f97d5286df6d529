// The built page in headless Chromium, with no GPU. `--memory` adds a run of ten minutes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { launchBrowser } from '../scripts/browser.js';
import { FOLDER, linkTo, serveSite } from '../tests/playground/site.js';
import { BUSY, manyQueues } from '../tests/playground/topologies.js';
import { median, percentile, report } from './support/report.js';

const RUNS = 3;
const BUSY_SECONDS = 8;
const MEMORY_MINUTES = 10;

/** Of all that a visit downloads, which is all but the licences and the console. */
function gzippedKilobytes() {
  const files = readdirSync(FOLDER, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && !/^Console|\.md$/.test(entry.name),
  );
  return files.reduce((sum, file) => sum + gzipSync(readFileSync(join(file.parentPath, file.name))).length, 0) / 1000;
}

/** The page's own time at the first frame after one in which a card with this text is in the document. */
async function shownAt(page, text) {
  const isShown = (text) => [...document.querySelectorAll('.card')].some((card) => card.textContent.includes(text));
  await page.waitForFunction(isShown, text);
  return page.evaluate(() => new Promise(requestAnimationFrame).then(() => performance.now()));
}

/** The length of each frame while `action` runs. */
async function framesDuring(page, action) {
  const times = await page.evaluateHandle(() => {
    const times = [];
    requestAnimationFrame(function note(time) {
      times.push(time);
      requestAnimationFrame(note);
    });
    return times;
  });
  await action();
  const all = await times.jsonValue();
  return all.slice(1).map((time, index) => time - all[index]);
}

const perSecond = (frames) => (1000 * frames.length) / frames.reduce((sum, frame) => sum + frame);

/** Sums the counts on the cards, as they are on the screen. */
function readCounts() {
  const text = document.querySelector('.graph').textContent.replaceAll(',', '');
  const sum = (word) =>
    [...text.matchAll(new RegExp(`(\\d+) ${word}`, 'g'))].reduce((all, [, n]) => all + Number(n), 0);
  return { sent: sum('sent'), accounted: sum('done') + sum('ready') + sum('unacked'), time: performance.now() };
}

async function busy(page) {
  await shownAt(page, 'consumer-24');
  await sleep(2000);
  const before = await page.evaluate(readCounts);
  const frames = await framesDuring(page, () => sleep(BUSY_SECONDS * 1000));
  const { sent, accounted, time } = await page.evaluate(readCounts);
  if (sent !== accounted) throw new Error(`the page shows ${sent} sent, and accounts for ${accounted}`);
  return { frames, rate: ((sent - before.sent) * 1000) / (time - before.time) };
}

async function openLarge(page, exchanges) {
  const start = await shownAt(page, 'logs');
  const buffer = Buffer.from(JSON.stringify(manyQueues(500, exchanges)));
  await page.locator('input[type=file]').setInputFiles({ name: 'large.json', mimeType: 'application/json', buffer });
  const opened = (await shownAt(page, 'exchange-0')) - start;
  await page.getByRole('button', { name: 'Show all' }).click();
  const { x, y } = await page.locator('.graph').boundingBox();
  await page.mouse.move(x + 5, y + 400);
  await page.mouse.down();
  const frames = await framesDuring(page, () => page.mouse.move(x + 5, y + 5, { steps: 60 }));
  await page.mouse.up();
  return { opened, frames };
}

/** Runs in the page before its scripts. Asking DevTools to search the heap for them can crash Chromium. */
function noteWasmMemories() {
  const memories = [];
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...args) {
      super(...args);
      // A part has none, since it shares the core's.
      if (this.exports.memory) memories.push(new WeakRef(this.exports.memory));
    }
  };
  globalThis.wasmBytes = () => memories.reduce((sum, memory) => sum + (memory.deref()?.buffer.byteLength ?? 0), 0);
}

/** Each row is taken after a collection. */
async function watchMemory(page) {
  const devtools = await page.context().newCDPSession(page);
  const rows = [];
  for (let minute = 1; minute <= MEMORY_MINUTES; minute++) {
    await sleep(60_000);
    await devtools.send('HeapProfiler.collectGarbage');
    const { usedSize, backingStorageSize } = await devtools.send('Runtime.getHeapUsage');
    const { nodes } = await devtools.send('Memory.getDOMCounters');
    const { sent } = await page.evaluate(readCounts);
    const wasm = await page.evaluate(() => wasmBytes());
    rows.push({
      minute,
      messages: sent,
      'heap, MB': usedSize / 1e6,
      'buffers, MB': backingStorageSize / 1e6,
      'wasm, MB': wasm / 1e6,
      'DOM nodes': nodes,
    });
  }
  return rows;
}

export default async function () {
  const { values: flags } = parseArgs({ options: { memory: { type: 'boolean' } }, strict: false });
  const [browser, site] = await Promise.all([launchBrowser(), serveSite()]);
  /** Each visit is a first one, with nothing cached or saved. */
  async function visit(fragment, use) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: 'en' });
    const crash = new Promise((_, reject) => page.on('crash', () => reject(new Error('the page crashed'))));
    await page.addInitScript(noteWasmMemories);
    await page.goto(site.url + fragment, { waitUntil: 'commit' });
    return Promise.race([use(page), crash]).finally(() => page.close());
  }

  try {
    const starts = [];
    for (let run = 0; run < RUNS; run++) starts.push(await visit('', (page) => shownAt(page, 'logs')));
    const { frames, rate } = await visit(linkTo(BUSY), busy);
    const rows = [
      { measure: 'Size, gzipped (KB)', result: gzippedKilobytes(), target: 'under 600' },
      { measure: 'Interactive (ms)', result: median(starts), target: 'under 1,000' },
      { measure: '60 nodes: messages a second', result: rate, target: '10,000' },
      { measure: '60 nodes: frames a second', result: perSecond(frames), target: '50 or more' },
      { measure: '60 nodes: 99th percentile frame (ms)', result: percentile(frames, 0.99) },
    ];
    for (const exchanges of [20, 1]) {
      const { opened, frames } = await visit('', (page) => openLarge(page, exchanges));
      const file = `500 queues on ${exchanges === 1 ? 'one exchange' : `${exchanges} exchanges`}`;
      rows.push({ measure: `${file}: open (ms)`, result: opened, target: 'under 2,000' });
      rows.push({ measure: `${file}: frames a second, panning`, result: perSecond(frames) });
    }
    report('The playground', rows);
    if (flags.memory) report('The playground’s memory, with 60 nodes', await visit(linkTo(BUSY), watchMemory));
  } finally {
    await Promise.all([browser.close(), site.close()]);
  }
}
