// The command ends with 1 when its broker cannot go on, so that a supervisor starts it again.
import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { FREE_PORTS, start } from './command.js';
import { apiAt, connect, ignore, range, temporaryDirectory } from './helpers.js';
import { text } from './management/fixtures.js';

const BODY = 'x'.repeat(10_000);

test.skipIf(process.platform === 'win32').for([
  [
    'AMQP',
    async ({ url }) => {
      const { channel } = await connect(url);
      return () => channel.sendToQueue('jobs', Buffer.from(BODY), { persistent: true }) && channel.waitForConfirms();
    },
  ],
  [
    'HTTP',
    async ({ httpUrl }) =>
      async () =>
        expect((await apiAt(httpUrl)('POST exchanges/%2F/amq.default/publish', text('jobs', BODY))).status).toBe(200),
  ],
])('a store that fails under a publish over %s ends it with 1, and keeps what was confirmed', async ([, publisher]) => {
  const data = temporaryDirectory();
  const server = await start([...FREE_PORTS, '--data', data], {}, { ulimit: '-f 200' });
  await apiAt(server.httpUrl)('PUT queues/%2F/jobs', { durable: true });
  const publish = await publisher(server);
  let confirmed = 0;
  await expect(async () => {
    for (; ; confirmed++) await publish();
  }).rejects.toThrow();
  expect(await server.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /\[error] .*storage has failed: .*EFBIG[\s\S]*\nleveret: .*storage has failed: .*EFBIG.*\n$/,
    ),
  });

  const broker = await Broker.open(data);
  expect(confirmed).toBeGreaterThan(5);
  expect(broker.checkQueue('jobs').messageCount).toBe(confirmed);
  await broker.close();
});

test('a core that traps ends it with 1 and the cause, and leaves a store that opens', async () => {
  const data = temporaryDirectory();
  // Wasm is given far less memory than the broker's limit allows for.
  const { url, ended } = await start([...FREE_PORTS, '--data', data], {}, { nodeFlags: ['--wasm-max-mem-pages=512'] });
  const { channel } = await connect(url);
  await channel.assertQueue('jobs');
  const publish = (body, options) => channel.sendToQueue('jobs', body, options, ignore);
  publish(Buffer.from('kept'), { persistent: true });
  await channel.waitForConfirms();
  for (const _ of range(64)) publish(Buffer.alloc(2 ** 20));
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /\[error] (.*)\nleveret: (?=\1)INTERNAL_ERROR - the broker has stopped: out of memory\n$/,
    ),
  });

  const broker = await Broker.open(data);
  expect(broker.peek('jobs').map((message) => message.text())).toEqual(['kept']);
  await broker.close();
});
