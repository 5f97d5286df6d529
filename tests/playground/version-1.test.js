// All of `version-1/` was written by Leveret 0.1.0 and its page, and must never be rewritten.
import { readFileSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';

const open = usePlayground();

const read = (name) => readFileSync(new URL(`version-1/${name}`, import.meta.url), 'utf8').trim();
const { work, replaced } = JSON.parse(read('saved.json'));

/** The page draws the design's first vhost, and would share every field of it. */
async function expectWhole(app, design) {
  const parts = [design.exchanges, design.queues, design.producers, design.consumers].flat();
  const names = parts.filter(({ vhost }) => vhost === '/').map(({ name }) => name);
  await expect.poll(async () => (await app.names()).sort()).toEqual(['(default)', ...names].sort());
  expect(await app.alert.count()).toBe(0);
  await app.press('Share');
  const { hash } = new URL(await app.page.getByLabel('Link').inputValue());
  expect(JSON.parse(inflateSync(Buffer.from(hash.replace('#design=', ''), 'base64url')))).toMatchObject(design);
  await app.page.keyboard.press('Escape');
}

test('a link with every kind of part opens whole, and runs', async () => {
  const app = await open(read('link.txt'));
  await expectWhole(app, work.design);
  await textOf(app.card('orders')).toContain('max 7');
  await textOf(app.card('printer')).toMatch(/[1-9]\d* done/);
});

test('both saved designs join the list whole', async () => {
  const app = await open();
  await app.page.evaluate((text) => localStorage.setItem('leveret.work', text), read('saved.json'));
  await app.page.reload();
  await expectWhole(app, work.design);
  await app.page.reload();
  expect((await app.designs()).sort()).toEqual(['My design', 'Simple']);
  await app.openDesign('Simple');
  await expectWhole(app, replaced.design);
});

test('a history is replayed to the counts that its own release showed', async () => {
  const app = await open();
  await app.drop(read('history.json'));
  await app.card('clerk').waitFor();
  await app.page.getByLabel('Played').press('End');
  await textOf(app.card('broker')).toContain('4 sent');
  await textOf(app.card('clerk')).toContain('2 done');
  for (const queue of ['new', 'audit']) await textOf(app.card(queue)).toContain('0 ready 0 unacked');
  await textOf(app.card('failed')).toContain('1 ready 0 unacked');
  await app.card('failed').click();
  await textOf(app.inspector).toContain('bad failed');
});
