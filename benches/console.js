// The console in headless Chromium: what it costs the broker, how quick a long table is, and how fast messages move.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { launchBrowser } from '../scripts/browser.js';
import { chosen } from './support/measure.js';
import { median, report } from './support/report.js';
import { cpuTime } from './support/rounds.js';
import { AUTHORIZATION } from './support/servers.js';

const QUEUES = 10_000;
const MESSAGES = 1_000_000;
const BATCH = 1000;
const ROUNDS = 5;
/** Long enough to hold several of the page's requests, and a state of the large vhost. */
const ROUND_MS = 6000;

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

/** Through the class, which is the fastest door and so shows the cost most. The time is the broker's own CPU. */
async function costOf(path, queues) {
  return withConsole(queues, async (broker, page, url) => {
    const body = Buffer.alloc(100);
    let received = 0;
    broker.consume('queue-0', (message) => {
      received++;
      broker.ack(message);
    });
    async function rate() {
      const [start, before] = [cpuTime(), received];
      while (cpuTime() - start < ROUND_MS) {
        const wanted = received + BATCH;
        for (let index = 0; index < BATCH; index++) broker.sendToQueue('queue-0', body);
        do await new Promise(setImmediate);
        while (received < wanted);
      }
      return (1000 * (received - before)) / (cpuTime() - start);
    }
    const rounds = [];
    while (rounds.length < ROUNDS) {
      await page.goto('about:blank');
      const alone = await rate();
      await page.goto(`${url}#/%2F/${path}`);
      await page.getByText('Live', { exact: true }).waitFor();
      rounds.push({ alone, watched: await rate() });
    }
    return {
      Page: path,
      Queues: queues,
      'Messages/s, closed': median(rounds.map(({ alone }) => alone)),
      Open: median(rounds.map(({ watched }) => watched)),
      'Cost %': median(rounds.map(({ alone, watched }) => 100 * (1 - watched / alone))),
    };
  });
}

async function cost() {
  const rows = [await costOf('overview', 1), await costOf('graph', 1), await costOf('overview', QUEUES)];
  report('Publish, deliver and ack with the console open', rows);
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
  const parts = { cost, table, messages };
  for (const name of chosen(Object.keys(parts))) await parts[name]();
}
