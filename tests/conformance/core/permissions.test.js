import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { declareQueues, ignore, publish } from '../helpers.js';
import { since } from '../release.js';
import { exchange, failed, missing, onDefaultExchange, queue, refused } from './texts.js';

const ALL = { configure: '.*', write: '.*', read: '.*' };
const NONE = { configure: '', write: '', read: '' };
// Each name spells the permissions that the user has on it: `q-CW` may be configured and written.
const BY_LETTER = { configure: 'C', write: 'W', read: 'R' };

const denied = (method, permission, resource) =>
  refused(method, `${permission} access to ${resource} refused for user 'V-user'`);

test('declaring and deleting need configure', async ({ addUser, outcomes }) =>
  outcomes(
    [
      [(c) => c.assertQueue('q-WR'), denied('queue.declare', 'configure', queue('q-WR'))],
      [(c) => c.deleteQueue('q-WR'), denied('queue.delete', 'configure', queue('q-WR'))],
      [(c) => c.assertExchange('x-WR', 'direct'), denied('exchange.declare', 'configure', exchange('x-WR'))],
      [(c) => c.deleteExchange('x-WR'), denied('exchange.delete', 'configure', exchange('x-WR'))],
      [(c) => c.assertQueue('q-C').then(() => c.deleteQueue('q-C')), 'accepted'],
      [(c) => c.assertExchange('x-C', 'direct').then(() => c.deleteExchange('x-C')), 'accepted'],
    ],
    await addUser('user', BY_LETTER),
  ));

test('publishing needs write on the exchange; get, consume and purge need read on the queue', async ({
  addUser,
  channel,
  outcomes,
}) => {
  await channel.assertExchange('x-W', 'direct');
  await channel.assertQueue('q-R');
  await outcomes(
    [
      [(c) => publish(c, 'x-CR', ''), denied('basic.publish', 'write', exchange('x-CR'))],
      [(c) => publish(c, '', 'q-W'), denied('basic.publish', 'write', exchange('amq.default'))],
      [(c) => c.get('q-CW'), denied('basic.get', 'read', queue('q-CW'))],
      [(c) => c.consume('q-CW', ignore), denied('basic.consume', 'read', queue('q-CW'))],
      [(c) => c.purgeQueue('q-CW'), denied('queue.purge', 'read', queue('q-CW'))],
      [(c) => publish(c, 'x-W', ''), 'accepted'],
      [(c) => Promise.all([c.get('q-R'), c.consume('q-R', ignore), c.purgeQueue('q-R')]), 'accepted'],
    ],
    await addUser('user', BY_LETTER),
  );
});

test('a binding needs write on its destination, then read on its source', async ({ addUser, channel, outcomes }) => {
  await channel.assertExchange('x-R', 'direct');
  await channel.assertExchange('to-W', 'direct');
  await channel.assertQueue('to-W');
  const rows = (call, method, destination) => [
    [(c) => c[call]('to-CR', 'x-CW', ''), denied(method, 'write', destination('to-CR'))],
    [(c) => c[call]('to-W', 'x-CW', ''), denied(method, 'read', exchange('x-CW'))],
    [(c) => c[call]('to-CR', '', ''), denied(method, 'write', destination('to-CR'))],
    [(c) => c[call]('to-W', '', ''), onDefaultExchange(method)],
    [(c) => c[call]('to-W', 'x-R', ''), 'accepted'],
  ];
  await outcomes(
    [
      ...rows('bindQueue', 'queue.bind', queue),
      ...rows('unbindQueue', 'queue.unbind', queue),
      ...rows('bindExchange', 'exchange.bind', exchange),
      ...rows('unbindExchange', 'exchange.unbind', exchange),
    ],
    await addUser('user', BY_LETTER),
  );
});

test('a new alternate or dead-letter route needs read on its source and write on its exchange', async ({
  addUser,
  channel,
  outcomes,
}) => {
  const alternate = (name, alternateExchange) => (c) => c.assertExchange(name, 'direct', { alternateExchange });
  const deadLetter = (name, deadLetterExchange) => (c) => c.assertQueue(name, { deadLetterExchange });
  await alternate('old-C', 'to')(channel);
  await deadLetter('old-C', 'to')(channel);
  await outcomes(
    [
      [alternate('x-C', 'to'), denied('exchange.declare', 'read', exchange('x-C'))],
      [alternate('x-CR', 'to'), denied('exchange.declare', 'write', exchange('to'))],
      [alternate('x-CR', 'to-W'), 'accepted'],
      [alternate('old-C', 'to'), 'accepted'],
      [deadLetter('q-C', 'to'), denied('queue.declare', 'read', queue('q-C'))],
      [deadLetter('q-CR', ''), denied('queue.declare', 'write', exchange('amq.default'))],
      [deadLetter('q-CR', 'to-W'), 'accepted'],
      [deadLetter('old-C', 'to'), 'accepted'],
    ],
    await addUser('user', BY_LETTER),
  );
});

test('empty patterns allow only listening for replies', async ({ addUser, channel, outcomes }) => {
  await declareQueues(channel, 'q');
  await outcomes(
    [
      [(c) => c.checkQueue('amq.rabbitmq.reply-to'), 'accepted'],
      [(c) => c.consume('amq.rabbitmq.reply-to', ignore, { noAck: true }), 'accepted'],
      [(c) => c.assertQueue('q'), denied('queue.declare', 'configure', queue('q'))],
      [(c) => c.assertQueue(''), expect.stringMatching(/ configure access to queue 'amq\.gen-[\w-]{22}' in vhost/)],
      [(c) => publish(c, '', 'q'), denied('basic.publish', 'write', exchange('amq.default'))],
      [(c) => c.assertExchange('amq.x', 'direct'), denied('exchange.declare', 'configure', exchange('amq.x'))],
      [(c) => c.assertQueue('amq.q'), refused('queue.declare', "queue name 'amq.q' contains reserved prefix 'amq.*'")],
    ],
    await addUser('user', NONE),
  );
});

test('a passive declare needs any one permission, since 4.2.7', async ({ addUser, channel, outcomes }) => {
  await declareQueues(channel, 'q', 'q-C', 'q-W', 'q-R');
  await channel.assertExchange('x-W', 'direct');
  const unless = (before, method, resource) => (since('4.2.7') ? denied(method, 'configure', resource) : before);
  await outcomes(
    [
      ...['q-C', 'q-W', 'q-R'].map((name) => [(c) => c.checkQueue(name), 'accepted']),
      [(c) => c.checkExchange('x-W'), 'accepted'],
      [(c) => c.checkQueue('absent-R'), missing('queue.declare', queue('absent-R'))],
      [(c) => c.checkExchange(''), onDefaultExchange('exchange.declare')],
      [(c) => c.checkQueue('q'), unless('accepted', 'queue.declare', queue('q'))],
      [(c) => c.checkExchange('amq.direct'), unless('accepted', 'exchange.declare', exchange('amq.direct'))],
      [
        (c) => c.checkQueue('absent'),
        unless(missing('queue.declare', queue('absent')), 'queue.declare', queue('absent')),
      ],
    ],
    await addUser('user', BY_LETTER),
  );
});

test('a new secret cancels the consumers that may no longer read, since 4.2.6', async ({
  target,
  addUser,
  connect,
}) => {
  const login = await addUser('user', ALL);
  const connection = await connect(login);
  const channel = await connection.createChannel();
  await declareQueues(channel, 'q', 'q-R');
  for (const name of ['q', 'q-R']) await channel.consume(name, ignore);
  await target.setPermissions(login.username, { ...ALL, read: 'R' });
  await connection.updateSecret(Buffer.from(login.password), 'renewal');
  const counts = await Promise.all(['q', 'q-R'].map(async (name) => (await channel.checkQueue(name)).consumerCount));
  expect(counts).toEqual([since('4.2.6') ? 0 : 1, 1]);
});

test('patterns are regular expressions, with look-ahead', async ({ addUser, outcomes }) =>
  outcomes(
    [
      [(c) => declareQueues(c, 'app.jobs', ''), 'accepted'],
      [(c) => c.assertQueue('app.secret'), denied('queue.declare', 'configure', queue('app.secret'))],
      [(c) => c.assertQueue('my.app.jobs'), denied('queue.declare', 'configure', queue('my.app.jobs'))],
      [(c) => publish(c, '', 'app.jobs'), 'accepted'],
    ],
    await addUser('user', { configure: '^(amq\\.gen-|app\\.(?!secret))', write: '^amq\\.default$', read: '' }),
  ));

test('a change of permissions applies to a connection that is already open', async ({ target, addUser, attempt }) => {
  const login = await addUser('user', ALL);
  const revokeThenDeclare = (c) => target.setPermissions(login.username, NONE).then(() => c.assertQueue('q'));
  expect(await attempt(revokeThenDeclare, login)).toBe(denied('queue.declare', 'configure', queue('q')));
});

test("user-id must be the sender's own, unless the sender is an impersonator", async ({ addUser, outcomes }) => {
  const sendAs = (userId) => (c) => publish(c, '', 'q', '', { userId });
  const forged = (name) =>
    failed('basic.publish', `user_id property set to '${name}' but authenticated user was 'V-user'`);
  const login = await addUser('user', ALL, { tags: ['administrator'] });
  await outcomes(
    [
      [sendAs(login.username), 'accepted'],
      [sendAs('guest'), forged('guest')],
      [sendAs(''), forged('')],
    ],
    login,
  );
  await outcomes([[sendAs('anyone'), 'accepted']], await addUser('actor', ALL, { tags: ['impersonator'] }));
});

test('deleting a user or a vhost closes its connections', async ({ target, addUser, connect }) => {
  const reason = (connection) => new Promise((resolve) => connection.on('close', ({ message }) => resolve(message)));
  const login = await addUser('user', ALL);
  const [ofUser, ofVhost] = [reason(await connect(login)), reason(await connect())];
  await target.deleteUser(login.username);
  expect(await ofUser).toContain(
    `320 (CONNECTION-FORCED) with message "CONNECTION_FORCED - user '${login.username}' is deleted"`,
  );
  await target.deleteVhost(target.vhost);
  // On RabbitMQ two parts of the broker race to close it, each with its own word.
  expect(await ofVhost).toMatch(new RegExp(`320 .*"CONNECTION_FORCED - vhost '${target.vhost}' is (deleted|down)"`));
});
