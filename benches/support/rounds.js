import { median } from './report.js';

/** The engine compiles on other threads for about this long, and their time would count too. */
const WARM_UP_ROUNDS = 3;
const ROUNDS = 5;
const ROUND_MS = 120;

/** Milliseconds of processor time, on every thread, so that garbage collection counts too. */
export function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Nanoseconds for each operation: the median of several rounds, once warm. `batch` says how many it did. */
export async function nanosEach(batch, clock = cpuTime) {
  const rounds = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    const start = clock();
    let operations = 0;
    do {
      operations += await batch();
    } while (clock() - start < ROUND_MS);
    rounds.push(((clock() - start) * 1e6) / operations);
  }
  return median(rounds.slice(WARM_UP_ROUNDS));
}
