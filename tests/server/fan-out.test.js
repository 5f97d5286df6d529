import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { message } from '../conformance/protocol/frames.js';
import { eventually, range, rawClient, serve } from './helpers.js';

const QUEUES = 1000;
/** They fit in one read of a socket. */
const PUBLISHES = 400;

async function publishAtOnce() {
  const { broker, port } = await serve();
  for (const index of range(QUEUES)) broker.bindQueue(broker.declareQueue(`q${index}`).queue, 'amq.fanout');
  const client = rawClient(port);
  await client.open();
  await client.call('channel.open');
  await client.write(...range(PUBLISHES).map(() => message({ exchange: 'amq.fanout' }, 'x')));
  return { client, arrived: () => broker.checkQueue('q0').messageCount };
}

test('publishes into a wide fan-out take turns with the event loop', async () => {
  const { arrived } = await publishAtOnce();
  const seen = new Set([0]);
  while (!seen.has(PUBLISHES)) {
    await nextTurn();
    seen.add(arrived());
  }
  expect(seen.size).toBeGreaterThan(4);
});

test('none is lost if their sender hangs up meanwhile', async () => {
  const { client, arrived } = await publishAtOnce();
  client.destroy();
  await eventually(() => expect(arrived()).toBe(PUBLISHES));
});
