import { expect, test } from 'vitest';
import { useBrowser } from './support/browser.js';

const newProfile = useBrowser();

/** Publishes numbers without end, going on from those that are there. Resolves after some confirms. */
async function publishForEver({ Broker, location }) {
  const broker = await Broker.open(location);
  let next = broker.declareQueue('outbox').messageCount;
  const batch = async () => {
    for (let count = 0; count < 20; count++) broker.sendToQueue('outbox', `${next++}`.padEnd(2000));
    await broker.waitForConfirms();
    window.confirmed = next;
  };
  for (let count = 0; count < 10; count++) await batch();
  (async () => {
    for (;;) await batch();
  })();
}

async function readNumbers({ Broker, location }) {
  const broker = await Broker.open(location);
  const numbers = broker.peek('outbox').map((message) => Number(message.text()));
  await broker.close();
  return numbers;
}

test.each(['reload', 'close'])('nothing confirmed is lost to a %s of the tab', async (ending) => {
  const newTab = await newProfile();
  let tab = await newTab();
  for (let round = 0; round < 3; round++) {
    await tab.run(publishForEver);
    const confirmed = await tab.run(() => window.confirmed);
    await tab.page[ending]();
    if (ending === 'close') tab = await newTab();
    const numbers = await tab.run(readNumbers);
    expect(numbers.length).toBeGreaterThanOrEqual(confirmed);
    expect(numbers).toEqual([...numbers.keys()]);
  }
});

test('a second tab is refused until the first has gone', async () => {
  const newTab = await newProfile();
  const [first, second] = [await newTab(), await newTab()];
  await first.run(publishForEver);
  await expect(second.run(readNumbers)).rejects.toThrow('cannot open outbox: it is in use by another broker');
  await first.page.close();
  expect(await second.run(readNumbers)).toContain(199);
});

test('at its capacity it refuses publishes, and takes them again once drained', async () => {
  const tab = await (await newProfile())();
  const outcome = await tab.run(async ({ Broker, location }) => {
    const broker = await Broker.open(location);
    const body = new Uint8Array(2 ** 20);
    broker.declareQueue('outbox');
    let taken = 0;
    try {
      for (; taken < 200; taken++) broker.sendToQueue('outbox', body);
    } catch ({ code, message }) {
      broker.purgeQueue('outbox');
      return { taken, code, message, afterwards: broker.sendToQueue('outbox', body) };
    }
  });
  expect(outcome).toEqual({ taken: 128, code: 506, message: expect.stringContaining('low on disk'), afterwards: 1 });
});

test('a torn tail stays cut off, though it began inside a chunk', async () => {
  const { run } = await (await newProfile())();
  const append = async ({ Broker, location }, number) => {
    const broker = await Broker.open(location);
    broker.declareQueue('outbox');
    broker.sendToQueue('outbox', `${number}`);
    await broker.close();
  };
  await run(append, 0);
  await run(async ({ location }) => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open(location));
    const store = database.transaction('leveret-chunks', 'readwrite').objectStore('leveret-chunks');
    const last = await result(store.openCursor(null, 'prev'));
    await result(last.update(Uint8Array.of(...last.value, ...new Uint8Array(5000).fill(7))));
    database.close();
  });
  for (const number of [1, 2]) await run(append, number);
  expect(await run(readNumbers)).toEqual([0, 1, 2]);
});

test("another program's database of that name is left alone", async () => {
  const { run } = await (await newProfile())();
  await run(({ location }) => new Promise((resolve) => (indexedDB.open(location, 3).onsuccess = () => resolve())));
  await expect(run(readNumbers)).rejects.toThrow('cannot open outbox: that database is not a Leveret store');
});

test('opening asks the browser not to evict the data, and does not wait for the answer', async () => {
  const { run } = await (await newProfile())();
  const requests = await run(async ({ Broker, location }) => {
    let count = 0;
    navigator.storage.persist = () => new Promise(() => count++);
    await Broker.open(location);
    return count;
  });
  expect(requests).toBe(1);
});
