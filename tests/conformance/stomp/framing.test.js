import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'vitest';
import { drain } from '../helpers.js';
import { bodies, frame } from './client.js';
import { test } from './fixtures.js';

const destination = '/queue/q';

test('a frame may come a byte at a time, with CRLF for LF, and with noise around it', async ({ client }) => {
  await client.call('SUBSCRIBE', { destination, id: 0 });
  const first = '\n\r\n\0SEND\r\ndestination:/queue/q\r\nkey:a\\cb\r\n\r\none\r\n\0';
  for (const byte of `${first}\nSEND\ndestination:/queue/q\ncontent-length:3\n\nt\0o\0`) {
    client.socket.write(byte);
    await nextTurn();
  }
  const messages = await client.take(2);
  expect(bodies(messages)).toEqual(['one\r\n', 't\0o']);
  expect(messages[0].headers.key).toBe('a:b');
});

test('a body may hold any bytes if it has a content-length, and may be empty or large', async ({ client }) => {
  const binary = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const large = 'x'.repeat(1 << 20);
  await client.call('SEND', { destination, 'content-length': 256 }, binary);
  await client.sendAll(destination, ['', large]);
  await client.call('SUBSCRIBE', { destination });
  const messages = await client.take(3);
  expect(messages.map(({ headers }) => headers['content-length'])).toEqual(['256', undefined, '1048576']);
  expect([messages[0].bytes, messages[2].body === large]).toEqual([binary, true]);
});

test.for(['1.0', '1.1', '1.2'])('headers are escaped both ways, in version %s', async (version, { open, channel }) => {
  const client = await open({ 'accept-version': version });
  const headers = { 'a:b\\': 'line\r\nbreak: \\n', ключ: 'é\t✓', empty: '' };
  await client.sendAll(destination, ['', ''], headers);
  expect((await channel.get('q', { noAck: true })).properties.headers).toMatchObject(headers);
  await client.call('SUBSCRIBE', { destination });
  const [message] = await client.take(1);
  expect(message.lines).toContain('a\\cb\\\\:line\\r\\nbreak\\c \\\\n');
  expect(message.headers).toMatchObject(headers);
});

test('the first of a repeated header counts, and a value may have a bare colon', async ({ client, channel }) => {
  client.socket.write('SEND\nkey:1:2\ndestination:/queue/q\nreceipt:r\nkey:3\ndestination:/queue/other\n\n\0');
  await client.next();
  expect((await channel.get('q')).properties.headers).toEqual({ key: '1:2', receipt: 'r' });
});

test('only version 1.0 drops the spaces before a value', async ({ open, channel }) => {
  for (const version of ['1.0', '1.1']) {
    await (await open({ 'accept-version': version })).call('SEND', { destination, key: '  padded ' });
  }
  expect((await drain(channel, 'q')).map(({ properties }) => properties.headers.key)).toEqual(['padded ', '  padded ']);
});

test.for([
  ['an unknown escape', 'SEND\ndestination:/queue/q\nkey:\\t\n\n\0'],
  ['a header with no colon', 'SEND\ndestination:/queue/q\nkey\n\n\0'],
  ['a lone carriage return', 'SEND\ndestination:/queue/q\nkey:a\rb\n\n\0'],
  ['a body longer than its content-length', 'SEND\ndestination:/queue/q\ncontent-length:1\n\nab\0'],
  ['a content-length that is no number', 'SEND\ndestination:/queue/q\ncontent-length:one\n\n\0'],
  ['a frame over 4 MiB', frame('SEND', { destination }, 'x'.repeat(4 << 20))],
])('%s ends the connection, and nothing is published', async ([, bytes], { client, exists }) => {
  client.socket.write(bytes);
  expect(await client.roundTrip()).toBe(false);
  expect(await exists('q')).toBe(false);
});
