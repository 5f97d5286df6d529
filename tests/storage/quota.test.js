// A browser's store at its origin's quota.
import { describe, expect, test } from 'vitest';
import { useBrowser } from './support/browser.js';

const newProfile = useBrowser();
const LOW_ON_DISK = { code: 506, message: expect.stringContaining('low on disk') };

async function tabWithQuota(quotaSize, profile) {
  const { page, run } = await (await newProfile(profile))();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  const session = await page.context().newCDPSession(page);
  await session.send('Storage.overrideQuotaForOrigin', { origin: new URL(page.url()).origin, quotaSize });
  await run(open);
  return { page, run, errors };
}

async function open({ Broker, location }) {
  window.broker = await Broker.open(location);
  return broker.declareQueue('outbox').messageCount;
}

/** Publishes until it is refused, with `batch` messages to a sync. */
async function fill(_, { most = 5000, batch = 1 } = {}) {
  let confirmed = 0;
  try {
    for (; confirmed < most; confirmed += batch) {
      // Random, because the browser compresses what it stores.
      const body = crypto.getRandomValues(new Uint8Array(30_000));
      for (let count = 0; count < batch; count++) broker.sendToQueue('outbox', crypto.getRandomValues(body));
      await broker.waitForConfirms();
    }
    return { confirmed };
  } catch ({ code, message }) {
    return { confirmed, refusal: { code, message } };
  }
}

const DRAINS = {
  async acks() {
    for (let message = broker.get('outbox'); message; message = broker.get('outbox')) {
      broker.ack(message);
      await broker.waitForConfirms();
    }
  },
  async purge() {
    broker.purgeQueue('outbox');
    await broker.waitForConfirms();
  },
  async delete() {
    broker.deleteQueue('outbox');
    await broker.waitForConfirms();
    broker.declareQueue('outbox');
  },
};
const drain = (run, way) => run(`() => ({ ${DRAINS[way]} }).${way}()`);

const takesMessagesAgain = (run) => expect.poll(() => run(fill, { most: 10 })).toEqual({ confirmed: 10 });

describe.each([
  ['in a private window', 2e6, 20, {}],
  ['on disk', 50e6, 130, { onDisk: true }],
])('%s', (_, quota, backlog, profile) => {
  test.each(Object.keys(DRAINS))('it refuses publishes, loses nothing, and is drained by %s', async (way) => {
    const { page, run, errors } = await tabWithQuota(quota, profile);
    const { confirmed, refusal } = await run(fill);
    expect(refusal).toEqual(LOW_ON_DISK);
    expect(confirmed * 30_000).toBeGreaterThan(quota / 10);
    await page.reload();
    expect(await run(open)).toBe(confirmed);
    await drain(run, way);
    await takesMessagesAgain(run);
    expect(errors).toEqual([]);
  });

  test("it is drained though the origin's other data has taken all the rest", async () => {
    const { page, run, errors } = await tabWithQuota(quota, profile);
    expect(await run(fill, { most: backlog })).toEqual({ confirmed: backlog });
    await run(async () => {
      const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const opening = indexedDB.open('other');
      opening.onupgradeneeded = () => opening.result.createObjectStore('filler', { autoIncrement: true });
      const database = await result(opening);
      const fits = (size) =>
        new Promise((resolve) => {
          const transaction = database.transaction('filler', 'readwrite');
          transaction.objectStore('filler').add(new Blob([crypto.getRandomValues(new Uint8Array(size))]));
          transaction.oncomplete = transaction.onabort = ({ type }) => resolve(type === 'complete');
        });
      for (const size of [2 ** 16, 2 ** 10, 1]) while (await fits(size));
    });
    await drain(run, 'acks');
    await page.reload();
    expect(await run(open)).toBe(0);
    await run(() => void indexedDB.deleteDatabase('other'));
    await takesMessagesAgain(run);
    expect(errors).toEqual([]);
  });
});

test('a burst far past the quota is never confirmed, and what came before it can still be drained', async () => {
  const { page, run } = await tabWithQuota(2e6);
  await run(fill, { most: 20 });
  const { refusal } = await run(fill, { batch: 200 });
  expect(refusal).toEqual({ code: 541, message: expect.stringContaining('storage has failed: QuotaExceededError') });
  await page.reload();
  expect(await run(open)).toBe(20);
  await drain(run, 'acks');
  await takesMessagesAgain(run);
});

test('where the browser tells its quota, even a burst is refused at a third of the room', async () => {
  const { run } = await (await newProfile())();
  await run(() => {
    navigator.storage.estimate = async () => ({ quota: 10e6, usage: 1e6 });
  });
  await run(open);
  expect((await run(fill, { batch: 200 })).refusal).toEqual(LOW_ON_DISK);
  expect(await run(() => broker.checkQueue('outbox').messageCount)).toBe(100);
});
