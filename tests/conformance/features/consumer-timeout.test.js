// Since 4.3 it is the quorum queue, and no longer the channel, that loses patience with a consumer.
import { describe, expect } from 'vitest';
import { bodies, collect, depth, fill, roundTrip, settle } from '../helpers.js';
import { test } from '../protocol/fixtures.js';
import { method } from '../protocol/frames.js';
import { since } from '../release.js';
import { contents, declare, HOUR, header, next } from './helpers.js';

const limit = (ms) => ({ 'x-consumer-timeout': ms });
const timedOut =
  'channel 406 0/0: PRECONDITION_FAILED - delivery acknowledgement on channel 1 timed out. Timeout value used: -1 ms. ' +
  'This timeout value can be configured, see consumers doc guide to learn more';

async function stocked(channel, args, messages = ['a']) {
  await declare(channel, 'q', 'quorum', args);
  await fill(channel, 'q', messages);
}

describe.runIf(since('4.3'))('a consumer that holds a message too long', () => {
  test('is cancelled and loses it, but keeps its channel, where a late ack is no error', async ({
    channel,
    target,
  }) => {
    await stocked(channel, { ...limit(1000), 'x-delivery-limit': 0 });
    const consumer = await collect(channel, 'q');
    const [late] = await consumer.take(1);
    await target.pass(900);
    expect(await depth(channel, 'q')).toBe(0);
    await target.pass(200);
    expect(await consumer.cancelled).toBe(true);

    const again = await next(channel, 'q');
    expect([bodies([again]), header('x-acquired-count')(again), header('x-delivery-count')(again)]).toEqual([
      ['a*'],
      1,
      undefined,
    ]);
    channel.ack(late);
    channel.ack(again);
    await roundTrip(channel);
  });

  test('keeps the messages whose time is not up', async ({ channel, target }) => {
    await stocked(channel, limit(1000));
    const consumer = await collect(channel, 'q');
    await target.pass(600);
    await fill(channel, 'q', ['b']);
    const [, b] = await consumer.take(2);
    await target.pass(600);
    channel.ack(b);
    await target.pass(600);
    expect(await contents(channel, 'q')).toEqual(['a*']);
  });

  test.for([
    ['its own argument, over all else', { own: 2000, argument: 1000, policy: 1000 }, 2000],
    ['the lower of argument and policy', { argument: HOUR, policy: 1000 }, 1000],
    ['the lower of policy and argument', { argument: 1000, policy: HOUR }, 1000],
  ])('is timed by %s', async ([, { own, argument, policy }, expected], { channel, target }) => {
    await target.setPolicy('p', { pattern: 'q', definition: { 'consumer-timeout': policy } });
    await stocked(channel, limit(argument));
    await (await collect(channel, 'q', { arguments: limit(own) })).take(1);
    await target.clearPolicy('p');
    await target.pass(expected - 200);
    expect(await depth(channel, 'q')).toBe(0);
    await target.pass(400);
    expect(await depth(channel, 'q')).toBe(1);
  });

  test('hands over, if it was the single active one', async ({ channel, target }) => {
    await stocked(channel, { ...limit(1000), 'x-single-active-consumer': true });
    await (await collect(channel, 'q')).take(1);
    const heir = await collect(channel, 'q');
    await target.pass(1100);
    expect(bodies(await heir.take(1))).toEqual(['a*']);
  });

  test('is left alone by a classic queue or a stream', async ({ channel, target }) => {
    await target.setPolicy('p', { pattern: '', definition: { 'consumer-timeout': 1000 } });
    await channel.prefetch(1);
    for (const type of ['classic', 'stream']) {
      await declare(channel, type, type);
      const consumer = await collect(channel, type);
      await fill(channel, type, ['a']);
      await consumer.take(1);
    }
    await target.pass(1500);
    await settle(channel, 'classic');
    expect(await channel.checkQueue('classic')).toMatchObject({ messageCount: 0, consumerCount: 1 });
  });

  describe('on the wire', () => {
    const consume = method('basic.consume', { queue: 'q', consumerTag: 't' });
    const ack = method('basic.ack', { deliveryTag: 1 });

    async function timeOut({ channel, open, target }, hold, options) {
      await stocked(channel, limit(1000));
      const client = await open(options);
      await client.replies(hold);
      await target.pass(1100);
      return client;
    }

    test('is served again once it has settled what it lost', async ({ channel, open, target }) => {
      const client = await timeOut({ channel, open, target }, consume);
      expect(await client.replies()).toMatchObject([{ name: 'basic.cancel', consumerTag: 't' }]);
      client.write(ack);
      expect(await client.next()).toMatchObject({ name: 'basic.deliver', consumerTag: 't', deliveryTag: 2, body: 'a' });
    });

    test('is gone for good once it answers the cancel', async ({ channel, open, target }) => {
      const client = await timeOut({ channel, open, target }, consume);
      await client.next();
      expect(await client.replies(method('basic.cancel-ok', { consumerTag: 't' }), ack)).toEqual([]);
      expect(await channel.checkQueue('q')).toMatchObject({ messageCount: 1, consumerCount: 0 });
    });

    test.for([
      ['cannot be told of a cancel', consume, { capabilities: {} }],
      ['took it with a get', method('basic.get', { queue: 'q' })],
    ])('loses its channel if it %s', async ([, hold, options], { channel, open, target }) => {
      const client = await timeOut({ channel, open, target }, hold, options);
      expect(await client.refusal()).toBe(timedOut);
      const again = await next(channel, 'q');
      expect([header('x-acquired-count')(again), header('x-delivery-count')(again)]).toEqual([1, undefined]);
    });
  });
});
