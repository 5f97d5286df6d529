import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { describe, expect, test } from 'vitest';
import { contents, damage, inProcess, newLocation, segments } from './support/directory.js';

const IN_USE = 'it is in use by another broker';
const isLinux = process.platform === 'linux';

async function hold({ Broker }, location) {
  console.log(await Broker.open(location).then(() => 'open', String));
  setInterval(() => {}, 60_000);
}

async function fill(location, mebibytes) {
  const broker = await Broker.open(location);
  broker.declareQueue('../../jobs');
  for (let count = 0; count < mebibytes; count++) broker.sendToQueue('../../jobs', new Uint8Array(2 ** 20));
  await broker.close();
}

describe('the lock', () => {
  test('refuses a second process, through a symlink and on a long path, and clears when its holder is killed', async () => {
    const link = newLocation();
    const location = join(dirname(link), 'long '.repeat(40).trim(), 'päth');
    const holder = inProcess(hold, [location]);
    expect(await holder.nextLine()).toBe('open');
    fs.symlinkSync(location, link, 'junction');
    for (const path of [location, link])
      await expect(Broker.open(path)).rejects.toThrow(`cannot open ${path}: ${IN_USE}`);

    await holder.kill();
    await (await Broker.open(link)).close();
  });

  test('is free once close has resolved, though a listener closed the broker again meanwhile', async () => {
    const location = newLocation();
    const broker = await Broker.open(location);
    broker.on('log', () => broker.close());
    broker.declareQueue('q');
    expect(() => broker.connect({ password: 'wrong' })).toThrow('ACCESS_REFUSED');
    await broker.close();
    const reopened = await Broker.open(location);
    await expect(reopened.close()).resolves.toBeUndefined();
  });

  test('goes to exactly one of the processes that race for a dead holder’s', async () => {
    const location = newLocation();
    for (let round = 0; round < 3; round++) {
      const rivals = Array.from({ length: 4 }, () => inProcess(hold, [location]));
      const outcomes = await Promise.all(rivals.map((rival) => rival.nextLine()));
      expect(outcomes.filter((outcome) => !outcome.endsWith(IN_USE))).toEqual(['open']);
      await Promise.all(rivals.map((rival) => rival.kill()));
    }
  });

  test.runIf(isLinux)('is refused where the flag that takes it is ignored', async () => {
    // Linux ignores macOS's flag, as Android does, and as Bun and Deno do Windows's.
    const asOnMacOs = async ({ Broker }, location) => {
      Object.defineProperty(process, 'platform', { value: 'darwin' });
      console.log(await Broker.open(location).then(() => 'open', String));
    };
    const location = newLocation();
    expect(await inProcess(asOnMacOs, [location]).nextLine()).toContain('cannot lock a file');
    expect(segments(location)).toEqual([]);
  });

  test.runIf(isLinux)('does not clear away a file that is not its own', async () => {
    const location = newLocation();
    fs.mkdirSync(join(location, 'lock'), { recursive: true });
    fs.writeFileSync(join(location, 'lock', 'mine'), '');
    await expect(Broker.open(location)).rejects.toThrow('lock/mine is in the way of the lock');
    expect(fs.readdirSync(location, { recursive: true })).toEqual(['lock', 'lock/mine']);
  });
});

describe('the files', () => {
  test.skipIf(process.platform === 'win32')('are private, and named by number alone', async () => {
    const location = newLocation();
    await fill(location, 9);
    expect(segments(location)).toEqual(['0000000001.log', '0000000002.log']);
    const broker = await Broker.open(location);
    for (const name of fs.readdirSync(dirname(location), { recursive: true })) {
      expect(name).toMatch(/^store(\/(\d{10}\.log|lock.*))?$/);
      expect(fs.statSync(join(dirname(location), name)).mode & 0o077).toBe(0);
    }
    await broker.close();
  });

  test.runIf(isLinux)('are open only a few at a time, and not at all after closing', async () => {
    const location = newLocation();
    const target = (file) => fs.existsSync(`/proc/self/fd/${file}`) && fs.readlinkSync(`/proc/self/fd/${file}`);
    const targets = () => fs.readdirSync('/proc/self/fd').map((file) => `${target(file)}`);
    const openFiles = () => targets().filter((path) => path.startsWith(location));
    await fill(location, 100);
    const broker = await Broker.open(location);
    expect(openFiles().filter((path) => path.endsWith('.log'))).toHaveLength(8);
    await broker.close();
    expect(openFiles()).toEqual([]);
  });

  test('that are not segments are left alone', async () => {
    const location = newLocation();
    fs.mkdirSync(location);
    fs.writeFileSync(join(location, 'notes.txt'), 'mine');
    await fill(location, 1);
    expect(fs.readFileSync(join(location, 'notes.txt'), 'utf8')).toBe('mine');
    await expect(Broker.open(join(location, 'notes.txt'))).rejects.toThrow(/^cannot open .*notes.txt: EEXIST/);
  });
});

describe('opening', () => {
  test.each([
    ['damage', (path) => damage(path, 500_000), /damaged: \d+ bytes are unreadable in 0000000002.log at byte 12$/],
    ['a newer version', (path) => damage(path, 8), /0000000002.log at byte 8 has format version \d+/],
    ['a missing newest segment', fs.rmSync, /damaged: data is missing from 0000000002.log at byte 0$/],
  ])('stops at %s, and changes nothing', async (_, spoil, message) => {
    const location = newLocation();
    await fill(location, 9);
    spoil(join(location, '0000000002.log'));
    const before = contents(location);
    // The second shows that the first let go of the lock.
    for (const _ of [1, 2]) await expect(Broker.open(location)).rejects.toThrow(message);
    expect(contents(location)).toEqual(before);
  });

  test('cuts off a torn tail', async () => {
    const location = newLocation();
    await fill(location, 1);
    const before = contents(location);
    fs.appendFileSync(join(location, '0000000001.log'), 'half a reco');
    fs.writeFileSync(join(location, '0000000002.log'), 'LEVE');
    await (await Broker.open(location)).close();
    expect(contents(location)).toEqual(before);
  });
});

describe('a confirm', () => {
  test.skipIf(process.platform === 'win32')('is never sent for what the disk had no room for', async () => {
    const location = newLocation();
    const overfill = async ({ Broker }, location) => {
      process.on('SIGXFSZ', () => {});
      const broker = await Broker.open(location);
      broker.declareQueue('jobs');
      for (let confirmed = 0; ; confirmed++) {
        broker.sendToQueue('jobs', new Uint8Array(10_000));
        const error = await broker.waitForConfirms().catch((error) => error);
        if (error) return console.log(JSON.stringify([confirmed, error.code, error.message]));
      }
    };
    const child = inProcess(overfill, [location], ['sh', '-c', 'ulimit -f 200 && exec "$@"', 'sh']);
    const [confirmed, ...failure] = JSON.parse(await child.nextLine());
    expect(failure).toEqual([541, expect.stringContaining('storage has failed: EFBIG')]);
    expect(await child.exited).toBe(0);

    const broker = await Broker.open(location);
    expect(confirmed).toBeGreaterThan(5);
    expect(broker.checkQueue('jobs').messageCount).toBe(confirmed);
    await broker.close();
  });

  /** Serves a broker whose syncs fail once it has a queue named `fail`. */
  async function serveFailing({ Broker, listen, require }, location) {
    const fs = require('node:fs');
    let broker;
    const { fdatasync } = fs;
    fs.fdatasync = (file, done) => {
      const fails = broker?.inspect('queues').some(({ name }) => name === 'fail');
      if (fails) done(new Error('EIO: i/o error'));
      else fdatasync(file, done);
    };
    broker = await Broker.open(location);
    broker.on('error', (error) => console.log(error.message));
    console.log((await listen(broker, { port: 0 })).url);
  }

  test.each([
    [
      'a publish',
      (channel) => channel.sendToQueue('jobs', Buffer.from('lost'), { persistent: true }) && channel.waitForConfirms(),
    ],
    ['a durable declare', (channel) => channel.assertQueue('more')],
  ])('is never sent for %s whose sync failed', async (_, act) => {
    const location = newLocation();
    const server = inProcess(serveFailing, [location]);
    const connection = await amqp.connect(await server.nextLine());
    const refusal = new Promise((resolve) => connection.once('error', resolve));
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue('jobs');
    await channel.assertQueue('fail', { durable: false });
    await expect(act(channel)).rejects.toThrow();
    expect(await refusal).toMatchObject({ code: 541 });
    expect(await server.nextLine()).toBe('INTERNAL_ERROR - storage has failed: Error: EIO: i/o error');
    await server.kill();

    const broker = await Broker.open(location);
    expect(broker.inspect('queues').map(({ name }) => name)).toEqual(['jobs']);
    expect(broker.peek('jobs')).toEqual([]);
    await broker.close();
  });

  test('shares its sync with every publisher that is waiting', async () => {
    const crowd = async ({ Broker, require }, location) => {
      const fs = require('node:fs');
      const { fdatasync } = fs;
      let syncs = 0;
      fs.fdatasync = (file, done) => fdatasync(file, (error) => done(error, syncs++));
      const broker = await Broker.open(location);
      broker.declareQueue('jobs');
      const before = syncs;
      const publish = async () => {
        broker.sendToQueue('jobs', 'job');
        await broker.waitForConfirms();
        return syncs - before;
      };
      console.log(String([...new Set(await Promise.all(Array.from({ length: 100 }, publish)))]));
    };
    expect(await inProcess(crowd, [newLocation()]).nextLine()).toBe('1');
  });
});
