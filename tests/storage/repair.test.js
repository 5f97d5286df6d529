import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { contents, damage, newLocation, segments } from './support/directory.js';

const CLI = fileURLToPath(new URL('../../pkg/dist/cli.js', import.meta.url));

function repair(location, ...flags) {
  const { stdout, stderr, signal } = spawnSync(process.execPath, [...flags, CLI, 'repair', location], {
    encoding: 'utf8',
  });
  return { said: stdout + stderr, signal };
}

/** Three messages in a queue of a vhost, and three in a stream. `padding` spreads them over several segments. */
async function newStore(padding = 0) {
  const location = newLocation();
  const broker = await Broker.open(location);
  broker.addVhost('shop', { description: 'the vhost' });
  broker.vhost('shop').declareQueue('jobs', { arguments: { note: 'the queue' } });
  broker.declareQueue('log', { type: 'stream' });
  for (const number of [1, 2, 3]) {
    broker.vhost('shop').sendToQueue('jobs', `job ${number}`.padEnd(padding));
    broker.sendToQueue('log', `entry ${number}`);
  }
  await broker.close();
  return location;
}

function damageText(location, text) {
  const [name, bytes] = Object.entries(contents(location)).find(([, bytes]) => bytes.includes(text));
  damage(join(location, name), bytes.indexOf(text));
}

async function bodiesByQueue(location) {
  const broker = await Broker.open(location);
  const bodies = ({ vhost, name }) =>
    broker
      .vhost(vhost)
      .peek(name)
      .map((message) => message.text().trim());
  const found = Object.fromEntries(
    broker.inspect('queues').map((queue) => [queue.name.replace(/\d+$/, 'N'), bodies(queue)]),
  );
  await broker.close();
  return found;
}

function keptOriginal(location) {
  const folders = readdirSync(location).filter((name) => name.startsWith('damaged-'));
  expect(folders).toHaveLength(1);
  return join(location, folders[0]);
}

const [jobs, log] = ['job', 'entry'].map((word) => [1, 2, 3].map((number) => `${word} ${number}`));

test.each([
  ['job 2', { jobs: ['job 1', 'job 3'], log }, /\d+ bytes are unreadable in 0000000001.log at byte \d+/],
  ['entry 2', { jobs, log: ['entry 1', 'entry 3'] }, /queue 'log' in vhost '\/' lost 1 of its messages/],
  ['the queue', { 'salvaged-N': jobs, log }, /messages whose queue is unknown are now in queue 'salvaged-\d+'/],
  ['the vhost', { jobs, log }, /bytes are unreadable/],
  ['password_hash', { jobs, log }, /no user was left, so 'guest' was added/],
])('with "%s" damaged, it saves the rest, says so, and keeps the original', async (text, saved, loss) => {
  const location = await newStore();
  damageText(location, text);
  const original = contents(location);
  expect(repair(location).said).toMatch(loss);
  expect(await bodiesByQueue(location)).toEqual(saved);
  expect(contents(keptOriginal(location))).toEqual(original);
  expect(readFileSync(join(keptOriginal(location), 'losses.txt'), 'utf8')).toMatch(loss);
});

test('it leaves a sound store as it is, and refuses one in use or none at all', async () => {
  const location = await newStore();
  const before = contents(location);
  expect(repair(location).said).not.toContain('cannot repair');
  expect(contents(location)).toEqual(before);
  expect(readdirSync(location).filter((name) => !name.startsWith('lock'))).toEqual(segments(location));

  const broker = await Broker.open(location);
  expect(repair(location).said).toContain(`cannot repair ${location}: it is in use by another broker`);
  await broker.close();
  expect(repair(dirname(location)).said).toContain('there is no store there');
});

const killAtRename = (count) => `data:text/javascript,
  import fs from 'node:fs';
  import { syncBuiltinESMExports } from 'node:module';
  const { renameSync } = fs;
  let left = ${count};
  fs.renameSync = (...paths) => {
    if (left-- === 0) process.kill(process.pid, 'SIGKILL');
    renameSync(...paths);
  };
  syncBuiltinESMExports();`;

test('killed at any step, it leaves nothing that opens half repaired, and the next run finishes', async () => {
  const source = await newStore(5 * 2 ** 20);
  damageText(source, 'entry 1');
  const original = contents(source);
  for (let step = 0; ; step++) {
    const location = newLocation();
    cpSync(source, location, { recursive: true });
    if (repair(location, '--import', killAtRename(step)).signal === null) return expect(step).toBeGreaterThan(6);
    await expect(Broker.open(location)).rejects.toThrow(/the store is damaged|a repair was interrupted/);
    expect(repair(location).said).toContain('bytes are unreadable');
    expect(await bodiesByQueue(location)).toEqual({ jobs, log: log.slice(1) });
    expect(contents(keptOriginal(location))).toEqual(original);
  }
});
