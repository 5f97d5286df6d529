// Local shovels in the command, where files come one at a time and the process may be killed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fill, text } from '../conformance/helpers.js';
import { FREE_PORTS, start } from './command.js';
import { connect, eventually, range, temporaryDirectory } from './helpers.js';

const value = { 'src-uri': 'amqp://', 'src-queue': 'log', 'dest-uri': 'amqp://', 'dest-queue': 'jobs' };
const FILES = {
  '10-shovels.json': { parameters: [{ component: 'shovel', name: 's', value }] },
  '20-queues.json': { queues: [{ name: 'log', arguments: { 'x-queue-type': 'stream' } }] },
};

test('it reads a stream that a later file defines, and skips nothing when the process is killed', async () => {
  const folder = temporaryDirectory();
  for (const [name, contents] of Object.entries(FILES)) writeFileSync(join(folder, name), JSON.stringify(contents));
  const flags = [...FREE_PORTS, '--definitions', folder, '--data', temporaryDirectory()];
  const bodies = range(6000).map(String);
  for (const part of [bodies.slice(0, 3000), bodies.slice(3000)]) {
    const { url, stop } = await start(flags);
    await fill((await connect(url)).channel, 'log', part, { persistent: true });
    await stop('SIGKILL');
  }
  const { channel } = await connect((await start(flags)).url);
  expect((await channel.checkQueue('log')).messageCount).toBe(bodies.length);
  const got = new Set();
  await channel.consume('jobs', (message) => got.add(text(message)), { noAck: true });
  await eventually(() => expect(got.size).toBe(bodies.length));
  expect([...got]).toEqual(bodies);
});
