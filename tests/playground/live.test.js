import amqp from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { expect, onTestFinished, test } from 'vitest';
import { textOf, usePlayground } from './page.js';

const open = usePlayground();

/** A running broker, and its page at the login box. */
async function serve(options) {
  const broker = new Broker();
  broker.declareExchange('orders', 'topic');
  broker.declareQueue('new');
  broker.bindQueue('new', 'orders', 'order.*');
  const server = await listen(broker, { port: 0, httpPort: 0 });
  onTestFinished(() => server.close().then(() => broker.close()));
  const app = await open('', { url: new URL(server.httpUrl).href, ...options });
  await app.press('Live view');
  const logIn = async (user, password) => {
    await app.page.getByLabel('User').fill(user);
    await app.page.getByLabel('Password').fill(password);
    await app.press('Log in');
  };
  return { broker, server, app, logIn };
}

test('it shows real connections and traffic, and can explain, publish, peek and purge', async () => {
  const { broker, server, app, logIn } = await serve();
  await logIn('guest', 'guest');
  await expect.poll(() => app.names()).toEqual(['orders', 'new']);

  const connection = await amqp.connect(server.url, { clientProperties: { connection_name: 'checkout' } });
  const channel = await connection.createChannel();
  const { queue } = await channel.assertQueue('', { exclusive: true });
  await channel.bindQueue(queue, 'orders', '*.sent');
  await app.card(queue).waitFor();
  channel.publish('orders', 'order.paid', Buffer.from('from a client'));
  await textOf(app.log).toContain('published checkout → orders');
  await textOf(app.page.getByRole('region', { name: 'Client connections' })).toContain('checkout guest · 1 channel');

  await app.page.getByLabel('Routing key').fill('order.sent');
  await textOf(app.graph.locator('[data-verdict=true]')).toBe('order.* | *.sent');
  await app.page.getByLabel('Headers').fill('{ urgent: true }');
  await expect.poll(() => app.button('Publish').isDisabled()).toBe(true);
  await app.page.getByLabel('Headers').fill('');
  await app.press('Publish');
  await app.card('new').click();
  await textOf(app.inspector).toMatch(/from a client.*hello/);
  expect(broker.peek('new').map((message) => message.text())).toEqual(['from a client', 'hello']);
  expect(await app.violations()).toEqual([]);

  await channel.prefetch(1);
  await channel.consume('new', () => {});
  await textOf(app.cards.filter({ hasText: 'Consumer' })).toContain('1 / 1');
  app.page.once('dialog', (dialog) => dialog.accept());
  await app.press('Purge');
  await textOf(app.card('new')).toContain('0 ready 1 unacked');

  await connection.close();
  await expect.poll(() => app.names()).toEqual(['orders', 'new']);
  expect(await app.page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]))).not.toMatch(
    /guest|orders/,
  );
});

test('a wrong password is refused, and a user who loses access is told and can reconnect', async () => {
  const { broker, app, logIn } = await serve({ expected: /status of 40[01]/ });
  const grant = () => broker.setPermissions('zoë', '/', { configure: '', write: '', read: '.*' });
  broker.addUser('zoë', 'pässword', { tags: ['management'] });
  grant();
  await logIn('zoë', 'wrong');
  await app.alert.waitFor();
  await logIn('zoë', 'pässword');
  await app.card('orders').waitFor();
  await app.press('Publish');
  await textOf(app.alert).toMatch(/refused/i);

  broker.clearPermissions('zoë', '/');
  await textOf(app.alert).toContain('Disconnected');
  grant();
  await app.press('Reconnect');
  await textOf(app.alert).toBe('');
});
