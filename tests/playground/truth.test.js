// Every figure and word says what happened.
import { test } from 'vitest';
import { textOf, usePlayground } from './page.js';
import { linkTo } from './site.js';

const open = usePlayground();

/** A paused page whose producer, `boss`, sends to the queue `jobs` when asked. */
async function byHand({ queue, producer, ...rest } = {}) {
  const app = await open(
    linkTo({
      queues: [{ name: 'jobs', ...queue }],
      producers: [{ name: 'boss', exchange: '', keys: ['jobs'], rate: 0, ...producer }],
      ...rest,
    }),
  );
  await app.card('boss').waitFor();
  await app.rewind();
  app.send = async (count) => {
    await app.card('boss').click();
    await app.press(...Array(count).fill('Send one'));
  };
  return app;
}

test('while paused, the charts agree with the cards', async () => {
  const app = await byHand();
  await app.send(10);
  await textOf(app.card('jobs')).toContain('10 ready');
  await textOf(app.page.locator('figcaption')).toMatch(/published 10\D.*ready 10\D/);
});

test('a producer counts what is refused apart from what is sent', async () => {
  const app = await byHand({ queue: { arguments: { 'x-max-length': 2, 'x-overflow': 'reject-publish' } } });
  await app.send(5);
  await textOf(app.card('boss')).toContain('2 sent · 3 refused');
});

test('a queue that expires says so, in the graph and in the log, and can be declared again', async () => {
  const app = await byHand({ queue: { arguments: { 'x-expires': 5000 } } });
  await app.press('Next expiry');
  await textOf(app.card('jobs')).toContain('expired');
  await textOf(app.log).toMatch(/0:05\.00 deleted jobs \(expired\)/);
  await app.card('jobs').click();
  await app.press('Declare again');
  await textOf(app.card('jobs')).toContain('0 ready');
});

test('each change that empties a queue warns before, and counts the loss after', async () => {
  const app = await byHand({ exchanges: [{ name: 'dead' }] });
  await app.send(2);
  await app.card('jobs').click();
  await textOf(app.inspector).toContain('A new name makes a new queue, without the messages');
  await app.set({ Name: 'tasks' });
  await textOf(app.remark).toContain('dropped 2 messages in jobs');

  await app.send(3);
  await app.card('tasks').locator('..').locator('.source').hover();
  await app.page.mouse.down();
  await app.card('dead').hover({ force: true });
  await app.card('dead').hover({ force: true, position: { x: 30, y: 30 } });
  await textOf(app.remark).toContain('which empties the queue');
  await app.page.mouse.up();
  await textOf(app.remark).toContain('dropped 3 messages in tasks');

  await app.send(1);
  await app.card('dead').click();
  await textOf(app.inspector).toContain('A new name empties the 1 queue');
  await app.set({ Name: 'buried' });
  await textOf(app.remark).toContain('dropped 1 message in tasks');
});

test('opened from its first line, a message shows its deaths, with times as times', async () => {
  const app = await byHand({
    queue: { arguments: { 'x-dead-letter-exchange': 'amq.fanout' } },
    producer: { properties: { timestamp: 1_700_000_000 } },
    consumers: [{ name: 'worker', queue: 'jobs', behaviour: 'reject', workTime: 2000 }],
  });
  await app.send(1);
  await app.step();
  await app.log.filter({ hasText: 'published' }).click();
  await textOf(app.inspector).toMatch(/2023-11-14 22:13:20 UTC.*x-death.*"time": "2025-01-01 00:00:02 UTC"/);
  await app.inspector.getByRole('button', { name: /^published/ }).click();
  await textOf(app.inspector).not.toContain('x-death');
});

test('a headers edge shows types and match-alls, and a new binding on it lets nothing more through', async () => {
  const bound = (destination, table) => ({ source: 'amq.headers', destination, arguments: table });
  const app = await open(
    linkTo({
      queues: ['number', 'text', 'all'].map((name) => ({ name })),
      bindings: [bound('number', { v: 1 }), bound('text', { v: '1' }), bound('all', {})],
    }),
  );
  await textOf(app.graph.locator('.label')).toBe(
    'x-match: all v=1 | x-match: all v="1" | x-match: all (every message)',
  );
  await app.press('x-match: all v=1', 'Add a binding');
  await textOf(app.graph.locator('.label').first()).toContain('header-2="value"');
  await textOf(app.tester).toContain('Reaches 1 queue');
});

test('an empty key gets an answer', async () => {
  const app = await open('#example=pubsub');
  await textOf(app.tester).toContain('Reaches 3 queues with an empty key');
  await app.press('Show why');
  await textOf(app.graph.locator('.lit .names b')).toBe('signups | welcome | billing | analytics');
});

test('a second server replies', async () => {
  const app = await open('#example=rpc');
  await app.edit('caller', { 'Messages a second': 2 });
  await app.press('Add consumer');
  await app.set({ Queue: 'requests' });
  await textOf(app.log).toContain('published consumer-1 → (default)');
});

test('two waiting messages that look alike each have their own story', async () => {
  const app = await byHand({ producer: { body: 'same' } });
  await app.send(2);
  for (const index of [0, 1]) {
    await app.card('jobs').click();
    await app.inspector.getByRole('button', { name: 'same jobs' }).nth(index).click();
    await textOf(app.inspector).toMatch(new RegExp(`Message #${index + 1}.*published boss`));
  }
});
