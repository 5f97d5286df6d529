import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, collect, fill, roundTrip } from '../helpers.js';
import { since } from '../release.js';
import { declare, HOUR, next, passUntil } from './helpers.js';

const timedOut = (channel, ms) =>
  `PRECONDITION_FAILED - delivery acknowledgement on channel ${channel.ch} timed out. ` +
  `Timeout value used: ${ms} ms. This timeout value can be configured, see consumers doc guide to learn more`;

// RabbitMQ looks once a minute, so all the cases share one wait.
test.runIf(!since('4.3'))(
  'a delivery held too long closes its channel',
  { timeout: 120_000 },
  async ({ channel, connection, target }) => {
    await target.setPolicy('p', { pattern: '^policy', definition: { 'consumer-timeout': 2000 } });
    const limit = (ms) => ({ 'x-consumer-timeout': ms });
    const consume = (args) => async (holder, queue) => (await collect(holder, queue, { arguments: args })).take(1);
    const get = (holder, queue) => holder.get(queue);
    const getAndAck = async (holder, queue) => holder.ack(await holder.get(queue));
    // The channels that stay open come first, so that they have been looked at by the time the rest close.
    const cases = [
      { queue: 'acknowledged', args: limit(1000), hold: getAndAck },
      { queue: 'argument on the consumer', hold: consume(limit(1000)) },
      { queue: 'classic', args: limit(1000), closesAfter: 1000 },
      { queue: 'quorum', type: 'quorum', args: limit(1000), closesAfter: 1000 },
      {
        queue: 'stream',
        type: 'stream',
        args: limit(1000),
        hold: consume({ 'x-stream-offset': 0 }),
        closesAfter: 1000,
      },
      { queue: 'get', args: limit(1000), hold: get, closesAfter: 1000 },
      { queue: 'policy lower', args: limit(HOUR), closesAfter: 2000 },
      { queue: 'policy higher', args: limit(1000), closesAfter: 1000 },
    ];

    const expected = {};
    const closed = {};
    for (const { queue, type = 'classic', args, hold = consume(), closesAfter } of cases) {
      await declare(channel, queue, type, args);
      await fill(channel, queue, ['a']);
      const holder = await connection.createChannel();
      holder.on('error', ({ code, classId, methodId, message }) => {
        closed[queue] = { code, classId, methodId, message };
      });
      await holder.prefetch(1);
      await hold(holder, queue);
      if (!closesAfter) continue;
      const message = expect.stringContaining(`"${timedOut(holder, closesAfter)}"`);
      expected[queue] = { code: 406, classId: 0, methodId: 0, message };
    }

    await passUntil(target, 90_000, async () => {
      await roundTrip(channel);
      return Object.keys(expected).every((queue) => closed[queue]);
    });
    expect(closed).toEqual(expected);
    expect(bodies([await next(channel, 'classic'), await next(channel, 'quorum')])).toEqual(['a*', 'a*']);
  },
);
