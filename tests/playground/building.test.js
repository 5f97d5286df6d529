import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';

const open = usePlayground();

test('a topology built by dragging carries a message, and survives a reload', async () => {
  const app = await open();
  await app.press('Blank', 'Pause', 'Add producer', 'Add exchange', 'Add queue', 'Add consumer');
  await app.connect('producer-1', 'exchange-1');
  await app.connect('exchange-1', 'queue-1');
  await app.set({ 'Binding key': 'red' });
  await app.connect('queue-1', 'consumer-1');
  await app.edit('producer-1', { 'Routing keys, one a line': 'red\nblue', 'Messages a second': 0 });
  await app.press('Send one', 'Send one', 'Send one');
  await textOf(app.card('queue-1')).toContain('1 ready 1 unacked');
  await textOf(app.log).toContain('#2 unroutable exchange-1 blue');
  await app.step(2);
  await textOf(app.card('consumer-1')).toContain('2 done');

  await app.page.reload();
  await expect.poll(() => app.names()).toEqual(['producer-1', 'exchange-1', 'queue-1', 'consumer-1']);
  await textOf(app.graph.locator('.label')).toBe('red');
});

test('renaming keeps connections, deleting drops them, and both can be undone and redone', async () => {
  const app = await open();
  await app.edit('alerts', { Name: 'urgent' });
  await textOf(app.inspector).toMatch(/← logs ?error.*→ pager/);
  await app.card('logs').click();
  await app.page.keyboard.press('Delete');
  await textOf(app.graph.locator('.label')).toBe('');
  await app.page.keyboard.press('Control+z');
  await textOf(app.graph.locator('.label')).toContain('warning error');
  await app.press('Undo');
  await expect.poll(() => app.names()).toContain('alerts');
  await app.press('Redo');
  await expect.poll(() => app.names()).toContain('urgent');
});

test('a binding can be added and removed at its label', async () => {
  const app = await open();
  await app.press('info', 'Add a binding');
  await app.field('Binding key').last().fill('debug');
  await app.page.keyboard.press('Enter');
  await textOf(app.graph.locator('.label')).toContain('info debug');
  await app.button('Remove this binding').first().click();
  await textOf(app.graph.locator('.label')).not.toContain('info');
  await app.press('Delete');
  await textOf(app.graph.locator('.label')).not.toContain('debug');
});

test('a refusal appears beside its field, and the queue keeps its messages', async () => {
  const app = await open('#example=priorities');
  await app.rewind();
  await app.step();
  for (const [label, value, refusal] of [
    ['Message TTL (ms)', '-5', /PRECONDITION_FAILED.*x-message-ttl/],
    ['Name', 'amq.mine', /ACCESS_REFUSED/],
    ['Type', 'quorum', /PRECONDITION_FAILED.*x-max-priority/],
  ]) {
    await app.edit('tickets', { [label]: value });
    await textOf(app.field(label).locator('xpath=ancestor::div[1]').getByRole('alert')).toMatch(refusal);
  }
  expect(await app.field('Message TTL (ms)').inputValue()).toBe('-5');
  expect(await app.field('Type').inputValue()).toBe('classic');
  await textOf(app.card('tickets')).toContain('1 ready 1 unacked');

  await app.edit('urgent', { Properties: '{"colour": 1}', Headers: '[' });
  await textOf(app.alert).toMatch(/JSON object.*colour/);
});

test('an exchange can be each type', async () => {
  const app = await open();
  await app.press('Blank', 'Add exchange');
  for (const type of ['fanout', 'topic', 'headers', 'x-consistent-hash', 'x-delayed-message', 'direct']) {
    await app.set({ Type: type });
    await textOf(app.card('exchange-1')).toContain(type.replace('x-', ''));
  }
});

test('a dragged node stays put through a reload, until the layout is tidied', async () => {
  const app = await open();
  const place = () =>
    app
      .card('app')
      .locator('..')
      .evaluate(({ style }) => style.transform);
  const before = await place();
  await app.card('app').dragTo(app.graph, { targetPosition: { x: 150, y: 60 }, steps: 5 });
  await app.button('Tidy the layout').waitFor();
  const moved = await place();
  expect(moved).not.toBe(before);
  await app.page.reload();
  expect(await place()).toBe(moved);
  await app.press('Tidy the layout');
  await expect.poll(place).toBe(before);
});

test('the keyboard alone can add, connect and delete', async () => {
  const app = await open('#example=pubsub');
  const { keyboard } = app.page;
  const tabTo = async (locator, key = 'Tab') => {
    for (let presses = 0; presses < 150; presses++) {
      if (await locator.evaluate((element) => element === document.activeElement)) return;
      await keyboard.press(key);
    }
    throw new Error(`Tab never reached ${locator}`);
  };
  await tabTo(app.button('Add consumer'));
  await keyboard.press('Enter');
  await tabTo(app.field('Queue'));
  await keyboard.press('ArrowDown');
  await textOf(app.inspector).toContain('← welcome');
  await tabTo(app.card('mailer'), 'Shift+Tab');
  await keyboard.press('Enter');
  await textOf(app.inspector).toContain('Consumer mailer');
  await keyboard.press('Delete');
  await expect.poll(() => app.names()).not.toContain('mailer');
});

test('the page outlasts more brokers than a browser can hold at once', async () => {
  const app = await open('#example=simple');
  await app.button('Restart').evaluate(async (button) => {
    for (let restart = 0; restart < 100; restart++) {
      button.click();
      await new Promise(requestAnimationFrame);
    }
  });
  await textOf(app.card('receiver')).toMatch(/[1-9] done/);
  expect(await app.alert.count()).toBe(0);
});

test('the release is part of the design, and one that would refuse the design says why', async () => {
  const app = await open();
  const release = app.page.getByLabel('RabbitMQ release');
  await app.card('alerts').click();
  await app.inspector.getByText('More settings').click();
  await app.set({ Durable: false });
  await release.selectOption('4.3');
  await textOf(app.alert).toMatch(/4\.3 would refuse this design.*neither durable nor exclusive/);
  expect(await release.inputValue()).toBe('4.2');
  await release.selectOption('3.13');
  await app.page.reload();
  expect(await release.inputValue()).toBe('3.13');
});

test('a file opens as the release that wrote it, and its mirroring policies do not hold it to that', async () => {
  const app = await open();
  const policies = [{ name: 'ha', pattern: '.*', definition: { 'ha-mode': 'all', 'max-length': 5 } }];
  await app.drop({ rabbitmq_version: '3.12.1', policies, queues: [{ name: 'jobs' }] });
  await app.card('jobs').waitFor();
  const release = app.page.getByLabel('RabbitMQ release');
  expect(await release.inputValue()).toBe('3.13');
  await release.selectOption('4.3');
  await textOf(app.card('jobs')).toContain('max 5');
  expect(await release.inputValue()).toBe('4.3');
  expect(JSON.parse(await app.exported()).policies).toEqual(policies);
});

test("an exchange cannot take the name of a built-in one, or of a plugin's", async () => {
  const app = await open();
  await app.drop({ exchanges: [{ name: 'mine' }, { name: 'theirs', type: 'x-recent-history' }] });
  await app.card('mine').click();
  for (const name of ['amq.direct', 'theirs']) {
    await app.set({ Name: name });
    await textOf(app.inspector.getByRole('alert')).toContain(`The name ${name} is taken`);
  }
});

test('a name that is pasted with its line break is one line', async () => {
  const app = await open();
  await app.press('Blank', 'Add queue');
  await app.set({ Name: 'jobs\n' });
  await expect.poll(() => app.names()).toEqual(['jobs']);
  await textOf(app.card('jobs')).toContain('0 ready');
});
