import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../../scripts/shell.js';
import { drain, text } from '../conformance/helpers.js';
import { apiAt, connect, EVERYTHING, range, serve, temporaryDirectory } from './helpers.js';

const RUNNERS = { sh: ['sh', '-ec'], js: [process.execPath, '--input-type=module', '-e'] };

/** Runs the guide's code as it stands, in a project that has the package, and gives what the last block prints. */
async function followGuide(variables) {
  const cwd = temporaryDirectory();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(root, join(cwd, 'node_modules/leveret'));
  const guide = readFileSync(join(root, 'docs/migrating.md'), 'utf8');
  let result;
  for (const [, language, code] of guide.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    const [program, ...args] = RUNNERS[language];
    result = await promisify(execFile)(program, [...args, code], {
      cwd,
      env: { ...process.env, no_proxy: '*', ...variables },
    });
  }
  return result.stdout;
}

export function migrating(startTarget) {
  test('the guide moves users, topology and messages', async () => {
    const [{ broker, url, httpUrl }, target] = [await serve(), await startTarget()];
    const name = `test-${randomUUID().slice(0, 8)}`;
    onTestFinished(async () => {
      for (const kind of ['vhosts', 'users']) await apiAt(target.httpUrl)(`DELETE ${kind}/${name}`);
    });
    broker.addVhost(name);
    broker.addUser(name, 'secret');
    broker.setPermissions(name, name, EVERYTHING);
    broker.setPolicy('capped', { vhost: name, pattern: '^audit', definition: { 'max-length': 5000 } });
    const shop = broker.vhost(name);
    shop.declareExchange('events', 'topic');
    for (const [queue, type] of Object.entries({ orders: 'quorum', audit: 'classic', log: 'stream' })) {
      shop.declareQueue(queue, { type });
      shop.bindQueue(queue, 'events', 'order.*');
    }
    for (const index of range(50)) shop.publish('events', 'order.new', index, { messageId: `m${index}` });

    const apiOf = (address) => `${address.replace('//', '//guest:guest@')}/api`;
    const RABBITMQ_URL = target.url.replace('//', `//${name}:secret@`);
    const printed = await followGuide({
      LEVERET_URL: url,
      LEVERET_API: apiOf(httpUrl),
      RABBITMQ_URL,
      RABBITMQ_API: apiOf(target.httpUrl),
    });
    expect(printed).toBe('orders: 50 moved\naudit: 50 moved\n');

    const { channel } = await connect(`${RABBITMQ_URL}/${name}`);
    channel.publish('events', 'order.new', Buffer.from('50'), { messageId: 'm50' });
    await channel.waitForConfirms();
    for (const queue of ['orders', 'audit']) {
      const messages = (await drain(channel, queue)).map((message) => [text(message), message.properties.messageId]);
      expect(messages).toEqual(range(51).map((index) => [`${index}`, `m${index}`]));
      expect(shop.checkQueue(queue).messageCount).toBe(0);
    }
    expect((await apiAt(target.httpUrl)(`GET policies/${name}`)).body).toMatchObject([{ name: 'capped' }]);
  });
}
