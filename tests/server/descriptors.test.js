// Idle sockets can take every file descriptor that the process may have.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { connect as dial } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { FREE_PORTS, start } from './command.js';
import { connect, eventually, ignore, range, temporaryDirectory } from './helpers.js';

const LIMIT = 100;
const onLinux = test.runIf(process.platform === 'linux');

/** Gives `takeAll`, which opens sockets until the server can accept no more, and `giveBack`. */
function crowd({ url, child }) {
  const sockets = [];
  const giveBack = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(giveBack);
  const takeAll = () =>
    eventually(() => {
      const free = LIMIT - readdirSync(`/proc/${child.pid}/fd`).filter((number) => number < LIMIT).length;
      sockets.push(...range(free + 5).map(() => dial(new URL(url).port, '127.0.0.1').on('error', ignore)));
      expect(free).toBe(0);
    });
  return { takeAll, giveBack };
}

onLinux('the store goes on writing, reading and removing segments', async () => {
  const data = temporaryDirectory();
  const server = await start([...FREE_PORTS, '--data', data], {}, { ulimit: `-n ${LIMIT}` });
  const { channel } = await connect(server.url);
  const { takeAll, giveBack } = crowd(server);
  await takeAll();
  await channel.assertQueue('jobs');
  // Each fills a segment, and there are more of those than the store keeps open.
  for (const index of range(12)) {
    channel.sendToQueue('jobs', Buffer.alloc(8 * 2 ** 20, index), { persistent: true });
    await channel.waitForConfirms();
    await takeAll();
  }
  for (const index of range(12)) {
    expect((await channel.get('jobs', { noAck: true })).content.at(-1)).toBe(index);
    await takeAll();
  }
  await eventually(() => expect(readdirSync(data)).not.toContain('0000000005.log'));

  giveBack();
  await eventually(async () => (await connect(server.url)).channel.checkQueue('jobs'));
  expect(await server.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('storage has failed') });
});

onLinux('a page that cannot be opened fails that request alone', async () => {
  const server = await start(FREE_PORTS, {}, { ulimit: `-n ${LIMIT}` });
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const statusOf = async (path) => {
    const [response] = await once(get(`${server.httpUrl}${path}`, { agent }), 'response');
    await once(response.resume(), 'end');
    return response.statusCode;
  };
  await statusOf('/live.json');
  const { takeAll, giveBack } = crowd(server);
  await takeAll();
  await expect(statusOf('/')).rejects.toThrow();
  giveBack();
  await eventually(async () => expect(await statusOf('/')).toBe(200));
});
