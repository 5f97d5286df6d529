// A step of the wall clock, as from NTP or an administrator, is not time that has passed.
import { expect, test } from 'vitest';
import { FREE_PORTS, preloading, start } from './command.js';
import { connect, eventually } from './helpers.js';

const HOUR = 3_600_000;

/** Steps `Date` by each number of milliseconds that comes on standard input. */
function stepDateOnInput() {
  const { now } = Date;
  let offset = 0;
  Date.now = () => now() + offset;
  globalThis.Date = new Proxy(Date, {
    construct: (RealDate, args) => new RealDate(...(args.length > 0 ? args : [Date.now()])),
  });
  process.stdin.on('data', (text) => {
    offset += Number(text);
    console.log('stepped');
  });
}

async function serve() {
  const { url, child, output } = await start(FREE_PORTS, {}, { nodeFlags: preloading(stepDateOnInput) });
  const step = (ms) => {
    child.stdin.write(`${ms}`);
    return eventually(() => expect(output.stdout).toContain('stepped'));
  };
  const { channel } = await connect(url);
  await channel.assertQueue('expired');
  await channel.assertQueue('brief', { messageTtl: 500, deadLetterExchange: '', deadLetterRoutingKey: 'expired' });
  const sendBrief = () => channel.sendToQueue('brief', Buffer.from('brief')) && channel.waitForConfirms();
  const expiredCount = (messageCount) =>
    eventually(async () => expect(await channel.checkQueue('expired')).toMatchObject({ messageCount }));
  return { channel, step, sendBrief, expiredCount };
}

test('an hour forward expires no queue or message, and times out no ack', async () => {
  const { channel, step, sendBrief, expiredCount } = await serve();
  await channel.assertQueue('unused', { expires: HOUR / 2 });
  await channel.assertQueue('waiting', { messageTtl: HOUR / 2 });
  await channel.assertQueue('jobs', { arguments: { 'x-queue-type': 'quorum' } });
  for (const queue of ['waiting', 'jobs']) channel.sendToQueue(queue, Buffer.from('job'));
  const job = await new Promise((resolve) => channel.consume('jobs', resolve));

  await step(HOUR);
  // Once this has expired, so has all that was due before it.
  await sendBrief();
  await expiredCount(1);
  channel.ack(job);
  await channel.checkQueue('unused');
  expect(await channel.checkQueue('waiting')).toMatchObject({ messageCount: 1 });
});

test('an hour back stalls no expiry', async () => {
  const { step, sendBrief, expiredCount } = await serve();
  await sendBrief();
  await step(-HOUR);
  await sendBrief();
  await expiredCount(2);
});
