// Getting into the console, staying in it, and what each user finds there.
import { expect, test } from 'vitest';
import { EVERYTHING } from '../../server/helpers.js';
import { textOf } from '../page.js';
import { cellsOf, proxyTo, send, startBroker, useConsole } from './support.js';

const open = useConsole();

test('it opens on a login, and a reload keeps the page and the login but not the password', async () => {
  const broker = await startBroker({ queues: [{ name: 'jobs' }] });
  await broker.addUser('zoë', 'management', '%2F', EVERYTHING);
  const app = await open(broker, '#/%2F/queues/jobs', { user: null });
  expect(await app.violations()).toEqual([]);
  await app.logIn('zoë', 'wrong');
  await textOf(app.alert).toContain('were refused');
  await app.logIn('zoë');
  await textOf(app.page.locator('h1')).toBe('jobs');
  await app.page.reload();
  await textOf(app.page.locator('h1')).toBe('jobs');
  await textOf(app.page.getByRole('banner')).toMatch(/Vhost \/.*zoë/);

  const stored = await app.page.evaluate(() => ({ ...localStorage, ...sessionStorage, cookie: document.cookie }));
  expect(stored).toEqual({ 'leveret.login': expect.stringMatching(/^[\w-]{43}$/), cookie: '' });
  await app.press('Log out');
  await app.button('Log in').waitFor();
  const withToken = () => broker.api('GET whoami', undefined, { authorization: `Bearer ${stored['leveret.login']}` });
  await expect.poll(async () => (await withToken()).status).toBe(401);
});

test('the playground is a click away, says what it is, and is what a link to an example opens', async () => {
  const app = await open(await startBroker(), '#/%2F/exchanges');
  await app.follow('Playground');
  await textOf(app.page.getByRole('banner')).toContain('Its traffic is simulated');
  await app.follow('Console');
  await textOf(app.page.locator('h1')).toBe('Exchanges');
  await app.page.goto(`${app.url}#example=topics`);
  await app.card('europe').waitFor();
  await app.page.reload();
  await app.card('europe').waitFor();
});

test('a user with permissions in one vhost starts there, can do only what they allow, and is out once removed', async () => {
  const broker = await startBroker();
  await broker.api('PUT vhosts/prod');
  for (const name of ['open', 'closed']) await broker.api(`PUT queues/prod/${name}`, { durable: true });
  await send((await broker.client('app', 'prod')).channel, 'open', ['a secret']);
  await broker.addUser('ann', 'monitoring', 'prod', { configure: '', write: '', read: '^open$' });
  const app = await open(broker);
  await app.press('Log out');
  await app.logIn('ann');
  await textOf(app.page.locator('h1')).toBe('Overview');
  expect(app.page.url()).toContain('#/prod/overview');
  await textOf(app.page.getByRole('navigation')).not.toMatch(/Users|Vhosts|Definitions/);

  await app.page.goto(`${app.url}#/prod/queues/closed`);
  await textOf(app.region('Messages')).toContain('has no read permission');
  await textOf(app.main).not.toContain('No messages');
  await app.page.goto(`${app.url}#/prod/queues/open`);
  await textOf(app.region('Messages')).toContain('a secret');
  const enabled = () =>
    Promise.all(['Purge', 'Publish', 'Delete', 'Move all'].map((name) => app.button(name).isEnabled()));
  await expect.poll(enabled).toEqual([true, false, false, false]);

  await broker.api('DELETE users/ann');
  await textOf(app.main).toContain('Your login has ended');
  await textOf(app.main).not.toContain('a secret');
});

test('a vhost that cannot be entered shows nothing of the last one, and an action names its own target', async () => {
  const broker = await startBroker();
  for (const vhost of ['prod', 'staging']) {
    await broker.api(`PUT vhosts/${vhost}`);
    await broker.api(`PUT queues/${vhost}/orders`, { durable: true });
    await send((await broker.client('app', vhost)).channel, 'orders', ['one', 'two']);
  }
  await broker.addUser('ann', 'management', 'prod', EVERYTHING);
  const app = await open(broker, '#/prod/queues/orders', { user: 'ann' });
  await app.press('Purge');
  await app.page.goto(`${app.url}#/staging/queues/orders`);
  await textOf(app.main).toMatch(/^ ?You have no permissions in the vhost staging.$/);

  await broker.api('PUT permissions/staging/ann', EVERYTHING);
  await app.press('Purge');
  await textOf(app.dialog).toContain('the 2 messages waiting in the queue orders, in the vhost staging');
  await app.submit();
  await textOf(app.notice).toContain('Purged');
  expect([await broker.bodies('orders', 'prod'), await broker.bodies('orders', 'staging')]).toEqual([
    ['one', 'two'],
    [],
  ]);
});

test('it says when the network is cut or stalls, and comes back by itself with what is new', async () => {
  const broker = await startBroker();
  const proxy = await proxyTo(broker.httpUrl);
  const app = await open(proxy, '#/%2F/queues');
  for (const fault of ['cut', 'stall']) {
    await textOf(app.state).toContain('Live');
    proxy[fault]();
    await textOf(app.state).toContain('Offline');
    await textOf(app.alert).toContain('out of date');
    await broker.api(`PUT queues/%2F/after-${fault}`, { durable: true });
    await broker.api(`PUT vhosts/new-${fault}`);
    proxy.mend();
    await cellsOf(app.rows('Queues')).toContain(`after-${fault}`);
    await textOf(app.page.getByLabel('Vhost')).toContain(`new-${fault}`);
  }
});

test('it outlasts a restart of the broker, and shows a memory alarm', async () => {
  const first = await startBroker();
  const app = await open(first);
  await textOf(app.state).toContain('Live');
  await first.stop();
  await textOf(app.state).toContain('Offline');
  const flags = ['--port', '0', '--http-port', new URL(first.httpUrl).port, '--memory-limit', '1MiB'];
  const second = await startBroker({ queues: [{ name: 'hoard' }] }, flags);
  const { channel } = await second.client('hoarder');
  channel.sendToQueue('hoard', Buffer.alloc(2 ** 21));
  await textOf(app.alert).toContain('Memory alarm');
  await textOf(app.state).toContain('Live');
});
