// How many runs a second `explore` makes of a small service, under all its faults.
import { explore } from 'leveret/testing';
import { services } from '../tests/testing/explore/services.js';
import { chosen } from './support/measure.js';
import { median, report } from './support/report.js';

const SEEDS = 7;

export default async function () {
  const rows = [];
  for (const service of chosen(Object.keys(services))) {
    const [byClock, byCpu] = [[], []];
    for (let seed = 1; seed <= SEEDS; seed++) {
      const [start, cpu] = [performance.now(), process.cpuUsage()];
      const { runs } = await explore(services[service].test(true), { seed });
      const { user, system } = process.cpuUsage(cpu);
      byClock.push((runs * 1000) / (performance.now() - start));
      byCpu.push((user + system) / 1000 / runs);
    }
    rows.push({ 'the twin of': service, 'runs a second': median(byClock), 'CPU ms a run': median(byCpu) });
  }
  report('explore, with default options', rows);
}
