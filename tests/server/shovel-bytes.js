// Properties that no JavaScript value stands for, sent and read back as raw frames.
import { randomUUID } from 'node:crypto';
import { shovel } from 'leveret/node';
import { expect, test } from 'vitest';
import { bytes, hex, long, message, str, table, u8, u16, u64 } from '../conformance/protocol/frames.js';
import { rawClient, serve } from './helpers.js';

const withHeader = (value) => bytes(u16(0x2000), table({ value }));
const NOT_UTF8 = hex('ff 00 fe c3');

const PROPERTIES = {
  'a long string that is not UTF-8': withHeader(bytes('S', long(NOT_UTF8))),
  'a header over 64 KiB': withHeader(bytes('S', long('x'.repeat(100_000)))),
  'a nested table with a ! key': withHeader({ '!': 'nonsense', value: { '!': 'long' } }),
  'the largest integer': withHeader(bytes('l', hex('7fffffffffffffff'))),
  'a wide integer with a small value': withHeader(bytes('l', u64(1))),
  'a 32-bit float': withHeader(bytes('f', hex('3dcccccd'))),
  'a correlation id that is not UTF-8': bytes(u16(0x0400), str(NOT_UTF8)),
  'a late timestamp and a cluster id': bytes(u16(0x1044), u8(2), u64(2n ** 63n + 1n), str('east')),
  'an empty table of headers': bytes(u16(0x2000), table()),
  'no properties': u16(0),
};

/** RabbitMQ closes the connection of whoever publishes one of these, since Erlang has no such numbers. */
export const NOT_FINITE = {
  NaN: withHeader(bytes('d', hex('7ff8000000000001'))),
  Infinity: withHeader(bytes('f', hex('7f800000'))),
};

/** A new queue on that broker, and a client for it. */
async function queueOn({ port }) {
  const [client, queue] = [rawClient(port), `bytes-${randomUUID()}`];
  await client.open();
  await client.call('channel.open');
  await client.call('confirm.select');
  await client.call('queue.declare', { queue, durable: true });
  return { client, queue };
}

/** `startRemote` gives the other broker, and `more` has further properties that it takes. */
export function keepsBytes(startRemote, more) {
  const samples = Object.entries({ ...PROPERTIES, ...more });
  test.for([
    ['local', 'remote'],
    ['remote', 'local'],
    ['remote', 'remote'],
    ['local', 'local'],
  ])('from %s to %s, properties arrive byte for byte', async ([from, to]) => {
    const servers = { local: await serve(), remote: await startRemote() };
    const [source, target] = [await queueOn(servers[from]), await queueOn(servers[to])];
    for (const [name, properties] of samples) {
      source.client.write(message({ routingKey: source.queue }, name, { properties }));
      expect((await source.client.next()).name, name).toBe('basic.ack');
    }

    const end = (side, { queue }) => (side === 'remote' ? { url: servers.remote.url, queue } : { queue });
    const mover = await shovel(servers.local.broker, { from: end(from, source), to: end(to, target) });
    await mover.drained();
    await mover.close();

    for (const [name, properties] of samples) {
      const arrived = await target.client.call('basic.get', { queue: target.queue, noAck: true });
      expect([arrived.body, arrived.properties.toString('hex')]).toEqual([name, properties.toString('hex')]);
    }
  });
}
