import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { text } from '../helpers.js';
import { declare, eventually, header, offer, replay } from './helpers.js';

const SMALL_SEGMENTS = { 'x-stream-max-segment-size-bytes': 1000 };

/** Numbered bodies that fill a small segment each. RabbitMQ skips an offset per segment, so offsets can't count them. */
const numbered = (from, to) => Array.from({ length: to - from }, (_, index) => String(from + index).padEnd(1000));

async function firstFrom(connection, stream, offset) {
  const [message] = await (await replay(connection, stream, offset)).take(1);
  return { number: Number(text(message)), offset: header('x-stream-offset')(message) };
}

const oldest = async (connection, stream) => (await firstFrom(connection, stream, 'first')).number;

describe('stream retention', () => {
  test('by size drops the oldest segments, and renumbers nothing', async ({ channel, connection }) => {
    await declare(channel, 's', 'stream', { ...SMALL_SEGMENTS, 'x-max-length-bytes': 5000 });
    await offer(channel, 's', numbered(0, 20));
    await eventually(() => oldest(connection, 's')).toBeGreaterThan(10);
    expect((await firstFrom(connection, 's', 0)).number).toBeGreaterThan(10);

    const newest = await firstFrom(connection, 's', 'last');
    expect(newest.number).toBe(19);
    expect(newest.offset).toBeGreaterThanOrEqual(19);
    expect(await firstFrom(connection, 's', newest.offset)).toEqual(newest);
  });

  test('by age drops old segments as new ones open', async ({ channel, connection, target }) => {
    await declare(channel, 's', 'stream', { ...SMALL_SEGMENTS, 'x-max-age': '2s' });
    await offer(channel, 's', numbered(0, 4));
    await target.pass(2200);
    await offer(channel, 's', numbered(4, 7));
    await eventually(() => oldest(connection, 's')).toBeGreaterThanOrEqual(3);
    expect(await oldest(connection, 's')).toBeLessThanOrEqual(4);
  });

  test("from a policy beats the stream's own, even if longer", async ({ channel, connection, target }) => {
    const limits = { kept: { policy: 1_000_000, own: 2000 }, trimmed: { policy: 2000, own: 1_000_000 } };
    for (const [stream, { policy, own }] of Object.entries(limits)) {
      const definition = { 'max-length-bytes': policy, 'stream-max-segment-size-bytes': 1000 };
      await target.setPolicy(stream, { pattern: stream, applyTo: 'streams', definition });
      await declare(channel, stream, 'stream', { 'x-max-length-bytes': own });
      await offer(channel, stream, numbered(0, 10));
    }
    await eventually(() => oldest(connection, 'trimmed')).toBeGreaterThan(0);
    expect(await oldest(connection, 'kept')).toBe(0);
  });
});
