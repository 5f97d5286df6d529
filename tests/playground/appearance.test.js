import { expect, test } from 'vitest';
import { EXAMPLES } from '../../www/src/design/examples.ts';
import { DESKTOP, PHONE, usePlayground } from './page.js';

const open = usePlayground();

/** Runs in the page: what overlaps, is out of the graph, or has its text cut. */
function findBlemishes() {
  const frame = document.querySelector('.graph').getBoundingClientRect();
  const parts = [...document.querySelectorAll('.card, .label, .zoom')].map((element) => ({
    name: element.textContent,
    box: element.getBoundingClientRect(),
  }));
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isInside = (box) =>
    box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
  return [
    ...parts.filter(({ box }) => !isInside(box)).map(({ name }) => `outside: ${name}`),
    ...parts.flatMap((one, index) =>
      parts
        .slice(index + 1)
        .flatMap((other) => (meet(one.box, other.box) ? [`overlap: ${one.name}, ${other.name}`] : [])),
    ),
    ...[...document.querySelectorAll('html, .card .clip, .counts')]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ tagName, textContent }) => `cut: ${tagName} ${textContent.slice(0, 40)}`),
  ];
}

test.each([
  ['desktop', 'en', DESKTOP],
  ['phone', 'en', PHONE],
  ['phone', 'zh', PHONE],
])('on a %s, in %s, no example overlaps or is cut off', async (_, locale, viewport) => {
  const app = await open('', { viewport, locale });
  for (const [example, { queues }] of Object.entries(EXAMPLES)) {
    await app.page.goto(`${app.url}#example=${example}`);
    await app.card(queues[0].name).waitFor();
    await expect.poll(() => app.page.evaluate(findBlemishes), { message: example }).toEqual([]);
  }
});

test.each([
  ['desktop', DESKTOP],
  ['phone', PHONE],
])('on a %s, a card has room for a name in wide letters', async (_, viewport) => {
  const app = await open('', { viewport });
  await app.drop({ queues: [{ name: 'WWW_MOMMA', vhost: '/', durable: true }] });
  await app.card('WWW_MOMMA').waitFor();
  await expect.poll(() => app.page.evaluate(findBlemishes)).toEqual([]);
});

test.each([
  ['desktop', 'light', DESKTOP],
  ['desktop', 'dark', DESKTOP],
  ['phone', 'light', PHONE],
])('on a %s, in the %s theme, axe finds nothing', async (_, colorScheme, viewport) => {
  const app = await open('#example=topics', { viewport, colorScheme });
  expect(await app.page.getAttribute('html', 'data-theme')).toBe(colorScheme);
  await app.rewind();
  await app.step(8);
  const choose = (locator) => locator.press('Enter');
  for (const show of [
    () => app.page.getByLabel('Routing key').fill('order.eu'),
    () => choose(app.card('shop')),
    () => choose(app.card('strays')).then(() => app.set({ 'Max length': 'many' })),
    () => choose(app.log.first()),
    () => app.drop('broken').then(() => choose(app.button('order.#'))),
    () => app.press('Export'),
  ]) {
    await show();
    expect(await app.violations()).toEqual([]);
  }
});

test('the theme switch is remembered', async () => {
  const app = await open();
  await app.press('Dark theme');
  await app.page.reload();
  await app.card('logs').waitFor();
  expect(await app.page.getAttribute('html', 'data-theme')).toBe('dark');
});
