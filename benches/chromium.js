// The class's loads again, in Chromium. mock-amqplib needs Node, so smqp is the only peer.
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launchBrowser } from '../scripts/browser.js';
import { chosen } from './support/measure.js';
import { ratio, report } from './support/report.js';

const LOADS = ['one queue, 100 B', 'with properties', 'fan-out to 8', 'topic, 10 patterns', 'body of 1 KiB'];

const ENTRY = `
  import { copiesAlone } from './support/floor.js';
  import { loads } from './support/loads.js';
  import { peers } from './support/peers.js';
  import { nanosEach } from './support/rounds.js';
  globalThis.measure = async (load, peer) =>
    nanosEach(peer ? await loads[load](peers[peer]()) : copiesAlone(load), () => performance.now());`;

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
      const [ours, smqp] = [await measure(load, 'Leveret'), await measure(load, 'smqp')];
      rows.push({ load, Leveret: ours, smqp, 'vs smqp': ratio(smqp, ours) });
    }
    report('The class in Chromium: nanoseconds for each publish, delivered, read and acked', rows);
    const floors = [];
    for (const bytes of [100, 1 << 10]) floors.push({ bytes, nanoseconds: await measure(bytes) });
    report('The floor in Chromium: two copies of a body, and no broker', floors);
  } finally {
    await browser.close();
  }
}
