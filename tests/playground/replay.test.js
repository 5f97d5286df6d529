import { Broker } from 'leveret';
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

test('a run with its topology says why a message was unroutable, and shows its faults', async () => {
  const broker = shop(['good']);
  broker.publish('orders', 'order.eu.paid', 'lost');
  const events = broker.history();
  const app = await replay({
    definitions: broker.exportDefinitions(),
    events,
    faults: [{ kind: 'disconnect', at: 3, time: events[3].time, id: 1, queue: 'new', lost: 'ack' }],
    error: 'expected 1 charge, got 2',
  });
  await app.card('failed').waitFor();
  await textOf(app.page.getByRole('region', { name: 'Faults in this run' })).toContain('expected 1 charge, got 2');
  await app.press('Next trouble');
  await textOf(app.log.first()).toContain('#1 fault connection cut (an ack was lost, new)');
  await app.press('Next trouble');
  await app.log.first().click();
  await textOf(app.inspector).toMatch(/Why it was unroutable new: order\.\* takes one word after order/);
  expect(await app.violations()).toEqual([]);
});
