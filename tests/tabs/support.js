import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { servePage } from './page.js';

const callOf = (scenario, args) => `(${scenario})(...${JSON.stringify(args)})`;

class Tab {
  constructor(page) {
    this.page = page;
  }

  /** Runs a function in the tab. */
  run(scenario, ...args) {
    return this.page.evaluate(callOf(scenario, args));
  }

  /** Waits until a function gives something truthy there. */
  async until(condition, ...args) {
    await expect.poll(() => this.run(condition, ...args), { interval: 20 }).toBeTruthy();
  }

  /** Opens the shared broker, as the global `broker`. */
  async open(options = {}) {
    await this.run(async (options) => {
      globalThis.broker = await openShared('app', options);
    }, options);
    return this;
  }

  /** A worker of this tab. In it, `freeze()` blocks its thread until `thaw` is called. */
  async worker() {
    await this.run(() => {
      globalThis.worker = new Worker('/worker.js', { type: 'module' });
      globalThis.gate = new Int32Array(new SharedArrayBuffer(4));
    });
    const evaluate = (code) =>
      this.run((code) => {
        worker.postMessage([code, gate]);
        return new Promise((resolve) => worker.addEventListener('message', ({ data }) => resolve(data)));
      }, code);
    const thaw = () => this.run(() => Atomics.store(gate, 0, 1) && Atomics.notify(gate, 0));
    return Object.assign(new Tab({ evaluate }), { thaw });
  }
}

/** Starts a browser for a test file. Returns a function that opens a tab. Each test has a profile of its own. */
export function useTabs(launch) {
  let site;
  let browser;
  let profile;
  beforeAll(async () => {
    site = await servePage();
    browser = await launch(site.url);
  });
  afterAll(async () => {
    await browser?.close();
    site.close();
  });
  return async () => {
    if (!profile) {
      profile = await browser.newContext();
      onTestFinished(() => profile.close().finally(() => (profile = undefined)));
    }
    const page = await profile.newPage();
    await page.goto(site.url);
    return new Tab(page);
  };
}
