import { expect } from 'vitest';
import { since } from '../release.js';
import { test } from './fixtures.js';
import { body, bytes, frame, header, heartbeat, hex, message, method, u16, u32 } from './frames.js';

const frameError = (detail, name = '0/0') => `connection 501 ${name}: FRAME_ERROR - ${detail}`;
const unexpected = (detail, name = '0/0') => `connection 505 ${name}: UNEXPECTED_FRAME - ${detail}`;
const publish = method('basic.publish', { routingKey: 'q' });
const get = method('basic.get', { queue: 'q' });

test('frames may arrive a byte at a time', async ({ client }) => {
  for (const byte of message({ routingKey: 'q' }, 'slow')) await client.write([byte]);
  expect(await client.replies(get)).toMatchObject([{ body: 'slow' }]);
});

test('a body may come in any pieces, between heartbeats and the frames of other channels', async ({ client }) => {
  await client.call('channel.open', {}, 2);
  client.write(publish, heartbeat(), header(3), body('a'));
  expect(await client.call('basic.qos', {}, 2)).toEqual({ name: 'basic.qos-ok', channel: 2 });
  expect(await client.replies(body(''), heartbeat(), body('bc'), get)).toMatchObject([{ body: 'abc' }]);
});

test("a body is cut to the receiver's frame-max", async ({ client, open }) => {
  await client.replies(
    message({ routingKey: 'q' }, 'x'.repeat(20_000)),
    message({ routingKey: 'q' }),
    method('queue.declare', { queue: 'q', passive: true }),
  );
  const received = await (await open({ frameMax: 8192 })).replies(get, get);
  expect(received.map(({ parts }) => parts.map((part) => part.length))).toEqual([[8184, 8184, 3632], []]);
});

test('a frame may overrun frame-max by its eight bytes of overhead, and no more', async ({ open, refusals }) => {
  const start = () => open({ frameMax: 8192 });
  const tooLarge = (size) => frameError(`type 3, all octets = <<>>: {frame_too_large,${size},8184}`);
  expect(await (await start()).replies(message({}, 'x'.repeat(8192)))).toEqual([]);
  await refusals(
    [
      [message({}, 'x'.repeat(8193)), tooLarge(8193)],
      [bytes([3], u16(1), u32(2 ** 31)), tooLarge(2 ** 31)],
    ],
    start,
  );
});

test('a body over the limit is refused at its end', async ({ client }) => {
  const limit = (since('4.0') ? 16 : 128) * 2 ** 20;
  const piece = body('x'.repeat(2 ** 16));
  await client.call('channel.open', {}, 2);
  client.write(publish, header(limit + 1));
  for (let sent = 0; sent < limit; sent += 2 ** 16) await client.write(piece);
  expect(await client.call('basic.qos', {}, 2)).toEqual({ name: 'basic.qos-ok', channel: 2 });
  expect(await client.refusal(body('x'))).toBe(
    `channel 406 basic.publish: PRECONDITION_FAILED - message size ${limit + 1} is larger than configured max size ${limit}`,
  );
});

test.skipIf(process.env.RABBITMQ_URL)(
  'Leveret does not wait for a body of more than twice the limit',
  async ({ client }) => {
    expect(await client.refusal(publish, header(2 ** 28 + 1))).toContain(
      '406 basic.publish: PRECONDITION_FAILED - message size',
    );
  },
);

test('a malformed frame closes the connection', ({ refusals }) =>
  refusals([
    [frame(9, 0, 'ab'), frameError('type 9, all octets = <<"ab">>: unknown_frame')],
    [frame(9, 1, 'x'.repeat(20)), frameError(`type 9, first 16 octets = <<"${'x'.repeat(16)}">>: unknown_frame`)],
    [frame(1, 1, ''), frameError('type 1, all octets = <<>>: unknown_frame')],
    [frame(1, 1, hex('003c')), frameError('type 1, all octets = <<0,60>>: unknown_frame')],
    [frame(8, 0, 'a'), frameError('type 8, all octets = <<"a">>: unknown_frame')],
    [[publish, frame(2, 1, 'ab')], frameError('type 2, all octets = <<"ab">>: unknown_frame')],
    [frame(1, 1, hex('005a 000a'), 0), frameError('type 1, all octets = <<0,90,0,10>>: {invalid_frame_end_marker,0}')],
    [frame(1, 1, hex('003c 000a 00')), frameError('cannot decode <<0>>', 'basic.qos')],
    [frame(1, 1, hex('003c 000a 00000000 0000 00 00')), frameError('cannot decode <<0,0,0,0,0,0,0,0>>', 'basic.qos')],
  ]));

test('names must be UTF-8, but a published routing key need not be', async ({ client, refusals }) => {
  const invalid = hex('ff');
  const malformed = frameError('Malformed UTF-8 in shortstr');
  expect(await client.replies(message({ routingKey: invalid, mandatory: true }))).toMatchObject([
    { name: 'basic.return' },
  ]);
  await refusals([
    [method('queue.declare', { queue: invalid }), malformed],
    [method('exchange.declare', { exchange: invalid, type: 'direct' }), malformed],
    [method('queue.bind', { queue: 'q', exchange: 'amq.direct', routingKey: invalid }), malformed],
    [method('basic.consume', { queue: 'q', consumerTag: invalid }), malformed],
  ]);
});

test('a frame out of order closes the connection', ({ refusals }) => {
  const notMethod = unexpected('expected method frame, got non method frame instead');
  const notHeader = unexpected(
    'expected content header for class 60, got non content header frame instead',
    'basic.publish',
  );
  const notBody = unexpected('expected content body, got non content body frame instead', 'basic.publish');
  return refusals([
    [header(1), notMethod],
    [body('a'), notMethod],
    [body('a', 2), notMethod],
    [[publish, header(0), body('')], notMethod],
    [[publish, get], notHeader],
    [[publish, body('a')], notHeader],
    [[publish, header(0, { weight: 1 })], notHeader],
    [
      [publish, header(0, { classId: 50 })],
      unexpected('expected content header for class 60, got one for class 50 instead', 'basic.publish'),
    ],
    [[publish, header(1), header(1)], notBody],
    [[publish, header(2), body('a'), get], notBody],
    [heartbeat(1), unexpected('type 8, all octets = <<>>')],
    [body('a', 0), unexpected('type 3, all octets = <<"a">>')],
  ]);
});

// RabbitMQ has no considered answer to these, only a crash of the connection, so any end of it will do.
test('what cannot be decoded ends that connection and no other', async ({ client, refusals }) => {
  const withProperties = (digits) => message({ routingKey: 'q' }, 'a', { properties: hex(digits) });
  const undecodable = [
    frame(1, 1, hex('003c 0063')),
    frame(1, 1, hex('0063 000a')),
    frame(1, 0, hex('000a 0032 00')),
    method('queue.declare', { arguments: { unknownType: bytes('Z') } }),
    withProperties(''),
    withProperties('8000'),
    withProperties('0000 ff'),
    withProperties('2000 00000003 0161 5a'),
    withProperties('2000 00000007 0161 53 00000009'),
  ];
  await refusals(undecodable.map((frames) => [frames, expect.stringMatching(/^(hang-up|connection 5\d\d )/)]));
  expect(await client.replies(get)).toMatchObject([{ name: 'basic.get-empty' }]);
});

test('a publish cut short by a lost socket leaves nothing behind', async ({ client, open }) => {
  const publisher = await open();
  await client.call('basic.consume', { queue: 'q' });
  await publisher.call('channel.open', {}, 2);
  publisher.write(publish, header(4), body('ha'));
  await publisher.call('basic.qos', {}, 2);
  publisher.destroy();
  client.write(message({ routingKey: 'q' }, 'whole'));
  expect(await client.next()).toMatchObject({ name: 'basic.deliver', body: 'whole' });
});
