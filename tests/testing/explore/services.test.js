import { explore } from 'leveret/testing';
import { describe, expect, test } from 'vitest';
import '../support.js';
import { services } from './services.js';

/** `EXPLORE_SEEDS=100` tries each twin on as many, which takes some minutes. */
const SEEDS = Number(process.env.EXPLORE_SEEDS ?? 1);

describe.for(Object.keys(services))('%s', (name) => {
  const { test: testOf, story } = services[name];

  test('the mistake is found with default options, and its replay repeats it', async () => {
    const error = await explore(testOf(false)).then(expect.unreachable, (thrown) => thrown);
    expect(error.message).toMatch(story);
    expect(error.history.faults).toHaveLength(1);
    // A replay has no limit on its patience, so there a client that never comes back takes the whole time-out.
    if (name.startsWith('no reconnection')) return;
    const again = await explore(testOf(false), { replay: error.replay }).catch((thrown) => thrown);
    expect(again.message).toBe(error.message);
  });

  test('its twin passes', { timeout: SEEDS * 60_000 }, async () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      expect(await explore(testOf(true), { seed })).toMatchObject({ runs: 100, untried: 0 });
    }
  });
});
