import { expect, test } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { PATIENT, testInBrowser } from './every-browser.js';
import { confirmedIn, expectNothingLost, expectProgress, startLoad } from './load.js';
import { useTabs } from './support.js';

const newTab = useTabs(() => launchBrowser());
const twoTabs = async (options = PATIENT) => [
  await (await newTab()).open(PATIENT),
  await (await newTab()).open(options),
];
const devtoolsOf = ({ page }) => page.context().newCDPSession(page);

/** Stops a tab's script where it is, and resolves with a function that lets it go on. */
async function pause(tab) {
  const devtools = await devtoolsOf(tab);
  await devtools.send('Debugger.enable');
  const paused = new Promise((resolve) => devtools.once('Debugger.paused', resolve));
  devtools.send('Runtime.evaluate', { expression: 'debugger' }).catch(() => {});
  await paused;
  return () => devtools.send('Debugger.resume');
}

testInBrowser(newTab);

test('a holder crashes under load', async () => {
  const [first, second] = await twoTabs();
  await first.run(startLoad, 'first');
  await second.run(startLoad, 'second');
  await expectProgress([first, second]);
  const confirmed = await confirmedIn(first);
  (await devtoolsOf(first)).send('Page.crash').catch(() => {});
  await second.until(() => broker.isHolder);
  await expectProgress([second]);
  await expectNothingLost([second], confirmed);
});

test('what a tab misses while it is in the debugger is noticed, and changes no holder', async () => {
  const tabs = await twoTabs();
  for (const [index, tab] of tabs.entries()) await tab.run(startLoad, `tab-${index}`);
  for (const [paused, other] of [tabs, tabs.toReversed()]) {
    await expectProgress(tabs);
    const resume = await pause(paused);
    await other.run(() => void broker.publish('events', '', `extra-${Math.random()} 0`).catch(() => {}));
    await resume();
  }
  await expectProgress(tabs);
  expect(await tabs[0].run(() => broker.isHolder)).toBe(true);
  await expectNothingLost(tabs, []);
});

test('calls that a holder took with it say so, and those that are safe to repeat are repeated', async () => {
  const [first, second] = await twoTabs();
  await second.run(async () => {
    await broker.declareQueue('jobs');
    for (const body of ['a', 'b']) await broker.sendToQueue('jobs', body);
    globalThis.held = [await broker.get('jobs'), await broker.get('jobs')];
  });
  await pause(first);
  await second.run(() => {
    globalThis.calls = Object.entries({
      publish: broker.sendToQueue('jobs', 'c'),
      ack: broker.ack(held[0]),
      purge: broker.purgeQueue('jobs'),
      request: broker.request('', 'jobs', 'd'),
      declare: broker.declareQueue('more').then(({ queue }) => queue),
      confirms: broker.waitForConfirms(),
      moreConfirms: broker.waitForConfirms(),
    }).map(async ([name, call]) => [name, await outcome(call)]);
  });
  await first.page.close();

  expect(Object.fromEntries(await second.run(() => Promise.all(calls)))).toEqual({
    publish: 'OUTCOME_UNKNOWN',
    ack: 'OUTCOME_UNKNOWN',
    purge: 'OUTCOME_UNKNOWN',
    request: 'OUTCOME_UNKNOWN',
    declare: 'more',
    confirms: 'OUTCOME_UNKNOWN',
    moreConfirms: 'OUTCOME_UNKNOWN',
  });
  const afterwards = await second.run(async () => {
    // These have the tags that the old ones had.
    const again = [await broker.get('jobs'), await broker.get('jobs')];
    broker.ack(held[0]);
    const stale = await outcome(broker.ack(held[1]));
    await broker.recover();
    await broker.waitForConfirms();
    return {
      stale,
      again: again.map((m) => m.text()),
      ready: (await broker.checkQueue('jobs')).messageCount,
      uncaught,
    };
  });
  expect(afterwards).toEqual({ stale: 'STALE_DELIVERY', again: ['a', 'b'], ready: 2, uncaught: [] });
});

test('a holder that is closed in good order leaves no publish in doubt', async () => {
  const [first, second] = await twoTabs();
  await second.run(async () => {
    await broker.declareQueue('jobs');
    globalThis.sent = 0;
    const publishInTurn = async () => {
      for (let more = 20; more > 0; more -= Number(broker.isHolder)) await broker.sendToQueue('jobs', sent++);
    };
    globalThis.publishing = Promise.all(Array.from({ length: 8 }, publishInTurn));
  });
  await second.until(() => sent > 50);
  await first.run(() => broker.close());
  const { count, stored } = await second.run(async () => {
    await publishing;
    return { count: sent, stored: (await broker.peek('jobs')).map((message) => message.json()) };
  });
  expect(stored).toEqual([...Array(count).keys()]);
});

test('calls do not wait for ever on a store that no tab can open', async () => {
  const [first, second] = [await (await newTab()).open(PATIENT), await newTab()];
  await second.page.clock.install();
  await second.page.reload();
  await second.open({ takeoverAfter: 60_000 });
  await second.run(() => {
    globalThis.errors = [];
    broker.on('error', ({ message }) => errors.push(message));
    indexedDB.open = () => {
      throw new Error('the disk has gone');
    };
  });
  await first.page.close();
  await second.until(() => errors.length > 0);
  await second.run(() => {
    globalThis.call = outcome(broker.purgeQueue('jobs'));
  });
  await second.page.clock.runFor(40_000);
  expect(await second.run(async () => [await call, errors[0]])).toEqual([
    'NO_HOLDER',
    'cannot open app: the disk has gone',
  ]);

  await second.run(() => delete indexedDB.open);
  await second.page.clock.runFor(30_000);
  expect(await second.run(() => broker.declareQueue('jobs'))).toMatchObject({ queue: 'jobs' });
});

test('exclusive queues, transient exchanges and their bindings come back with their consumers', async () => {
  const [first, second] = await twoTabs();
  await second.run(async () => {
    await broker.declareExchange('news', 'topic', { durable: false });
    const { queue } = await broker.declareQueue('', { exclusive: true });
    for (const key of ['sport.*', 'weather.*']) await broker.bindQueue(queue, 'news', key);
    await broker.unbindQueue(queue, 'news', 'weather.*');
    await broker.declareQueue('gone', { durable: false });
    await broker.deleteQueue('gone');
    globalThis.loop = broker.messages(queue, { noAck: true });
    globalThis.next = loop.next();
    await broker.waitForConfirms();
  });
  await first.page.close();
  await second.until(() => broker.isHolder);
  const result = await second.run(async () => {
    const reached = [
      await broker.publish('news', 'weather.sun', 'no'),
      await broker.publish('news', 'sport.ski', 'yes'),
    ];
    return [reached, (await next).value.text(), await outcome(broker.checkQueue('gone'))];
  });
  expect(result).toEqual([[0, 1], 'yes', 404]);
});

test('a consumer whose queue did not come back is told', async () => {
  const [first, second] = await twoTabs();
  await first.run(() => broker.declareQueue('brief', { durable: false }));
  await second.run(async () => {
    globalThis.told = [];
    broker.on('error', ({ code }) => told.push(code));
    await broker.consume('brief', () => {}, { onCancel: () => told.push('cancelled') });
    await broker.consume('brief', () => {});
  });
  await first.page.close();
  await second.until(() => told.length === 2);
  expect(await second.run(() => told)).toEqual(['cancelled', 404]);
});

test("a stream's readers go on from where they were", async () => {
  const [first, second] = await twoTabs();
  await second.run(async () => {
    await broker.declareQueue('log', { type: 'stream' });
    for (const body of ['a', 'b']) await broker.sendToQueue('log', body);
    globalThis.seen = { first: [], next: [] };
    for (const offset of ['first', 'next']) {
      await broker.consume('log', (message) => seen[offset].push(message.text()), { offset, prefetch: 10 });
    }
  });
  await second.until(() => seen.first.length === 2);
  // The reader is away while the stream grows.
  const resume = await pause(second);
  await first.run(() => broker.close());
  await first.open({ takeoverAfter: 1000 });
  await first.run(() => broker.sendToQueue('log', 'c'));
  await resume();
  await second.until(() => seen.first.includes('c') && seen.next.includes('c'));
  expect(await second.run(() => seen)).toEqual({ first: ['a', 'b', 'c'], next: ['c'] });
});

test.for(['closes', 'freezes'])('what a tab held goes to the others when it %s', async (ending) => {
  const first = await (await newTab()).open(ending === 'closes' ? PATIENT : { takeoverAfter: 500 });
  const second = await (await newTab()).open(PATIENT);
  await second.run(async () => {
    await broker.declareQueue('jobs');
    await broker.declareQueue('mine', { exclusive: true });
    await broker.sendToQueue('jobs', 'job');
    await new Promise((resolve) => broker.consume('jobs', resolve));
  });
  expect(await first.run(() => outcome(broker.checkQueue('mine')))).toBe(405);
  const resume = await (ending === 'closes' ? second.page.close() : pause(second));
  const taken = await first.run(async () => {
    for await (const message of broker.messages('jobs')) {
      await broker.ack(message);
      return [message.text(), message.redelivered, await outcome(broker.checkQueue('mine'))];
    }
  });
  expect(taken).toEqual(['job', true, 404]);
  if (!resume) return;

  await resume();
  await first.until(async () => (await broker.checkQueue('jobs')).consumerCount === 1);
  expect(await first.run(() => outcome(broker.checkQueue('mine')))).toBe(405);
});

test("at the origin's quota it refuses publishes, and the next holder drains it", async () => {
  const [first, second] = [await newTab(), await newTab()];
  const origin = new URL(first.page.url()).origin;
  await (await devtoolsOf(second)).send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 3e6 });
  for (const tab of [first, second]) await tab.open(PATIENT);
  const fill = async () => {
    await broker.declareQueue('jobs');
    for (let count = 0; ; count++) {
      // Random, because the browser compresses what it stores.
      const reached = await outcome(broker.sendToQueue('jobs', crypto.getRandomValues(new Uint8Array(30_000))));
      if (reached !== 1) return [reached, count];
    }
  };
  const [code, count] = await second.run(fill);
  expect(code).toBe(506);
  await first.page.close();
  await second.until(() => broker.isHolder);
  expect(await second.run(() => broker.purgeQueue('jobs'))).toEqual({ messageCount: count });
  await second.until(async () => (await outcome(broker.sendToQueue('jobs', 'more'))) === 1);
  expect(await second.run(() => uncaught)).toEqual([]);
});
