import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { range } from '../../server/helpers.js';
import { textOf } from '../page.js';
import { cellsOf, send, startBroker, useConsole } from './support.js';

const open = useConsole();

test('every message can be reached and read whole, and none is disturbed', async () => {
  const broker = await startBroker({ queues: [{ name: '..' }] });
  const { channel } = await broker.client('app');
  const long = `{"id":12345678901234567890,"pad":"${'x'.repeat(150_000)}","html":"<img src=x>"}`;
  await send(channel, '..', [...range(120).map(String), long, Uint8Array.of(0xff, 0x41)]);
  const app = await open(broker, '#/%2F/queues');
  await app.follow('..');
  await app.press('Last page');
  await app.page.reload();
  await textOf(app.region('Messages')).toContain('121–122 of 122');

  await app.rows('Messages').first().getByRole('button').click();
  await app.press('Show all');
  const body = () => app.dialog.getByLabel('Body').inputValue();
  expect(await body()).toMatch(/^{\n {2}"id": 12345678901234567890,\n.*"<img src=x>"\n}$/s);
  const [download] = await Promise.all([app.page.waitForEvent('download'), app.press('Download')]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(long);
  await app.page.keyboard.press('Escape');
  await app.press('(binary)');
  expect(await body()).toMatch(/^00000000 {2}ff 41 +\.A$/);
  expect((await channel.get('..')).fields).toMatchObject({ redelivered: false, messageCount: 121 });
});

test('dead letters say why they died, and one, some or all go back, move or are deleted', async () => {
  const broker = await startBroker({
    exchanges: [{ name: 'dlx', type: 'fanout' }],
    queues: [{ name: 'jobs', arguments: { 'x-dead-letter-exchange': 'dlx' } }, { name: 'dead' }, { name: 'parked' }],
    bindings: [{ source: 'dlx', destination: 'dead', destination_type: 'queue', routing_key: '' }],
  });
  const { channel } = await broker.client('worker');
  await send(channel, 'jobs', ['a', 'b', 'c', 'd', 'e', 'f']);
  for (const _ of range(6)) channel.reject(await channel.get('jobs'), false);
  const app = await open(broker);
  await cellsOf(app.rows('Queues that need attention')).toMatch(/dead Dead letters/);
  await app.follow('dead');
  await cellsOf(app.rows('Messages').first()).toMatch(/Rejected · jobs .* a /);

  await app.press('c');
  expect(await app.violations()).toEqual([]);
  await app.act('Send back', {}, 'Moved 1 message.');
  for (const place of [1, 4]) await app.page.getByLabel(`Choose message ${place}`).check();
  await app.press('Move chosen');
  await app.submit({ 'To the queue': 'nowhere' });
  await textOf(app.alert).toContain('There is no queue named nowhere');
  await app.submit({ 'To the queue': 'parked' });
  await textOf(app.rows('Messages').getByRole('button')).toMatch(/^ ?b ?\| ?d ?\| ?f ?$/);
  await app.page.getByLabel('Choose message 1').check();
  await app.act('Delete chosen', {}, 'Deleted 1 message.');
  await textOf(app.region('Messages')).toContain('1–2 of 2');
  await app.act('Send all back', {}, 'Moved 2 messages.');
  const all = await Promise.all(['jobs', 'parked', 'dead'].map((queue) => broker.bodies(queue)));
  expect(all).toEqual([['c', 'd', 'f'], ['a', 'e'], []]);
});

test('a publish says what came of it, is sent once for a double click, and never goes to another exchange', async () => {
  const broker = await startBroker({
    exchanges: [{ name: 'orders', type: 'direct' }],
    queues: [{ name: 'paid', arguments: { 'x-max-length': 1, 'x-overflow': 'reject-publish' } }],
    bindings: [{ source: 'orders', destination: 'paid', destination_type: 'queue', routing_key: 'paid' }],
  });
  const app = await open(broker, '#/%2F/exchanges/orders');
  await app.press('Publish');
  await app.dialog.getByText('Properties').click();
  await app.submit({ Body: 'two\nlines', Headers: '{"n": 1}', correlation_id: '7', priority: '3' });
  await textOf(app.dialog).toContain('It reached no queue');
  await app.dialog.getByLabel('Routing key').fill('paid');
  await app.dialog.locator('[type=submit]').dblclick({ delay: 100 });
  await textOf(app.dialog).toContain('it reached a queue');
  expect((await broker.api('GET live/%2F/queues/paid/messages')).body.messages).toMatchObject([
    { body: 'two\nlines', properties: { headers: { n: 1 }, correlationId: '7', priority: 3, deliveryMode: 2 } },
  ]);

  await app.submit();
  await textOf(app.main).toMatch(/Published 3/);
  await textOf(app.alert).toContain('is full');
  await textOf(app.dialog).not.toContain('it reached a queue');
  await broker.api('DELETE exchanges/%2F/orders');
  await textOf(app.main).toContain('not any more');
  expect(await app.button('Publish').count()).toBe(0);
});
