import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { serveSite } from './site.js';

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844 };

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** About how long a person holds a button down, and takes between two keys. */
const PACE = 250;

/** The playground, in the terms of someone who uses it. */
class Playground {
  constructor(page, url) {
    this.page = page;
    this.url = url;
    this.graph = page.getByRole('region', { name: 'Topology' });
    this.cards = page.locator('.card');
    this.inspector = page.locator('.inspector');
    this.log = page.getByRole('region', { name: 'Events' }).getByRole('listitem').getByRole('button');
    this.list = page.getByRole('region', { name: 'List' });
    this.problems = page.getByRole('region', { name: 'Problems' });
    this.tester = page.getByRole('region', { name: 'Where would it go?' });
    this.remark = page.locator('.remark');
    this.alert = page.getByRole('alert');
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  async press(...names) {
    for (const name of names) await this.button(name).click();
  }

  /** Presses keys as a person does, with many frames between them. */
  async type(...keys) {
    for (const key of keys) await this.page.keyboard.press(key, { delay: PACE });
  }

  /** Clicks as a person does, with many frames between the press and the release. */
  clickSlowly(locator) {
    return locator.click({ delay: PACE });
  }

  /** What has the focus: its label, or else its text. */
  focused() {
    return this.page.evaluate(() => {
      const { tagName, ariaLabel, labels, textContent } = document.activeElement;
      return tagName === 'BODY' ? 'the body' : (ariaLabel ?? labels?.[0]?.textContent ?? textContent);
    });
  }

  /** The names in My designs, with the most recently changed first. */
  async designs() {
    await this.press('My designs');
    const names = await this.page.getByRole('dialog').locator('li b').allTextContents();
    await this.page.keyboard.press('Escape');
    return names;
  }

  async openDesign(name) {
    await this.press('My designs');
    await this.page.getByRole('dialog').getByText(name, { exact: true }).click();
  }

  /** Another tab of the same browser. */
  async newTab(fragment = '') {
    const page = await this.page.context().newPage();
    await page.goto(this.url + fragment);
    await page.locator('.card').first().waitFor();
    return new Playground(page, this.url);
  }

  /** The text of the definitions that Export downloads. */
  async exported() {
    await this.press('Export');
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.press('Download')]);
    return readFileSync(await download.path(), 'utf8');
  }

  card(name) {
    return this.cards.filter({ has: this.page.locator('.names b').getByText(name, { exact: true }) });
  }

  names() {
    return this.cards.locator('.names b').allTextContents();
  }

  field(label) {
    return this.inspector.getByLabel(label, { exact: true });
  }

  /** Fills in fields of what is selected. */
  async set(values) {
    for (const [label, value] of Object.entries(values)) {
      const field = this.field(label);
      if (typeof value === 'boolean') await field.click();
      else if ((await field.evaluate(({ tagName }) => tagName)) === 'SELECT')
        await field.selectOption({ label: value });
      else await field.fill(String(value)).then(() => field.blur());
    }
  }

  async edit(name, values) {
    await this.card(name).click();
    await this.set(values);
  }

  /** Stops the clock at zero, so that all that follows is the test's doing. */
  rewind() {
    return this.press('Pause', 'Restart');
  }

  async step(times = 1) {
    for (let step = 0; step < times; step++) await this.press('Step');
  }

  async connect(from, to) {
    await this.card(from).locator('..').locator('.source').dragTo(this.card(to), { steps: 4 });
  }

  /** Drops a file on the page. */
  async drop(content) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    const dataTransfer = await this.page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'dropped.json'));
      return transfer;
    }, text);
    await this.page.dispatchEvent('main', 'drop', { dataTransfer });
  }

  async violations() {
    await this.page.evaluate(AXE);
    const { violations } = await this.page.evaluate(() => axe.run());
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
  }
}

/** Waits for what a locator matches to read as expected. */
export const textOf = (locator) =>
  expect.poll(async () => (await locator.allTextContents()).join(' | ').replace(/\s+/g, ' '));

/**
 * Gives a test file a browser, and returns the way to open the page in it.
 * A test fails if its page throws, logs an error, or makes a request that fails or goes elsewhere.
 */
export function usePlayground() {
  let browser;
  let site;
  beforeAll(async () => {
    [browser, site] = await Promise.all([launchBrowser(), serveSite()]);
  });
  afterAll(() => Promise.all([browser.close(), site.close()]));

  return async (
    fragment = '',
    { url = site.url, expected = /^$/, hasFakeClock = false, ready = '.card', ...options } = {},
  ) => {
    const context = await browser.newContext({ viewport: DESKTOP, locale: 'en-GB', ...options });
    const page = await context.newPage();
    const faults = [];
    context.on('weberror', (error) => faults.push(error.error().stack));
    context.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
    context.on('request', (request) => request.url().startsWith(url) || faults.push(`asked for ${request.url()}`));
    onTestFinished(async () => {
      await context.close();
      expect([...new Set(faults)].filter((fault) => !expected.test(fault))).toEqual([]);
    });
    if (hasFakeClock) await page.clock.pauseAt(new Date('2100-01-01'));
    await page.goto(url + fragment);
    await page.locator(ready).first().waitFor();
    return new Playground(page, url);
  };
}
