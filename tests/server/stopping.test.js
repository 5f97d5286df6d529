// Stopping the command with a signal.
import { expect, test } from 'vitest';
import { FREE_PORTS, preloading, start } from './command.js';
import { connect, eventually, ignore, temporaryDirectory } from './helpers.js';

test('a signal that comes twice at once, as Ctrl-C does under npm, still stops it cleanly', async () => {
  const repeatTheSignal = () =>
    process.once('SIGINT', () => queueMicrotask(() => setImmediate(() => process.kill(process.pid, 'SIGINT'))));
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  const { url, stop } = await start(args, {}, { nodeFlags: preloading(repeatTheSignal) });
  const { closed } = await connect(url);
  expect(await stop('SIGINT')).toMatchObject({ code: 0, stdout: expect.stringContaining('Leveret has stopped') });
  expect(await closed).toMatchObject({ code: 320 });
});

test('a later signal ends a stop that hangs', async () => {
  const hangSyncsAfterASignal = (require) => {
    const fs = require('node:fs');
    const { fdatasync } = fs;
    let hangs = false;
    process.once('SIGINT', () => {
      hangs = true;
    });
    fs.fdatasync = (file, done) => (hangs ? setInterval(() => {}, 60_000) : fdatasync(file, done));
    require('node:module').syncBuiltinESMExports();
  };
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  const { url, child, ended } = await start(args, {}, { nodeFlags: preloading(hangSyncsAfterASignal) });
  const { channel } = await connect(url);
  await channel.assertQueue('jobs');
  channel.sendToQueue('jobs', Buffer.from('job'), { persistent: true }, ignore);
  await eventually(() => expect(child.kill('SIGINT')).toBe(false));
  expect(await ended).toMatchObject({ code: 'SIGINT' });
});
