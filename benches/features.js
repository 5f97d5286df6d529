// What each feature costs through the class, beside a plain queue in the same run.
import { batchOf, features, PLAIN } from './support/features.js';
import { bestOfTurns, chosen, isolated } from './support/measure.js';
import { ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';

export async function measure(name) {
  return nanosEach(await batchOf(name));
}

export default async function () {
  const names = [...new Set([PLAIN, ...chosen(Object.keys(features))])];
  const nanos = await bestOfTurns(names.map((name) => () => isolated(import.meta.url, 'measure', name)));
  const rows = names.map((feature, at) => ({ feature, nanoseconds: nanos[at], cost: ratio(nanos[at], nanos[0]) }));
  report('Features: nanoseconds of CPU for each message, published, delivered and acked', rows);
}
