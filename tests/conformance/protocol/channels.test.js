import { expect } from 'vitest';
import { since } from '../release.js';
import { names, test } from './fixtures.js';
import { header, message, method } from './frames.js';

const channelError = (name, detail) => `connection 504 ${name}: CHANNEL_ERROR - ${detail}`;
const unimplemented = (name) => `connection 503 ${name}: COMMAND_INVALID - unimplemented method`;
const purgeAbsent = method('queue.purge', { queue: 'absent' });

test('a channel is opened once, before any other use', ({ refusals }) =>
  refusals([
    [method('channel.open'), channelError('channel.open', "second 'channel.open' seen")],
    ...['basic.qos', 'channel.close', 'channel.close-ok'].map((name) => [
      method(name, {}, 2),
      channelError(name, "expected 'channel.open'"),
    ]),
  ]));

test('channel 0 takes only what an open connection expects', ({ refusals }) =>
  refusals(
    [
      'channel.open',
      'basic.qos',
      'connection.start-ok',
      'connection.tune-ok',
      'connection.open',
      'connection.close-ok',
    ].map((name) => [method(name, {}, 0), channelError(name, 'unexpected method in connection state running')]),
  ));

test("a channel takes neither the connection's methods nor the server's", ({ refusals }) =>
  refusals([
    ...[
      'connection.close',
      'channel.close-ok',
      'channel.flow-ok',
      'basic.qos-ok',
      ...(since('4.3') ? [] : ['basic.cancel-ok']),
    ].map((name) => [method(name, {}, 1), unimplemented(name)]),
    [[method('basic.deliver'), header(0)], unimplemented('basic.deliver')],
  ]));

test('channel-max limits how many channels are open, not their numbers', async ({ open }) => {
  const client = await open({ channelMax: 2 });
  expect(await client.call('channel.open', {}, 65_535)).toEqual({ name: 'channel.open-ok', channel: 65_535 });
  expect(await client.refusal(method('channel.open', {}, 2))).toBe(
    'connection 530 0/0: NOT_ALLOWED - number of channels opened (2) has reached the negotiated channel_max (2)',
  );
});

test('a reopened channel remembers nothing', async ({ client }) => {
  await client.call('confirm.select');
  expect(await client.call('channel.close')).toEqual({ name: 'channel.close-ok', channel: 1 });
  await client.call('channel.open');
  expect(await client.call('tx.select')).toMatchObject({ name: 'tx.select-ok' });
  expect(await client.refusal(method('basic.get'))).toBe(
    'channel 404 basic.get: NOT_FOUND - no previously declared queue',
  );
});

test('a refused channel ignores all until close-ok, and its neighbours carry on', async ({ client }) => {
  await client.call('channel.open', {}, 2);
  await client.refusal(purgeAbsent);
  client.write(
    message({ routingKey: 'q' }, 'ignored'),
    method('queue.delete', { queue: 'q' }),
    method('channel.close-ok'),
  );
  expect(await client.call('basic.get', { queue: 'q' }, 2)).toEqual({ name: 'basic.get-empty', channel: 2 });
  expect(await client.call('channel.open')).toEqual({ name: 'channel.open-ok', channel: 1 });
});

test('when both sides close a channel at once, each answers the other', async ({ client }) => {
  client.write(purgeAbsent, method('channel.close'));
  expect(names([await client.next(), await client.next()])).toEqual(['channel.close', 'channel.close-ok']);
  client.write(method('channel.close-ok'));
  expect(await client.call('channel.open')).toMatchObject({ name: 'channel.open-ok' });
});

test('closing a connection completes what came before, and ignores what comes after', async ({ client, open }) => {
  const publish = (content) => message({ routingKey: 'q' }, content);
  client.write(publish('before'), method('connection.close'), publish('after'));
  expect(await client.next()).toEqual({ name: 'connection.close-ok', channel: 0 });
  const other = await open();
  expect(await other.call('basic.get', { queue: 'q' })).toMatchObject({ body: 'before', messageCount: 0 });
});

test('a refused connection is hung up once it answers close-ok', async ({ client }) => {
  await client.refusal(method('channel.open'));
  expect(await client.call('connection.close-ok')).toEqual({ name: 'hang-up' });
});
