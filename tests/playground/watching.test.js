import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';

const open = usePlayground();

/** The middle of the first dot of the first routing key, on the screen, if there is one. */
const findDot = (app) =>
  app.graph.locator('canvas').evaluate((canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const index = new Uint32Array(data.buffer).indexOf(0xffef8f2f);
    const { left, top } = canvas.getBoundingClientRect();
    return index < 0 ? undefined : { x: left + (index % canvas.width), y: top + Math.floor(index / canvas.width) + 5 };
  });

test('it opens on a running example, laid out from left to right, with no console on offer', async () => {
  const app = await open();
  await textOf(app.card('screen')).toMatch(/[1-9] done/);
  const lefts = [];
  for (const name of ['app', 'logs', 'alerts', 'pager']) lefts.push((await app.card(name).boundingBox()).x);
  expect(lefts).toEqual(lefts.toSorted((one, other) => one - other));
  await textOf(app.page.locator('figcaption')).toMatch(/published [1-9]/);
  expect(await app.page.getByRole('link', { name: 'Console' }).count()).toBe(0);
});

test('a routing key lights up its paths, with reasons for the others', async () => {
  const app = await open('#example=topics');
  const tester = app.page.getByRole('region', { name: 'Where would it go?' });
  await tester.getByLabel('Routing key').fill('order.eu');
  await textOf(app.graph.locator('[data-verdict=true]')).toBe('order.#');
  await textOf(app.graph.locator('[data-verdict=false]')).toBe('*.eu.*');
  await textOf(tester).toMatch(/Reaches 1 queue.*europe.*\*\.eu\.\*/);
  await tester.getByLabel('Routing key').fill('nothing');
  await textOf(app.graph.locator('.lit .names b')).toBe('events | unmatched | strays');

  await app.press('Headers');
  await tester.getByLabel('Headers').pressSequentially('{"format":"png"}');
  await textOf(app.graph.locator('.lit .names b')).toBe('files | to-review');
});

/** Opens an example whose first message is on its first edge. */
async function openUnderWay(options) {
  const app = await open('', { hasFakeClock: true, ...options });
  await app.page.clock.runFor(200);
  const moves = async () => {
    const before = await findDot(app);
    await app.page.clock.runFor(100);
    return (await findDot(app)).x > before.x;
  };
  return { app, moves };
}

test('a dot moves until paused, and a click on it opens the message', async () => {
  const { app, moves } = await openUnderWay();
  expect(await moves()).toBe(true);
  await app.press('Pause');
  expect(await moves()).toBe(false);
  const { x, y } = await findDot(app);
  await app.page.mouse.click(x, y);
  await textOf(app.inspector).toMatch(/Message #1 line 1.*published app → logs/);
});

test('with reduced motion a dot stands still on its edge', async () => {
  const { moves } = await openUnderWay({ reducedMotion: 'reduce' });
  expect(await moves()).toBe(false);
});

test('at ten times the speed, a second is ten', async () => {
  const app = await open('', { hasFakeClock: true });
  await app.page.getByLabel('Speed').selectOption('10');
  await app.page.clock.runFor(1000);
  await app.press('Pause');
  await textOf(app.page.getByRole('timer')).toMatch(/^0:(09|10)/);
});

test('a queue shows its messages in the order they will leave, and can be purged', async () => {
  const app = await open('#example=priorities');
  await app.rewind();
  await app.card('routine').click();
  await app.press('Send one', 'Send one');
  await app.card('urgent').click();
  await app.press('Send one');
  await app.card('tickets').click();
  const waiting = app.inspector.getByRole('list', { name: 'Next in the queue' }).getByRole('button');
  await textOf(waiting).toMatch(/urgent 1.*routine 2/);
  await waiting.first().click();
  await textOf(app.inspector).toMatch(/Message #3.*priority ?5.*routed support → tickets/);
  await app.card('tickets').click();
  await app.press('Purge');
  await textOf(app.card('tickets')).toContain('0 ready 1 unacked');
});

test('skipping to an expiry shows a retry, in the log and in the life story', async () => {
  const app = await open('#example=retry');
  await app.rewind();
  expect(await app.button('Next expiry').isDisabled()).toBe(true);
  await app.step(4);
  await textOf(app.card('wait-3s')).toContain('1 ready');
  await app.press('Next expiry');
  await textOf(app.page.getByRole('timer')).toBe('0:05.030');

  await app.page.getByLabel('Event type').selectOption('dead-lettered');
  await app.page.getByLabel('Filter events').fill('expired');
  expect(await app.log.count()).toBe(1);
  await app.log.click();
  await textOf(app.inspector).toMatch(/rejected bank.*payments → retry.*expired wait-3s.*wait-3s → work.*x-death/);
  const dashed = await app.graph
    .locator('[data-id^=dead-letter] .svelte-flow__edge-path')
    .evaluateAll((paths) => paths.map(({ style }) => style.strokeDasharray));
  expect(dashed).toEqual(['7, 5', '7, 5']);
});

test('a mandatory message that reaches no queue is shown as returned', async () => {
  const app = await open('#example=headers');
  await app.rewind();
  await app.edit('manuals', { 'Mandatory: return it if unroutable': true });
  await app.press('Send one');
  await textOf(app.log).toContain('returned files');
  await textOf(app.inspector).toContain('NO_ROUTE');
});

test('the language follows the browser, and the switch is remembered', async () => {
  const app = await open('', { locale: 'zh-CN' });
  await app.press('死信重试');
  await textOf(app.page.locator('.banner')).toContain('三秒后过期');
  expect(await app.page.getAttribute('html', 'lang')).toBe('zh-Hans');
  await app.press('English');
  await app.page.reload();
  await textOf(app.page.locator('.banner')).toContain('expire after three seconds');
});

test('once loaded, it needs no network', async () => {
  const app = await open();
  await app.page.waitForLoadState('networkidle');
  await app.page.context().setOffline(true);
  await app.press('RPC');
  await textOf(app.card('caller-inbox')).toMatch(/[1-9] done/);
});

test('a problem that traffic shows goes when it is mended', async () => {
  const app = await open();
  await app.page.getByLabel('Speed').selectOption('10');
  await app.page.getByRole('button', { name: /^Problems/ }).click();
  await textOf(app.problems).toMatch(/logs.*Messages reach no queue.*key debug/);
  await app.card('logs').getByRole('img', { name: 'Error' }).waitFor();
  await app.press('info', 'Add a binding');
  await app.field('Binding key').last().fill('debug');
  await app.type('Enter');
  await textOf(app.log).toMatch(/routed logs → console debug/);
  await textOf(app.problems).toContain('No problems found');
});
