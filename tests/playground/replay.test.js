import { Broker } from 'leveret';
import { explore, recording } from 'leveret/testing';
import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';

const open = usePlayground();

/** A broker whose clerk has been sent these bodies, and has rejected the one that is `bad`. */
function shop(bodies, deadLetters = { deadLetterExchange: '', deadLetterRoutingKey: 'failed' }) {
  const broker = new Broker({ history: true, clock: 'manual' });
  broker.declareExchange('orders', 'topic');
  broker.declareQueue('new', deadLetters);
  broker.declareQueue('failed');
  broker.bindQueue('new', 'orders', 'order.*');
  broker.consume('new', (message) => (message.text() === 'bad' ? broker.reject(message, false) : broker.ack(message)), {
    consumerTag: 'clerk',
  });
  for (const body of bodies) broker.publish('orders', 'order.paid', body);
  broker.flush();
  return broker;
}

async function replay(file) {
  const app = await open();
  await app.drop(file);
  await app.card('clerk').waitFor();
  return app;
}

test('a history is replayed, with the topology and the counts that it shows', async () => {
  const history = shop(['good', 'bad']).history();
  const app = await replay(history);
  expect((await app.names()).sort()).toEqual(['(default)', 'broker', 'clerk', 'failed', 'new', 'orders']);
  await app.rewind();
  await app.step(2);
  await textOf(app.card('new')).toContain('1 ready 0 unacked');
  await app.step(history.length - 2);
  await textOf(app.card('new')).toContain('0 ready 0 unacked');
  await app.card('failed').click();
  await textOf(app.inspector).toContain('bad failed');
  expect(await app.button('Step').isDisabled()).toBe(true);
  await app.press('Back to the playground');
  await app.card('logs').waitFor();
});

test('the one rejection among 500 messages is a press, or a filter, away', async () => {
  const app = await replay(shop(Array.from({ length: 500 }, (_, index) => (index === 436 ? 'bad' : 'good'))).history());
  await app.press('Next trouble');
  await textOf(app.log.first()).toContain('#437 rejected clerk');
  await textOf(app.card('clerk')).toContain('436 done');

  await app.page.getByLabel('Played').press('Home');
  await textOf(app.card('broker')).toContain('0 sent');
  await app.page.getByLabel('Event type').selectOption('rejected');
  await textOf(app.page.locator('.log')).toContain('1 in the whole run');
  await app.log.click();
  await textOf(app.inspector).toMatch(/Message #437.*rejected clerk.*dead-lettered/);
  await textOf(app.card('clerk')).toContain('436 done');
  await app.page.getByLabel('Played').press('End');
  await textOf(app.card('clerk')).toContain('499 done');
});

test('a missing exchange is drawn as missing, even from a history alone', async () => {
  const app = await replay(shop(['bad'], { deadLetterExchange: 'nowhere' }).history());
  await textOf(app.card('nowhere')).toContain('does not exist');
});

test('a run with its topology says why a message was unroutable', async () => {
  const broker = shop(['good']);
  broker.publish('orders', 'order.eu.paid', 'lost');
  const app = await replay(recording(broker));
  await app.card('failed').waitFor();
  await app.press('Next trouble');
  await app.log.first().click();
  await textOf(app.inspector).toMatch(/Why it was unroutable new: order\.\* takes one word after order/);
});

test('a failure of explore shows the fault that caused it', async () => {
  const chargeOnce = async (broker) => {
    let charges = 0;
    const channel = broker.connect().channel();
    channel.declareQueue('new');
    const charge = (message) => {
      charges++;
      channel.ack(message);
    };
    channel.consume('new', charge, { consumerTag: 'clerk' });
    broker.sendToQueue('new', 'order');
    await broker.idle();
    if (charges !== 1) throw new Error(`expected 1 charge, got ${charges}`);
  };
  const { history } = await explore(chargeOnce, { faults: ['duplicate'] }).catch((error) => error);
  const app = await replay(history);
  const faults = app.page.getByRole('region', { name: 'Faults in this run' });
  await textOf(faults).toMatch(/#1 delivered twice.*expected 1 charge, got 2/);
  await faults.getByRole('button').click();
  await textOf(app.log.first()).toContain('#1 fault delivered twice');
  await app.page.getByLabel('Played').press('End');
  await textOf(app.card('new')).toContain('0 ready 0 unacked');
  expect(await app.violations()).toEqual([]);
});
