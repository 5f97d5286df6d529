// The class's loads again, in Chromium. mock-amqplib needs Node, so smqp is the only peer.
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launchBrowser } from '../scripts/browser.js';
import { bestOfTurns, chosen } from './support/measure.js';
import { ratio, report } from './support/report.js';

const LOADS = [
  'one queue, 100 B',
  'body of 1 KiB',
  'body of 1 MiB',
  'with properties',
  'fan-out to 8',
  'topic, 10 patterns',
  'get',
];

const ENTRY = `
  import { copiesAlone } from './support/floor.js';
  import { loads, SIZES } from './support/loads.js';
  import { peers } from './support/peers.js';
  import { nanosEach } from './support/rounds.js';
  globalThis.measure = async (load, peer) => {
    const batch = peer ? await loads[load](peers[peer]()) : SIZES[load] && copiesAlone(...SIZES[load]);
    return batch && nanosEach(batch, () => performance.now());
  };`;

export default async function () {
  const resolveDir = fileURLToPath(new URL('.', import.meta.url));
  const [script] = buildSync({
    stdin: { contents: ENTRY, resolveDir },
    bundle: true,
    write: false,
    external: ['mock-amqplib'],
  }).outputFiles;
  const browser = await launchBrowser();
  async function measure(load, peer) {
    const page = await browser.newPage();
    await page.addScriptTag({ content: script.text });
    return page.evaluate((args) => globalThis.measure(...args), [load, peer]).finally(() => page.close());
  }
  try {
    const rows = [];
    for (const load of chosen(LOADS)) {
      const [floor, ours, smqp] = await bestOfTurns(
        [undefined, 'Leveret', 'smqp'].map((peer) => () => measure(load, peer)),
      );
      rows.push({ load, floor, Leveret: ours, smqp, 'vs smqp': ratio(smqp, ours) });
    }
    report('The class in Chromium: nanoseconds for each publish, delivered, read and acked', rows);
  } finally {
    await browser.close();
  }
}
