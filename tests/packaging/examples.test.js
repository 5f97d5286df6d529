import { readdirSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../../scripts/shell.js';
import { consumer } from './consumer.js';

const EXAMPLES = join(root, 'examples');
const PRINTED = {
  'simple.js': ['received: Hello, Leveret'],
  'work-queue.js': ['first resized a.png', 'second died on b.png', 'first resized b.png, redelivered'],
  'publish-subscribe.js': ['mailer heard of ada', 'analytics heard of ada'],
  'routing.js': [
    'pager: the disk is full',
    'inbox: the disk is full',
    'inbox: the disk is slow',
    "NO_ROUTE - exchange 'alerts' in vhost '/' has no route for key 'debug'",
  ],
  'topics.js': [
    'order.# took order.eu.placed',
    'order.# took order.failed',
    '*.failed took order.failed',
    '*.failed took login.failed',
  ],
  'mqtt-sensor.js': ['sensors.attic.heat: 21.5 °C', 'sensors.attic.heat: 22.0 °C'],
  'rpc.js': ['3 cost 36'],
};

const PRINT_ERRORS = `
import { audit } from 'leveret/testing';
for (const { level, message } of audit(broker)) if (level === 'error') console.log(message);`;

let app;
beforeAll(async () => {
  app = await consumer(EXAMPLES, { link: ['amqplib', 'mqtt'] });
  await app.run('npm', ['pkg', 'set', 'type=module']);
});

const SCRIPTS = readdirSync(EXAMPLES).filter((file) => file.endsWith('.js'));

test.for(SCRIPTS)('%s prints what it should, and the audit finds no error in it', async (file) => {
  await appendFile(join(app.directory, file), PRINT_ERRORS);
  const { stdout } = await app.run('node', [file]);
  expect(stdout.trim().split('\n').sort()).toEqual(PRINTED[file].toSorted());
});
