// Finding one's way round a real system.
import { expect, test } from 'vitest';
import { DESKTOP, PHONE, textOf, usePlayground } from './page.js';
import { COMPANY } from './topologies.js';

const open = usePlayground();
const CAPTURED = 'acme.commerce.payments.fulfilment-service.captured.v1';

async function openCompany(options) {
  const app = await open('', options);
  await app.drop(COMPANY);
  await app.card('acme.platform.events').waitFor();
  return app;
}

/** Runs in the page: whether all of a card can be seen, at a size that can be read. */
function isReadable(card) {
  const { left, right, top, bottom, height } = card.getBoundingClientRect();
  const corners = [left + 14, right - 14].flatMap((x) => [top + 14, bottom - 14].map((y) => [x, y]));
  return height / card.offsetHeight >= 0.7 && corners.every(([x, y]) => card.contains(document.elementFromPoint(x, y)));
}

const expectReadable = (card) => expect.poll(() => card.evaluate(isReadable)).toBe(true);

/** Runs in the page: the text that does not fit its box. */
const findCut = () =>
  [...document.querySelectorAll('main .clip, main .whole, main .line, main .face')]
    .filter(
      (box) => box.clientWidth > 0 && (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 2),
    )
    .map((box) => box.textContent);

test('it opens where messages come in, with the charts and the log folded away', async () => {
  const app = await openCompany();
  expect(await app.names()).toEqual(
    ['platform', 'commerce.orders', 'commerce.payments'].map((x) => `acme.${x}.events`),
  );
  for (const card of await app.cards.all()) await expectReadable(card);
  expect(await app.page.locator('figure, .log').count()).toBe(0);
  await app.press('Log');
  await app.page.reload();
  await app.page.locator('.log').waitFor();
  expect(await app.page.locator('figure').count()).toBe(0);
});

test('a queue chosen in the list is shown with what leads to and from it, and no name is cut', async () => {
  const app = await openCompany();
  await app.list.getByRole('button', { name: CAPTURED, exact: true }).click();
  await expect
    .poll(() => app.names())
    .toEqual([
      'acme.platform.events',
      'acme.platform.dead-letter',
      'acme.commerce.payments.events',
      CAPTURED,
      `${CAPTURED}.dlq`,
    ]);
  for (const card of await app.cards.all()) await expectReadable(card);
  await textOf(app.graph.locator('.label')).toContain('acme.commerce.payments.*.captured');
  await textOf(app.inspector).toContain(CAPTURED);
  expect(await app.page.evaluate(findCut)).toEqual([]);
  expect(await app.violations()).toEqual([]);
});

test('a typed key brings its path into view, and the list sorts by what it filled', async () => {
  const app = await openCompany();
  await app.tester.getByLabel('Routing key').pressSequentially('acme.commerce.payments.eu.captured', { delay: 30 });
  await expectReadable(app.card(CAPTURED));
  await app.press('Publish');
  await app.list.getByRole('button', { name: 'Ready' }).click();
  await textOf(app.list.locator('tbody tr').first().locator('td')).toMatch(/captured\.v1 ?\| 1 \| 0$/);
  await app.list.getByRole('button', { name: 'Name' }).click();
  await app.list.getByRole('button', { name: 'Name' }).click();
  await textOf(app.list.locator('tbody tr').first()).toContain('acme.platform.events');
});

test('a search leads to matches in another vhost', async () => {
  const app = await openCompany();
  await app.page.getByLabel('Search').fill('loyalty');
  await app.press('1 in staging');
  await expect.poll(() => app.names()).toEqual(['acme.staging.loyalty.worker']);
});

test.each([
  ['desktop', DESKTOP],
  ['phone', PHONE],
])('on a %s, a new node lands in sight, in a focus and in the whole graph', async (_, viewport) => {
  const app = await openCompany({ viewport });
  await app.press('Add queue');
  await expectReadable(app.card('queue-1'));
  await app.press('Show all', 'Add consumer');
  await expectReadable(app.card('consumer-1'));
});

test('a dead-letter exchange that does not exist is a problem, on the graph too, until it is made', async () => {
  const app = await openCompany();
  await app.page.getByRole('button', { name: /^Problems/ }).click();
  await textOf(app.problems).toMatch(/acme\.legacy\.import.*acme\.legacy\.gone.*does not exist/);
  await app.problems.getByRole('button', { name: 'acme.legacy.import' }).first().click();
  await app.card('acme.legacy.import').getByRole('img', { name: 'Error' }).waitFor();
  await textOf(app.card('acme.legacy.gone')).toContain('does not exist');
  expect(await app.violations()).toEqual([]);
  await app.press('Add exchange');
  await app.set({ Name: 'acme.legacy.gone' });
  await textOf(app.problems).not.toContain('does not exist');
});

test('names that differ only in what cannot be seen look different', async () => {
  const app = await open();
  await app.drop({ queues: ['jobs', 'jobs ', 'jo\u200bbs', 'a b', 'a  b', '(default)'].map((name) => ({ name })) });
  await expect.poll(() => app.names()).toEqual(['jobs', '"jobs "', '"jo\\u{200b}bs"', 'a b', '"a␣ b"', '"(default)"']);
});

test('a queue shows the settings in effect, and where each comes from', async () => {
  const app = await openCompany();
  await app.list.getByRole('button', { name: 'acme.mail.outbound' }).click();
  await textOf(app.inspector.getByRole('table', { name: 'Settings in effect' }).getByRole('row')).toMatch(
    /message-ttl.*5 s.*argument.*max-length.*1,000.*operator policy cap.*dead-letter-exchange.*dead-letter.*policy mail/,
  );
  await textOf(app.field('Dead-letter exchange').locator(':checked')).toBe('acme.platform.dead-letter (policy)');
});
