// These act at a person's pace, while the simulation plays.
import { expect, test } from 'vitest';
import { PHONE, textOf, usePlayground } from './page.js';

const open = usePlayground();

test('"Connect to" stays open, and connects what is chosen in it', async () => {
  const app = await open();
  await app.card('logs').click();
  await app.clickSlowly(app.field('Connect to'));
  await textOf(app.card('screen')).toMatch(/[2-9] done/);
  expect(await app.field('Connect to').evaluate((menu) => menu.matches(':open'))).toBe(true);
  await app.type('ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter');
  await textOf(app.inspector).toContain('logs → console');
});

test('the keyboard makes a binding, and arrow keys alone make none', async () => {
  const app = await open();
  await app.card('logs').click();
  const labels = await app.graph.locator('.label').allTextContents();
  await app.field('Connect to').focus();
  await app.type('ArrowDown', 'Tab', 'Shift+Tab', 'ArrowDown', 'ArrowDown');
  expect(await app.graph.locator('.label').allTextContents()).toEqual(labels);
  await app.type('Enter');
  await textOf(app.inspector).toContain('logs → archive');
  expect(await app.focused()).toBe('Binding');
});

test('arrow keys pass over a type that the broker would refuse', async () => {
  const app = await open();
  await app.card('logs').click();
  await app.field('Type').focus();
  await app.type(...Array(5).fill('ArrowDown'), 'Tab');
  await textOf(app.card('logs')).toContain('delayed-message');
});

test('Escape, Delete, connecting and removing all leave the focus somewhere useful', async () => {
  const app = await open();
  await app.card('pager').press('Enter');
  await app.type('Tab', 'Escape');
  await expect.poll(() => app.focused()).toContain('pager');
  await app.type('Enter', 'Delete');
  await expect.poll(() => app.focused()).toBe('Topology');
  await app.connect('alerts', 'disk');
  await expect.poll(() => app.focused()).toBe('Topology');
  await app.press('warning error');
  await app.button('Remove this binding').last().press('Enter');
  await expect.poll(() => app.focused()).toBe('Binding');
  await app.card('app').click();
  await app.field('Connect to').focus();
  await app.type('ArrowDown', 'ArrowDown', 'Enter');
  expect(await app.focused()).toBe('Connect to');
});

test('the Tab or the click after a rename goes where it was aimed', async () => {
  const app = await open();
  await app.card('alerts').click();
  await app.field('Name').fill('urgent');
  await app.type('Tab');
  await app.card('urgent').waitFor();
  expect(await app.focused()).toBe('Type');

  await app.field('Name').fill('a.name.so.long.that.every.card.has.to.move.to.make.room.for.it');
  await app.clickSlowly(app.card('screen'));
  await textOf(app.inspector).toContain('Consumer screen');
  expect(await app.names()).toContain('a.name.so.long.that.every.card.has.to.move.to.make.room.for.it');

  await app.field('Name').fill('a.name.so.long.that.the.panel.has.to.move');
  await app.clickSlowly(app.inspector.getByText('More settings'));
  await app.field('Joins after (ms)').waitFor();
});

test('a drag that cannot connect says what would', async () => {
  const app = await open();
  await app.connect('app', 'pager');
  await textOf(app.remark).toContain('Drag from a producer onto an exchange or a queue');
});

test('the log holds still under the mouse, and still follows its filter', async () => {
  const app = await open();
  await textOf(app.log).toContain('acked');
  await app.page.getByLabel('Filter events').focus();
  await app.page.locator('.log ol').hover();
  const rows = await app.log.allTextContents();
  await textOf(app.card('screen')).toMatch(/[2-9] done/);
  expect(await app.log.allTextContents()).toEqual(rows);
  await app.page.keyboard.type('acked', { delay: 100 });
  expect(new Set(await app.log.locator('b').allTextContents())).toEqual(new Set(['acked']));
});

/** Runs in the page: the controls that are too small for a finger. Cards are as large as the zoom makes them. */
const findSmall = () =>
  [
    ...document.querySelectorAll(
      'button:not(.card), input:not([type=checkbox]), select, textarea, summary, label.check',
    ),
  ]
    .filter((control) => control.checkVisibility())
    .filter((control) => Math.min(control.getBoundingClientRect().width, control.getBoundingClientRect().height) < 43.5)
    .map((control) => control.outerHTML.slice(0, 200));

test('on a phone, every control is 44 pixels or more', async () => {
  const app = await open('', { viewport: PHONE, hasTouch: true, isMobile: true });
  await app.log.first().waitFor();
  for (const show of [
    () => app.button('List').tap(),
    () => app.card('alerts').press('Enter'),
    () => app.card('app').press('Enter'),
    () => app.log.first().press('Enter'),
    () => app.button('Export').tap(),
  ]) {
    await show();
    await expect.poll(() => app.page.evaluate(findSmall)).toEqual([]);
  }
});
