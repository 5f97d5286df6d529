import { expect } from 'vitest';
import { contents, declareQueues, depth, drain, publish, text } from '../helpers.js';
import { byRelease } from '../release.js';
import { bodies } from './client.js';
import { test, UNUSABLE } from './fixtures.js';

const accepted = 'accepted';
const locked = expect.stringContaining('RESOURCE_LOCKED');
const redeclare = (name, options) => (channel) => channel.assertQueue(name, options);

test('/queue, or a bare name, declares a durable queue that subscribers share', async ({ open, outcomes }) => {
  const [one, other] = [await open(), await open()];
  await one.call('SUBSCRIBE', { destination: '/queue/jobs' });
  await other.call('SUBSCRIBE', { destination: 'jobs' });
  await one.sendAll('jobs', ['a', 'b', 'c', 'd']);
  expect([bodies(await one.take(2)), bodies(await other.take(2))]).toEqual([
    ['a', 'c'],
    ['b', 'd'],
  ]);
  await outcomes([[redeclare('jobs', { durable: true }), accepted]]);
});

test('a connection declares each /queue only once', async ({ client, channel, exists }) => {
  await client.sendAll('/queue/q', ['first']);
  await channel.deleteQueue('q');
  await client.sendAll('/queue/q', ['dropped']);
  expect(await exists('q')).toBe(false);
});

test('/amq/queue declares nothing', async ({ client, channel, errors, exists }) => {
  await channel.assertQueue('q', { arguments: { 'x-max-length': 5 } });
  await client.sendAll('/amq/queue/q', ['kept']);
  await client.sendAll('/amq/queue/absent', ['dropped']);
  await client.call('SUBSCRIBE', { destination: '/amq/queue/q' });
  expect((await client.take(1))[0]).toMatchObject({ body: 'kept', headers: { destination: '/queue/q' } });
  expect(await exists('absent')).toBe(false);
  await errors([
    [
      'SUBSCRIBE',
      { destination: '/amq/queue/absent' },
      "not_found: NOT_FOUND - no queue 'absent' in vhost 'V' (closed)",
    ],
    ['SEND', { destination: '/queue/q' }, expect.stringMatching(/^precondition_failed: .*'x-max-length'.*\(closed\)$/)],
  ]);
});

test('/topic gives each subscription what matches its pattern from then on', async ({ open, channel }) => {
  const [narrow, wide] = [await open(), await open()];
  await wide.sendAll('/topic/order.new', ['early']);
  await narrow.call('SUBSCRIBE', { destination: '/topic/order.*' });
  await wide.call('SUBSCRIBE', { destination: '/topic/#' });
  await wide.sendAll('/topic/user.new', ['user']);
  await publish(channel, 'amq.topic', 'order.paid', 'order');
  expect(await narrow.take(1)).toMatchObject([{ body: 'order', headers: { destination: '/topic/order.paid' } }]);
  expect(bodies(await wide.take(2))).toEqual(['user', 'order']);
});

test('/exchange takes a key or none, and the exchange must be there', async ({ client, channel, errors, exists }) => {
  await channel.assertExchange('x', 'direct');
  await client.call('SUBSCRIBE', { destination: '/exchange/x/k' });
  await client.call('SUBSCRIBE', { destination: '/exchange/x' });
  for (const [sent, seen = sent] of [['/exchange/x/k'], ['/exchange/x'], ['/exchange/x/', '/exchange/x']]) {
    await client.sendAll(sent, ['']);
    expect((await client.take(1))[0].headers.destination).toBe(seen);
  }
  const missing = "not_found: NOT_FOUND - no exchange 'absent' in vhost 'V' (closed)";
  await errors([
    ['SEND', { destination: '/exchange/absent/k' }, missing],
    ['SUBSCRIBE', { destination: '/exchange/absent', id: 0, durable: true, 'x-queue-name': 'made' }, missing],
  ]);
  expect(await exists('made')).toBe(false);
});

test('%2F is a slash, and a delivery has its destination percent-encoded', async ({ client, channel }) => {
  await client.call('SUBSCRIBE', { destination: '/topic/#' });
  await client.sendAll('/topic/a%2Fb%20é:', ['']);
  expect((await client.take(1))[0].headers.destination).toBe('/topic/a%2Fb%2520%C3%A9:');
  await client.sendAll('/queue/a%2Fb', ['']);
  expect(await depth(channel, 'a/b')).toBe(1);
});

test('a destination that is malformed costs only its frame', async ({ errors }) => {
  const invalid = (detail) => `Invalid destination: ${detail}`;
  const unknown = (destination) =>
    `Unknown destination: '${destination}' is not a valid destination.\n` +
    'Valid destination types are: /temp-queue, /exchange, /topic, /queue, /amq/queue, /reply-queue/.';
  const table = (command) =>
    [
      [undefined, `Missing destination: "${command}" must include a 'destination' header`],
      ['', invalid('Destination cannot be blank')],
      ['/queue', invalid("'' is not a valid queue destination")],
      ['/queue/', invalid("'/' is not a valid queue destination")],
      ['/topic/a/b', invalid("'/a/b' is not a valid topic destination")],
      ['/amq/queue/a/', invalid("'/a/' is not a valid amqqueue destination")],
      ['/exchange', invalid("'' is not a valid exchange destination")],
      ['/exchange//k', invalid("'//k' is not a valid exchange destination")],
      ['/exchange/x/k/', invalid("'/x/k/' is not a valid exchange destination")],
      ['/reply-queue/', invalid("'/' is not a valid reply_queue destination")],
      ['/temp-queue/t', invalid(`'/temp-queue/t' is not a valid destination for '${command}'`)],
      ...['/app/chat', '/queues/q', 'a/b', '/reply-queue'].map((each) => [each, unknown(each)]),
    ].map(([destination, error]) => [command, { destination }, error]);
  await errors([...table('SEND'), ...table('SUBSCRIBE')]);
});

test('headers shape the queue of a subscription', async ({ client, outcomes }) => {
  const subscribe = (destination, id, headers) =>
    client.call('SUBSCRIBE', { destination, id, 'x-queue-name': id, ...headers });
  await subscribe('/topic/k', 'topic');
  await subscribe('/topic/k', 'own-topic', { exclusive: true });
  await subscribe('/exchange/amq.direct/k', 'exchange');
  await subscribe('/exchange/amq.direct/k', 'lasting', { durable: true, exclusive: 'False', 'auto-delete': false });
  await subscribe('/queue/transient', 'transient', { durable: false });
  await subscribe('/queue/brief', 'brief', { 'auto-delete': 'True' });
  await outcomes([
    [redeclare('topic', { durable: false, autoDelete: true }), byRelease({ 3.13: accepted, 4.3: locked })],
    [redeclare('own-topic'), locked],
    [redeclare('exchange'), locked],
    [redeclare('lasting', { durable: true }), accepted],
    [redeclare('transient'), locked],
    [redeclare('brief', { durable: true, autoDelete: true }), accepted],
  ]);
});

test('the persistent header of a first SEND shapes its queue too', async ({ client, outcomes }) => {
  await client.sendAll('/queue/q', [''], { persistent: false });
  await outcomes([[redeclare('q'), locked]]);
});

test('x- headers are the arguments of the queue', async ({ client, channel, outcomes }) => {
  await declareQueues(channel, 'dead');
  const shape = {
    'x-max-length': 2,
    'x-max-length-bytes': 1000,
    'x-max-priority': 5,
    'x-message-ttl': 60_000,
    'x-expires': 120_000,
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': 'dead',
  };
  await client.sendAll('/queue/q', ['a', 'b', 'c'], { ...shape, 'x-overflow': 'is not among them' });
  await client.sendAll('/queue/quorum', [''], { 'x-queue-type': 'quorum' });
  await outcomes([
    [redeclare('q', { arguments: shape }), accepted],
    [redeclare('quorum', { arguments: { 'x-queue-type': 'quorum' } }), accepted],
  ]);
  expect(await contents(channel, 'q')).toEqual({ q: ['b', 'c'] });
  await expect.poll(async () => (await drain(channel, 'dead')).map(text)).toEqual(['a']);
});

test('an argument must be a number, and one that the queue takes', ({ errors }) =>
  errors([
    ['SEND', { destination: '/queue/q', 'x-max-length': 'many' }, UNUSABLE],
    ['SUBSCRIBE', { destination: '/queue/q', id: 0, durable: 'yes' }, UNUSABLE],
    [
      'SUBSCRIBE',
      { destination: '/topic/k', 'x-expires': 0 },
      expect.stringMatching(/invalid arg 'x-expires'.*closed/),
    ],
  ]));
