// The console in headless Chromium: what it costs the broker, how quick a long table is, and how fast messages move.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { launchBrowser } from '../scripts/browser.js';
import { chosen } from './support/measure.js';
import { report } from './support/report.js';
import { cpuTime } from './support/rounds.js';
import { AUTHORIZATION } from './support/servers.js';

const QUEUES = 10_000;
const MESSAGES = 1_000_000;
const BATCH = 5000;
const WARM_UP_MS = 3000;
/** Long enough to hold several of the page's requests, and states of the large vhost. */
const RUN_MS = 15_000;

async function withBroker(queues, use) {
  const broker = new Broker();
  for (let index = 0; index < queues; index++) broker.declareQueue(`queue-${index}`);
  const { httpUrl } = await listen(broker, { port: 0, httpPort: 0 });
  try {
    return await use(broker, new URL(httpUrl).href);
  } finally {
    await broker.close();
  }
}

/** Gives `use` a page that has logged in. */
function withConsole(queues, use) {
  return withBroker(queues, async (broker, url) => {
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: 'en' });
      await page.goto(url);
      for (const label of ['User', 'Password']) await page.getByLabel(label).fill('guest');
      await page.keyboard.press('Enter');
      await page.getByRole('heading', { name: 'Overview' }).waitFor();
      return await use(broker, page, url);
    } finally {
      await browser.close();
    }
  });
}

/** Returns the way to publish, deliver and ack one batch through the class. It gives the CPU time taken. */
function loadOn(broker) {
  const body = Buffer.alloc(100);
  broker.consume('queue-0', (message) => broker.ack(message));
  return () => {
    const start = cpuTime();
    for (let index = 0; index < BATCH; index++) broker.sendToQueue('queue-0', body);
    broker.flush();
    return cpuTime() - start;
  };
}

/**
 * The class is the fastest door, and so shows the cost most. Two brokers take turns, so that the machine's changes of
 * speed touch both alike. What the process does between batches counts against the one that the console is open on.
 */
function cost(path, queues) {
  return withBroker(queues, (twin) =>
    withConsole(queues, async (broker, page, url) => {
      const [onTwin, onWatched] = [loadOn(twin), loadOn(broker)];
      async function runFor(ms) {
        const [start, began] = [cpuTime(), performance.now()];
        let [alone, watched] = [0, 0];
        while (cpuTime() - start < ms) {
          alone += onTwin();
          watched += onWatched();
          await new Promise(setImmediate);
        }
        const all = cpuTime() - start;
        return { speed: (alone / watched) * ((alone + watched) / all), share: all / (performance.now() - began) };
      }
      async function runWith(address, ready) {
        await page.goto(address);
        await page.locator(ready).waitFor({ state: 'attached' });
        await runFor(WARM_UP_MS);
        return runFor(RUN_MS);
      }
      const closed = await runWith('about:blank', 'body');
      const open = await runWith(`${url}#/%2F/${path}`, 'h1[tabindex]');
      // The page asks by the wall clock, so on less than a whole core the cost comes out too high.
      report('Publish, deliver and ack with the console open', [
        { Page: path, Queues: queues, 'Cost %': 100 * (1 - open.speed / closed.speed), 'Cores had': open.share },
      ]);
    }),
  );
}

async function timeOf(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

function table() {
  return withConsole(QUEUES, async (_, page) => {
    const link = (name) => page.getByRole('link', { name, exact: true });
    const shows = (action, name) => timeOf(() => action().then(() => link(name).waitFor()));
    const sort = () => page.getByRole('button', { name: 'Name' }).click();
    const steps = {
      'Open the table': () => shows(() => link('Queues').click(), 'queue-0'),
      'Reload it': () => shows(() => page.reload(), 'queue-0'),
      'Sort it': () => sort().then(() => shows(sort, `queue-${QUEUES - 1}`)),
      'Search it': () => shows(() => page.getByLabel('Search').fill('4321'), 'queue-4321'),
      'Show a queue in the graph': () => shows(() => link('Show in graph').click(), 'Open its page'),
    };
    const rows = [];
    for (const [name, step] of Object.entries(steps)) rows.push({ Step: name, Milliseconds: await step() });
    report(`The console with ${QUEUES} queues`, rows);
  });
}

function messages() {
  return withBroker(QUEUES, async (broker, url) => {
    for (let index = 0; index < MESSAGES; index++) broker.sendToQueue('queue-0', 'job');
    const rows = [];
    async function ask(name, path, body) {
      const delays = monitorEventLoopDelay({ resolution: 1 });
      const init = { method: body ? 'POST' : 'GET', headers: AUTHORIZATION, body: JSON.stringify(body) };
      delays.enable();
      const start = performance.now();
      const answer = await (await fetch(`${url}api/live/%2F/${path}`, init)).json();
      delays.disable();
      rows.push({ Request: name, Milliseconds: performance.now() - start, 'Longest stall': delays.max / 1e6 });
      return answer;
    }
    await (await fetch(`${url}live.json`)).json();
    await ask('The audit', 'audit');
    const { edition, end } = await ask('The last page', `queues/queue-0/messages?skip=${MESSAGES - 50}`);
    const answer = await ask('Move them all', 'queues/queue-0/messages/move', { edition, end, to: 'queue-1' });
    assert.equal(answer.moved, MESSAGES);
    report(`A queue of ${MESSAGES} messages, among ${QUEUES}`, rows);
  });
}

export default async function () {
  const parts = {
    overview: () => cost('overview', 1),
    graph: () => cost('graph', 1),
    large: () => cost('overview', QUEUES),
    table,
    messages,
  };
  for (const name of chosen(Object.keys(parts))) await parts[name]();
}
