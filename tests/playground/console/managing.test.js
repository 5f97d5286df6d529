import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { apiAt, EVERYTHING } from '../../server/helpers.js';
import { textOf } from '../page.js';
import { cellsOf, send, startBroker, useConsole } from './support.js';

const open = useConsole();

test('queues and exchanges are created, bound, unbound and deleted', async () => {
  const broker = await startBroker();
  const get = async (path) => (await broker.api(`GET ${path}`)).body;
  const app = await open(broker, '#/%2F/exchanges');
  await app.act('Add exchange', { Name: 'a/b #1', Type: 'topic' }, 'Created a/b #1');
  await app.follow('Queues');
  await app.press('Add queue');
  await app.submit({ Name: 'jobs', Type: 'quorum', 'Message TTL (ms)': '5s' });
  await textOf(app.alert).toContain('a whole number of milliseconds');
  await app.submit({ 'Message TTL (ms)': '5000' });
  await app.follow('jobs');
  expect(await get('queues/%2F/jobs')).toMatchObject({ type: 'quorum', arguments: { 'x-message-ttl': 5000 } });

  await app.act('Add a binding', { From: 'a/b #1', 'Binding key': '..' }, 'Bound jobs');
  await app.follow('a/b #1');
  await cellsOf(app.rows('Bindings from it')).toMatch(/^jobs \.\./);
  await app.act('Remove this binding', {}, 'Deleted');
  await textOf(app.region('Bindings from it')).toContain('No bindings');
  await app.act('Delete', {}, 'Deleted');
  await textOf(app.page.locator('h1')).toBe('Exchanges');
  expect(await get('exchanges/%2F?columns=name')).not.toContainEqual({ name: 'a/b #1' });
});

test('a queue is made and deleted by keyboard alone', async () => {
  const broker = await startBroker();
  const app = await open(broker, '#/%2F/queues');
  const tabTo = async (wanted) => {
    for (let tabs = 0; (await app.focused()).trim() !== wanted; tabs++) {
      expect(tabs, wanted).toBeLessThan(30);
      await app.page.keyboard.press('Tab');
    }
  };
  const enter = (wanted) => tabTo(wanted).then(() => app.page.keyboard.press('Enter'));
  await app.button('Add queue').waitFor();
  await enter('Add queue');
  await tabTo('Name');
  await app.page.keyboard.type('jobs\n');
  await cellsOf(app.rows('Queues')).toContain('jobs');
  expect(await app.focused()).toBe('Add queue');
  await enter('jobs');
  await expect.poll(() => app.button('Delete').isEnabled()).toBe(true);
  await enter('Delete');
  await enter('Delete');
  await expect.poll(async () => (await broker.api('GET queues')).body).toEqual([]);
});

test('vhosts, users and permissions are managed, and a change of tags keeps the password', async () => {
  const broker = await startBroker();
  const app = await open(broker, '#/%2F/vhosts');
  await app.act('Add vhost', { Name: 'prod' }, 'Created prod');
  await app.follow('Users');
  await cellsOf(app.rows('Users')).toContain('guest');
  await app.press('Add user');
  await app.submit({ Name: 'guest', Password: 'secret' });
  await textOf(app.alert).toContain('already one named guest');
  await app.submit({ Name: 'ann' });
  await app.act('Set permissions', { Vhost: 'prod', Configure: '^ann' }, 'Saved ann');
  await app.act('Set topic permissions', { Vhost: 'prod', Write: '^eu' }, 'Saved ann');
  await cellsOf(app.rows('Topic permissions')).toMatch(/prod amq.topic \^eu/);
  await app.act('Edit user', { 'management: uses this console': true }, 'Saved ann');
  const ann = apiAt(broker.httpUrl, 'ann:secret');
  expect((await ann('GET live/prod/rights/jobs')).body).toEqual({ configure: false, write: true, read: true });
  await app.act('Delete', {}, 'Deleted');
  expect((await ann('GET whoami')).status).toBe(401);
});

test('policies and shovels take effect, and definitions go out and come in', async () => {
  const broker = await startBroker({ queues: [{ name: 'old' }, { name: 'new' }] });
  await send((await broker.client('app')).channel, 'old', ['job']);
  const app = await open(broker, '#/%2F/policies');
  await app.act('Add policy', { Name: 'cap', Pattern: '^old', Definition: '{"max-length": 5}' }, 'Saved cap');
  await app.act('Edit cap', { Pattern: '' }, 'Saved cap');
  await cellsOf(app.rows('User policies')).toMatch(/max-length: 5 0 2/);

  await app.follow('Shovels');
  await app.press('Add shovel');
  for (const [end, queue] of Object.entries({ From: 'old', To: 'new' })) {
    await app.dialog.getByRole('group', { name: end }).getByLabel('Queue', { exact: true }).fill(queue);
  }
  await app.submit({ Name: 'mover' });
  await cellsOf(app.rows('Shovels')).toContain('Running');
  await expect.poll(() => broker.bodies('new')).toEqual(['job']);
  await app.act('Delete mover', {}, 'Deleted');

  await app.follow('Definitions');
  const [download] = await Promise.all([app.page.waitForEvent('download'), app.act('Export', {}, 'Exported')]);
  await broker.api('DELETE queues/%2F/old');
  await app.press('Import');
  const buffer = readFileSync(await download.path());
  await app.dialog.getByLabel('File').setInputFiles({ name: 'saved.json', mimeType: 'application/json', buffer });
  await app.submit();
  await textOf(app.notice).toContain('Imported saved.json');
  expect((await broker.api('GET queues/%2F/old')).body.policy).toBe('cap');
});

test('the limits of a vhost and of a user are set, changed and removed, but only by an administrator', async () => {
  const broker = await startBroker();
  await broker.addUser('ann', ['management'], '%2F', EVERYTHING);
  const app = await open(broker, '#/%2F/limits');
  await app.act('Set a vhost limit', { Limit: 'max-queues', 'At most': '0' }, 'Saved max-queues');
  expect((await broker.api('PUT queues/%2F/jobs', { durable: true })).body.reason).toContain('queue limit');
  await app.press('Edit max-queues (/)');
  await app.submit({ 'At most': 'many' });
  await textOf(app.alert).toContain('Write a whole number');
  await app.submit({ 'At most': '-1' });
  await cellsOf(app.rows('Limits of this vhost')).toBe('/ max-queues ∞');
  await app.act('Delete max-queues (/)', {}, 'Deleted');
  expect((await broker.api('GET vhost-limits')).body).toEqual([]);
  await app.act('Set a user limit', { User: 'ann', Limit: 'max-channels', 'At most': '5' }, 'Saved max-channels');

  await app.press('Log out');
  await app.logIn('ann');
  await app.follow('Limits');
  await cellsOf(app.rows('Limits of users')).toBe('ann max-channels 5');
  expect(await app.page.getByRole('button', { name: 'Edit max-channels (ann)' }).isDisabled()).toBe(true);
});

test('bindings that differ only in the type of a number are both listed, and removed one by one', async () => {
  const broker = await startBroker({ queues: [{ name: 'jobs' }] });
  const { channel } = await broker.client('app');
  for (const v of [1, { '!': 'double', value: 1 }]) await channel.bindQueue('jobs', 'amq.match', '', { v });
  const app = await open(broker, '#/%2F/exchanges/amq.match');
  const rows = app.rows('Bindings from it');
  for (const left of [2, 1]) {
    await expect.poll(() => rows.count()).toBe(left);
    await rows.last().getByRole('button').click();
    await app.submit();
  }
  await textOf(app.region('Bindings from it')).toContain('No bindings');
});

test("a policy's priority that is not a number is refused, and not taken for 0", async () => {
  const broker = await startBroker({
    policies: [{ name: 'cap', pattern: '', priority: 5, definition: { 'max-length': 5 } }],
  });
  const app = await open(broker, '#/%2F/policies');
  await app.press('Edit cap');
  await app.submit({ Priority: '1o' });
  await textOf(app.alert).toContain('Write a whole number');
  expect((await broker.api('GET policies/%2F/cap')).body.priority).toBe(5);
});

test('a refusal is shown even if its dialog was closed while the broker worked', async () => {
  const broker = await startBroker();
  const app = await open(broker, '#/%2F/queues');
  const asked = new Promise((resolve) => app.page.route('**/api/queues/%2F/amq.mine', resolve));
  await app.press('Add queue');
  await app.submit({ Name: 'amq.mine' });
  const request = await asked;
  await app.page.keyboard.press('Escape');
  await app.page.locator('dialog').waitFor({ state: 'detached' });
  await request.continue();
  await textOf(app.alert).toContain('kept for the broker');
  expect(await app.dialog.getByLabel('Name', { exact: true }).inputValue()).toBe('amq.mine');
});
