// The class's loads again, in Chromium. mock-amqplib needs Node, so smqp is the only peer.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import { installBrowser } from '../scripts/browser.js';
import { bestOfTurns, chosen } from './support/measure.js';
import { ratio, report } from './support/report.js';

const LOADS = [
  'service: a work queue',
  'one queue, 100 B',
  'body of 1 KiB',
  'body of 1 MiB',
  'fan-out to 8',
  'topic, 10 patterns',
  'get',
];
const FEATURES = ['plain queue', 'queue TTL', '10 priorities', 'expired and dead-lettered'];
/** The size of a body, and how many are published before their sync is awaited. */
const STORED = {
  'IndexedDB, 200 B, one at a time': [200, 1],
  'IndexedDB, 200 B, 1,000 at a time': [200, 1000],
  'IndexedDB, 64 KiB, 20 at a time': [64 << 10, 20],
};

const ENTRY = `
  import { Broker } from 'leveret';
  import { batchOf } from './support/features.js';
  import { floorOf, loads } from './support/loads.js';
  import { peers } from './support/peers.js';
  import { nanosEach } from './support/rounds.js';

  const time = (batch) => batch && nanosEach(batch, () => performance.now());
  globalThis.measures = {
    floor: (load) => time(floorOf(load)),
    load: async (load, peer) => time(await loads[load](peers[peer]())),
    feature: async (name) => time(await batchOf(name)),
    async stored(size, count) {
      const [broker, body] = [await Broker.open(crypto.randomUUID()), new Uint8Array(size)];
      broker.declareQueue('q');
      return time(async () => {
        for (let sent = 0; sent < count; sent++) broker.sendToQueue('q', body);
        await broker.waitForConfirms();
        for (let got = 0; got < count; got++) broker.ack(broker.get('q'));
        return count;
      });
    },
  };`;

async function reportAll(measure) {
  const rows = [];
  for (const load of chosen(LOADS)) {
    const [floor, ours, smqp] = await bestOfTurns([
      () => measure('floor', load),
      ...['Leveret', 'smqp'].map((peer) => () => measure('load', load, peer)),
    ]);
    rows.push({ load, floor, Leveret: ours, smqp, 'vs smqp': ratio(smqp, ours) });
  }
  if (rows.length > 0) report('The class in Chromium: nanoseconds for each publish, delivered, read and acked', rows);

  const names = chosen([...FEATURES, ...Object.keys(STORED)]);
  const nanos = await bestOfTurns(
    names.map((name) => () => (name in STORED ? measure('stored', ...STORED[name]) : measure('feature', name))),
  );
  const features = names.map((feature, at) => ({ feature, nanoseconds: nanos[at] }));
  if (features.length > 0) report('Features in Chromium: nanoseconds for each message', features);
}

export default async function () {
  const [script] = buildSync({
    stdin: { contents: ENTRY, resolveDir: fileURLToPath(new URL('.', import.meta.url)) },
    bundle: true,
    write: false,
    external: ['mock-amqplib'],
  }).outputFiles;
  // Storage needs an origin, and a profile on disk, since a private window keeps IndexedDB in memory.
  const server = createServer((_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const profile = mkdtempSync(join(tmpdir(), 'leveret-profile-'));
  const browser = await chromium.launchPersistentContext(profile, { executablePath: installBrowser() });
  try {
    await reportAll(async (...call) => {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${server.address().port}/`);
      await page.addScriptTag({ content: script.text });
      return page.evaluate(([name, ...args]) => globalThis.measures[name](...args), call).finally(() => page.close());
    });
  } finally {
    await browser.close();
    server.close();
    rmSync(profile, { recursive: true });
  }
}
