import { expect } from 'vitest';
import { test } from './fixtures.js';
import { bytes, hex, long, message, method, str, table, u8, u16, u64 } from './frames.js';

const value = (tag, digits = '') => bytes(tag, hex(digits));

const SCALARS = [
  value('t', '00'),
  value('t', '01'),
  value('b', '80'),
  value('B', 'ff'),
  value('s', '8000'),
  value('u', 'ffff'),
  value('I', '80000000'),
  value('i', 'ffffffff'),
  value('l', '0000000000000001'),
  value('l', '7fffffffffffffff'),
  value('l', '8000000000000000'),
  value('f', '3dcccccd'),
  value('d', '3fb999999999999a'),
  value('d', '8000000000000000'),
  value('D', '02 ffffffff'),
  value('T', '000000006553f100'),
  value('S', '00000000'),
  value('S', '00000003 ff00fe'),
  value('x', '00000002 00ff'),
  value('V'),
];

/** Sends these properties through the queue `q`, and gives them as they come back. */
async function carried(client, properties) {
  const [received] = await client.replies(
    message({ routingKey: 'q' }, '', { properties }),
    method('basic.get', { queue: 'q' }),
  );
  return received.properties;
}

const withHeaders = (headers) => bytes(u16(0x2000), table(headers));

test('every field type comes back byte for byte, alone and nested', async ({ client }) => {
  const array = bytes('A', long(bytes(...SCALARS)));
  const unsorted = bytes('F', table({ z: array, '': value('V'), a: { empty: {} } }));
  for (const field of [...SCALARS, value('A', '00000000'), array, unsorted]) {
    const properties = withHeaders({ field });
    expect.soft(await carried(client, properties)).toEqual(properties);
  }
});

test('each property comes back byte for byte, alone and with all the others', async ({ client }) => {
  const values = [
    str('content/type'),
    str(''),
    table({}),
    u8(2),
    u8(255),
    str(hex('ff00')),
    str('r'.repeat(255)),
    str('600000'),
    str('message id'),
    u64(2n ** 40n),
    str('type'),
    str('guest'),
    str('app id'),
    str('cluster id'),
  ];
  const alone = values.map((encoded, index) => bytes(u16(0x8000 >> index), encoded));
  for (const properties of [u16(0), ...alone, bytes(u16(0xfffc), ...values)]) {
    expect.soft(await carried(client, properties)).toEqual(properties);
  }
});

test('the type tag L is taken as a long', async ({ client }) => {
  const accepted = ['l', 'L'].map((tag) => withHeaders({ field: value(tag, '0000000000000001') }));
  expect(accepted).toContainEqual(await carried(client, accepted[1]));
});

test('removing BCC leaves the other headers as they were', async ({ client }) => {
  const kept = { A: value('u', '0001'), C: value('f', '3dcccccd') };
  const BCC = value('A', '00000000');
  expect(await carried(client, withHeaders({ A: kept.A, BCC, C: kept.C }))).toEqual(withHeaders(kept));
  expect(await carried(client, withHeaders({ BCC }))).toEqual(withHeaders({}));
});
