// These wait on real time on both brokers, so they run side by side.
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from './fixtures.js';
import { heartbeat } from './frames.js';

async function secondsUntilHangUp(client) {
  const start = performance.now();
  await client.refusal();
  return (performance.now() - start) / 1000;
}

test.concurrent('a silent client is sent heartbeats, then dropped after two intervals', async ({ open, expect }) => {
  const client = await open({ heartbeat: 1 });
  expect(await client.next()).toEqual({ name: 'heartbeat' });
  const seconds = await secondsUntilHangUp(client);
  expect(seconds).toBeGreaterThan(0.5);
  expect(seconds).toBeLessThan(8);
});

test.concurrent('heartbeats keep a connection open, and none are needed if none were agreed', async ({
  open,
  expect,
}) => {
  const [beating, silent] = [await open({ heartbeat: 1 }), await open({ heartbeat: 0 })];
  for (let beat = 0; beat < 16; beat++) {
    await beating.write(heartbeat());
    await sleep(250);
  }
  expect(await beating.replies()).not.toContainEqual({ name: 'hang-up' });
  expect(await silent.replies()).toEqual([]);
});

test.concurrent('a handshake that stalls is dropped after ten seconds', async ({ dial, expect }) => {
  const [mute, greeted, loggedIn] = [dial(), dial(), dial()];
  await Promise.all([greeted.greet(), loggedIn.logIn()]);
  for (const seconds of await Promise.all([mute, greeted, loggedIn].map(secondsUntilHangUp))) {
    expect(seconds).toBeGreaterThan(7);
    expect(seconds).toBeLessThan(20);
  }
});
