// A clean stop is never worse than a crash.
import { expect, test } from 'vitest';
import { FREE_PORTS, start } from './command.js';
import { connect, eventually, ignore, range, temporaryDirectory } from './helpers.js';

const SIGNALS = ['SIGTERM', 'SIGKILL'];

async function sendJob(channel) {
  channel.sendToQueue('jobs', Buffer.from('job'), { persistent: true });
  await channel.waitForConfirms();
}

test.for(SIGNALS)('%s counts one delivery of an unacked job, however many consumers wait', async (signal) => {
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  const { url, stop } = await start(args);
  const { channel } = await connect(url);
  await channel.assertQueue('jobs', { arguments: { 'x-queue-type': 'quorum' } });
  let deliveries = 0;
  // More than the default delivery limit of 20.
  for (const _ of range(25)) await (await connect(url)).channel.consume('jobs', (job) => job && deliveries++);
  await sendJob(channel);
  await eventually(() => expect(deliveries).toBe(1));
  await stop(signal);
  expect(deliveries).toBe(1);

  const reader = await connect((await start(args)).url);
  expect(await reader.channel.get('jobs')).toMatchObject({
    fields: { redelivered: true, messageCount: 0 },
    properties: { headers: { 'x-delivery-count': 1 } },
  });
});

test.for(SIGNALS)('%s keeps a durable auto-delete queue, its exchange and its messages', async (signal) => {
  const args = [...FREE_PORTS, '--data', temporaryDirectory()];
  const { url, stop } = await start(args);
  const { channel } = await connect(url);
  await channel.assertExchange('events', 'fanout', { autoDelete: true });
  await channel.assertQueue('jobs', { autoDelete: true });
  await channel.bindQueue('jobs', 'events', '');
  await channel.prefetch(1);
  await channel.consume('jobs', ignore);
  for (const _ of range(3)) await sendJob(channel);
  await stop(signal);

  const reader = await connect((await start(args)).url);
  expect(await reader.channel.checkQueue('jobs')).toMatchObject({ messageCount: 3 });
  await reader.channel.checkExchange('events');
});
