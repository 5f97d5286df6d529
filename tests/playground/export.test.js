import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';
import { linkTo } from './site.js';
import { COMPANY } from './topologies.js';

const open = usePlayground();

async function opened(file) {
  const app = await open();
  await app.drop(file);
  await textOf(app.page.locator('header')).toContain('dropped');
  return app;
}

test('a file comes back as it was, to the digit, less its users, and the dialog says so', async () => {
  const app = await opened(COMPANY);
  await app.page.reload();
  const text = await app.exported();
  const original = COMPANY.replace(/"(users|permissions)":\[\{.*?\}\]/g, '"$1":[]');
  expect(text.replace(/\s/g, '')).toBe(original);
  await textOf(app.page.getByRole('region', { name: 'Left out on purpose' })).toMatch(/1 user.*1 permission/);
});

test('what the page cannot run is exported too, and follows a rename', async () => {
  const file = {
    policies: [{ vhost: '/', name: 'ha', pattern: '.*', definition: { 'ha-mode': 'all', 'max-length': 5 } }],
    parameters: [
      { vhost: '/', component: 'shovel', name: 'out', value: { 'dest-uri': 'amqp://a:secret@example.test' } },
    ],
    exchanges: [{ name: 'dice', vhost: '/', type: 'x-random' }],
    queues: [
      { name: 'jobs', type: 'quorum', note: 'kept' },
      { name: 'gone', arguments: { 'x-dead-letter-exchange': 'dice' } },
    ],
    bindings: [{ source: 'dice', destination: 'jobs' }],
  };
  const app = await opened(file);
  await textOf(app.card('dice')).toContain('not simulated');
  await textOf(app.page.getByRole('button', { name: /^Problems/ })).toContain('Problems 0');
  await app.edit('jobs', { Name: 'tasks', 'Max length': 3 });
  await app.card('gone').click();
  await app.press('Delete');
  expect(JSON.parse(await app.exported())).toEqual({
    ...file,
    parameters: [],
    queues: [{ name: 'tasks', type: 'quorum', note: 'kept', arguments: { 'x-max-length': 3 } }],
    bindings: [{ source: 'dice', destination: 'tasks' }],
  });
  await textOf(app.page.getByRole('dialog')).toContain('1 parameter, which may hold passwords (shovel out)');
});

test('a classic queue stays classic in a vhost whose queues are quorum by default', async () => {
  const app = await opened(COMPANY);
  await app.page.getByLabel('Vhost').selectOption('staging');
  await textOf(app.cards).toContain('quorum');
  await app.press('Add queue');
  const broker = new Broker({ definitions: await app.exported() });
  const staging = broker.inspect('queues').filter(({ vhost }) => vhost === 'staging');
  expect(staging.map(({ type }) => type)).toEqual(['quorum', 'classic']);
});

test("a vhost's settings in a link of version 0.1 are exported", async () => {
  const vhostSettings = [{ vhost: 'shop', defaultQueueType: 'quorum', description: 'The shop', tags: ['eu'] }];
  const app = await open(linkTo({ vhosts: ['shop'], vhostSettings, queues: [{ vhost: 'shop', name: 'orders' }] }));
  await app.card('orders').waitFor();
  expect(JSON.parse(await app.exported())).toMatchObject({
    vhosts: [{ name: 'shop', metadata: { default_queue_type: 'quorum', description: 'The shop', tags: ['eu'] } }],
    queues: [{ arguments: { 'x-queue-type': 'classic' } }],
  });
});

test('an example makes the same topology in another broker', async () => {
  const app = await open('#example=retry');
  await app.card('bank').waitFor();
  const definitions = JSON.parse(await app.exported());
  expect([definitions.users, definitions.vhosts]).toEqual([[], []]);
  const broker = new Broker({ definitions });
  expect(broker.explain('work', 'pay').queues).toEqual(['payments']);
  expect(broker.inspect('queues').map((each) => each.deadLetterExchange)).toEqual(['retry', 'work']);
});

test('a large number routes by all its digits', async () => {
  const app = await opened(COMPANY);
  await app.tester.getByLabel('Exchange').selectOption('acme.mail.dispatch');
  await app.tester.getByLabel('Headers').fill('{"tenant": 1234567890123456788}');
  await textOf(app.tester).toContain('Reaches no queue');
  await app.tester.getByLabel('Headers').fill('{"tenant": 1234567890123456789}');
  await textOf(app.graph.locator('[data-verdict=true]')).toContain('tenant=1234567890123456789');
});
