// Nothing but the user deletes a design.
import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';
import { linkTo } from './site.js';

const open = usePlayground();

/** A page whose user has built something. */
async function withOwnDesign() {
  const app = await open();
  await app.press('Blank', 'Add queue');
  await app.set({ Name: 'mine' });
  return app;
}

async function expectKept(app) {
  await app.page.reload();
  await app.openDesign('My design');
  await expect.poll(() => app.names()).toEqual(['mine']);
}

test('a design outlives edits to examples and links, and undoing after a reload', async () => {
  const app = await withOwnDesign();
  await app.press('Simple');
  await app.edit('receiver', { 'Work time (ms)': 3000 });
  await app.press('Topics');
  await app.page.goto(app.url + linkTo({ name: 'From Kim', queues: [{ name: 'theirs' }] }));
  await app.card('theirs').dragTo(app.graph, { targetPosition: { x: 150, y: 60 }, steps: 5 });
  await app.button('Tidy the layout').waitFor();
  await app.page.reload();
  await app.card('theirs').waitFor();
  await app.type('Control+z');
  expect(await app.designs()).toEqual(['From Kim', 'Simple', 'My design']);
  await expectKept(app);
  await app.openDesign('Simple');
  await textOf(app.card('receiver')).toContain('3 s');
});

test('each tab reloads its own work, and two that edit one design both keep theirs', async () => {
  const app = await withOwnDesign();
  const other = await app.newTab();
  await other.press('Add exchange');
  await app.page.bringToFront();
  await app.press('Add consumer');
  await textOf(app.page.getByRole('status')).toContain('both are kept. This one is now “My design 2”');
  await other.press('RPC');
  await app.page.reload();
  await expect.poll(() => app.names()).toEqual(['mine', 'consumer-1']);
  await app.openDesign('My design');
  await expect.poll(() => app.names()).toEqual(['exchange-1', 'mine']);
});

test('a design can be renamed, and deleted only after a question', async () => {
  const app = await withOwnDesign();
  await app.press('My designs', 'Rename My design');
  await app.page.getByRole('dialog').getByLabel('Name').fill('Orders');
  await app.type('Enter');
  await app.press('Delete Orders', 'Keep');
  expect(await app.violations()).toEqual([]);
  await app.press('Delete Orders');
  await app.page.getByRole('dialog').getByRole('button', { name: 'Delete', exact: true }).click();
  await textOf(app.page.getByRole('dialog')).toContain('Nothing yet');
  await app.type('Escape');
  await app.press('Undo');
  expect(await app.designs()).toEqual(['Orders']);
});

test('opening one link twice keeps one design', async () => {
  const link = linkTo({ queues: [{ name: 'theirs' }] });
  const app = await open(link);
  await app.card('theirs').waitFor();
  const other = await app.newTab(link);
  await other.card('theirs').waitFor();
  expect(await other.designs()).toEqual(['Shared design']);
});

test('damaged saved work gives way to an example, and is not deleted', async () => {
  const app = await open();
  await app.page.evaluate(() => localStorage.setItem('leveret.work', '{"work": {"design": {"queues": "precious"}}}'));
  await app.page.reload();
  await textOf(app.alert).toContain('saved work could not be read');
  await app.edit('logs', { Name: 'mine' });
  expect(await app.page.evaluate(() => JSON.stringify(localStorage))).toContain('precious');
});

test('when storage is full, the page says so and the saved designs stay', async () => {
  const app = await withOwnDesign();
  await app.page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`${size}`, 'x'.repeat(size));
      } catch {}
    }
  });
  await app.press('Simple', 'Add queue');
  await textOf(app.alert).toMatch(/could not be saved.*storage is full/);
  await expectKept(app);
});
