// One stored broker for several tabs, in Chromium with a profile on disk. Every publish and ack is synced.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { installBrowser } from '../scripts/browser.js';
import { servePage } from '../tests/tabs/page.js';
import { median, report } from './support/report.js';

const COUNT = 50_000;
const ROUNDS = 5;

/** Publishes in runs of 1,000, and waits for the confirms of each. */
async function publish(count) {
  const body = new Uint8Array(100);
  for (let sent = 1; sent <= count; sent++) {
    broker.publish('events', '', body);
    if (sent % 1000 === 0) await broker.waitForConfirms();
  }
}

async function declare(queue) {
  await broker.declareExchange('events', 'fanout');
  await broker.declareQueue(queue);
  await broker.bindQueue(queue, 'events');
}

async function subscribe([queue, count]) {
  const { promise, resolve } = Promise.withResolvers();
  const handle = (message) => {
    broker.ack(message);
    if (--count === 0) resolve(broker.waitForConfirms());
  };
  await broker.consume(queue, handle, { prefetch: 1000 });
  globalThis.received = promise.then(() => broker.deleteQueue(queue));
}

async function deliveriesPerSecond(publisher, consumers) {
  for (const [index, page] of consumers.entries()) {
    await page.evaluate(declare, `queue-${index}`);
    await page.evaluate(subscribe, [`queue-${index}`, COUNT]);
  }
  const start = performance.now();
  await publisher.evaluate(publish, COUNT);
  for (const page of consumers) await page.evaluate(() => received);
  return (COUNT * consumers.length * 1000) / (performance.now() - start);
}

/** The milliseconds for one publish and its confirm, of a persistent message or a transient one. */
async function confirmTime(persistent) {
  await broker.declareQueue('one', { maxLength: 1 });
  await broker.purgeQueue('one');
  const start = performance.now();
  for (let count = 0; count < 200; count++) {
    await broker.sendToQueue('one', 'x', { persistent });
    if (broker instanceof Broker) await broker.waitForConfirms();
  }
  return (performance.now() - start) / 200;
}

async function measure(load, publisher, consumers) {
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) rates.push(await deliveriesPerSecond(publisher, consumers));
  return {
    load,
    'deliveries a second': median(rates),
    'one confirm, ms': await publisher.evaluate(confirmTime, true),
    'if transient, ms': await publisher.evaluate(confirmTime, false),
  };
}

/** From when the holder is told to go until another tab holds the store and has had a publish confirmed. */
async function takeoverTime(openTab, name, end) {
  const [holder, next] = [await openTab(name), await openTab(name)];
  await holder.evaluate(declare, 'backlog');
  await holder.evaluate(publish, 10_000);
  const start = performance.now();
  end(holder).catch(() => {});
  await next.evaluate(async () => {
    while (!broker.isHolder) await new Promise((resolve) => setTimeout(resolve));
    await broker.sendToQueue('backlog', 'x');
  });
  const time = performance.now() - start;
  await Promise.all([holder.close(), next.close()]);
  return time;
}

const ENDINGS = {
  'calls close()': (page) => page.evaluate(() => broker.close()),
  'is closed': (page) => page.close(),
  crashes: async (page) => (await page.context().newCDPSession(page)).send('Page.crash'),
  'hangs for 5 s': (page) =>
    page.evaluate(() => {
      for (const end = Date.now() + 5000; Date.now() < end; );
    }),
};

export default async function () {
  const site = await servePage();
  const directory = mkdtempSync(join(tmpdir(), 'leveret-profile-'));
  const profile = await chromium.launchPersistentContext(directory, {
    executablePath: installBrowser(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  async function openTab(name, isShared = true) {
    const page = await profile.newPage();
    await page.goto(site.url);
    await page.evaluate(
      async ([name, isShared]) => {
        globalThis.broker = await (isShared ? openShared(name) : Broker.open(name));
      },
      [name, isShared],
    );
    return page;
  }
  try {
    const alone = await openTab('alone', false);
    const rows = [await measure('Broker.open, in one tab', alone, [alone])];
    const [holder, ...others] = [
      await openTab('all'),
      await openTab('all'),
      await openTab('all'),
      await openTab('all'),
    ];
    rows.push(await measure('within the holder', holder, [holder]));
    rows.push(await measure('between two other tabs', others[0], [others[1]]));
    rows.push(await measure('fan-out to four tabs', others[0], [holder, ...others]));
    report('Tabs in Chromium: persistent messages of 100 B, confirmed, delivered and acked', rows);
    for (const page of [alone, ...others, holder]) await page.close();

    const times = [];
    for (const [ending, end] of Object.entries(ENDINGS)) {
      const samples = [];
      for (let round = 0; round < 3; round++) samples.push(await takeoverTime(openTab, `${ending} ${round}`, end));
      times.push({ 'the holder': ending, ms: median(samples) });
    }
    report('Until the next holder has confirmed a publish, with 10,000 messages stored', times);
  } finally {
    await profile.close();
    site.close();
    rmSync(directory, { recursive: true });
  }
}
