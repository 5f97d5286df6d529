import { describe, expect } from 'vitest';
import { test } from '../fixtures.js';
import { bodies, depth, fill, publish, settle, typed } from '../helpers.js';
import { since } from '../release.js';
import {
  contents,
  deaths,
  declare,
  HOUR,
  header,
  next,
  offer,
  reachesDepth,
  rejectNext,
  TO_DLX,
  WORK_QUEUES,
  watchDeadLetters,
  watchFieldTypes,
} from './helpers.js';

const anyTime = typed('timestamp', expect.any(Number));

describe.each(WORK_QUEUES)('a dead letter from a %s queue', (type) => {
  test('says where, when and why it died', async ({ channel, target }) => {
    const dead = await watchDeadLetters(channel);
    const causes = {
      rejected: [{}, (queue) => rejectNext(channel, queue)],
      expired: [{ 'x-message-ttl': 10 }, () => target.pass(20)],
      maxlen: [{ 'x-max-length': 0 }],
      ...(type === 'quorum' && {
        delivery_limit: [{ 'x-delivery-limit': 0 }, async (queue) => channel.reject(await next(channel, queue))],
      }),
    };
    for (const [reason, [args, kill]] of Object.entries(causes)) {
      const queue = `${reason} queue`;
      await declare(channel, queue, type, { ...TO_DLX, ...args });
      await channel.bindQueue(queue, 'amq.direct', reason);
      const before = Math.floor(target.now() / 1000);
      await publish(channel, 'amq.direct', reason);
      await kill?.(queue);

      const [{ fields, properties }] = await dead.take(1);
      expect(fields).toMatchObject({ exchange: 'dlx', routingKey: reason, redelivered: false });
      expect(properties.headers).toEqual({
        'x-death': [{ count: 1, reason, queue, time: anyTime, exchange: 'amq.direct', 'routing-keys': [reason] }],
        'x-first-death-exchange': 'amq.direct',
        'x-first-death-queue': queue,
        'x-first-death-reason': reason,
        'x-last-death-exchange': 'amq.direct',
        'x-last-death-queue': queue,
        'x-last-death-reason': reason,
      });
      const time = properties.headers['x-death'][0].time.value;
      expect(time).toBeGreaterThanOrEqual(before);
      expect(time).toBeLessThanOrEqual(target.now() / 1000);
    }
  });

  test('has its fields in a fixed order and of fixed types', async ({ channel, connection }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, TO_DLX);
    await fill(channel, 'q', ['a'], { expiration: HOUR, headers: { zulu: 1, alpha: 2 } });
    const typeOf = watchFieldTypes(connection);
    await rejectNext(channel, 'q');
    const [{ properties }] = await dead.take(1);
    const layout = (table) => Object.keys(table).map((name) => `${name}:${typeOf(name)}`);
    expect(layout(properties.headers)).toEqual([
      'alpha:b',
      'x-death:A',
      'x-first-death-exchange:S',
      'x-first-death-queue:S',
      'x-first-death-reason:S',
      'x-last-death-exchange:S',
      'x-last-death-queue:S',
      'x-last-death-reason:S',
      'zulu:b',
    ]);
    expect(layout(properties.headers['x-death'][0]).join(' ')).toBe(
      'original-expiration:S count:l reason:S queue:S time:T exchange:S routing-keys:A',
    );
  });

  test('keeps every property but its expiration', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, TO_DLX);
    const kept = { contentType: 'a/b', deliveryMode: 2, priority: 3, messageId: 'm', timestamp: 7, userId: 'guest' };
    await fill(channel, 'q', ['a'], { ...kept, expiration: HOUR });
    await rejectNext(channel, 'q');
    const [letter] = await dead.take(1);
    expect(letter.properties).toMatchObject({ ...kept, expiration: undefined });
    expect(header('x-death')(letter)[0]['original-expiration']).toBe(String(HOUR));
  });

  describe('with CC and BCC', () => {
    async function rejectCopied(channel, args) {
      await declare(channel, 'q', type, { 'x-dead-letter-exchange': 'amq.direct', ...args });
      for (const key of ['q', 'cc', 'bcc', 'override']) {
        await channel.assertQueue(`to ${key}`);
        await channel.bindQueue(`to ${key}`, 'amq.direct', key);
      }
      await fill(channel, 'q', ['a'], { CC: 'cc', BCC: 'bcc' });
      await rejectNext(channel, 'q');
    }

    test('is routed by all its keys, and does not reveal the blind ones', async ({ channel }) => {
      await rejectCopied(channel);
      for (const key of ['q', 'cc', 'bcc']) {
        const { fields, properties } = await next(channel, `to ${key}`);
        expect(fields.routingKey).toBe('q');
        expect(properties.headers).toMatchObject({ CC: ['cc'], 'x-death': [{ 'routing-keys': ['q', 'cc'] }] });
        expect(properties.headers).not.toHaveProperty('BCC');
      }
    });

    test('is routed by x-dead-letter-routing-key alone', async ({ channel }) => {
      await rejectCopied(channel, { 'x-dead-letter-routing-key': 'override' });
      const { fields, properties } = await next(channel, 'to override');
      expect(fields.routingKey).toBe('override');
      expect(properties.headers).toMatchObject({ CC: ['cc'], 'x-death': [{ 'routing-keys': ['q', 'cc'] }] });
      for (const key of ['q', 'cc', 'bcc']) expect(await depth(channel, `to ${key}`)).toBe(0);
    });
  });

  test('is dropped while the exchange is missing', async ({ channel }) => {
    await declare(channel, 'q', type, TO_DLX);
    await fill(channel, 'q', ['lost']);
    await rejectNext(channel, 'q');
    expect(await contents(channel, 'q')).toEqual([]);
    const dead = await watchDeadLetters(channel);
    await fill(channel, 'q', ['found']);
    await rejectNext(channel, 'q');
    expect(bodies(await dead.take(1))).toEqual(['found']);
  });

  test('comes from a multiple nack in order, and never from an ack, purge or delete', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await declare(channel, 'q', type, TO_DLX);
    await fill(channel, 'q', ['acked', 'a', 'b', 'c', 'purged']);
    channel.ack(await channel.get('q'));
    for (let i = 0; i < 3; i++) await channel.get('q');
    channel.nackAll(false);
    expect(bodies(await dead.take(3))).toEqual(['a', 'b', 'c']);
    await channel.purgeQueue('q');
    await fill(channel, 'q', ['deleted']);
    await channel.deleteQueue('q');
    expect(await dead.rest()).toEqual([]);
  });
});

describe('a dead letter', () => {
  const toQueue = (queue) => ({ deadLetterExchange: '', deadLetterRoutingKey: queue });

  test('may pass through an internal exchange and on to its alternate', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertExchange('inner', 'direct', { internal: true, alternateExchange: 'dlx' });
    await channel.assertQueue('q', { maxLength: 0, deadLetterExchange: 'inner' });
    await fill(channel, 'q', ['a']);
    expect(await dead.take(1)).toMatchObject([{ fields: { exchange: 'inner', routingKey: 'q' } }]);
  });

  test('can be routed by its death headers', async ({ channel }) => {
    await channel.assertQueue('q', { maxLength: 0, deadLetterExchange: 'amq.headers' });
    for (const reason of ['expired', 'maxlen']) {
      await channel.assertQueue(reason);
      await channel.bindQueue(reason, 'amq.headers', '', { 'x-match': 'all-with-x', 'x-first-death-reason': reason });
    }
    await fill(channel, 'q', ['a']);
    await reachesDepth(channel, 'maxlen', 1);
    expect(await depth(channel, 'expired')).toBe(0);
  });

  test('leaves its copies in other queues untouched', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertQueue('q', { maxLength: 0, arguments: TO_DLX });
    await channel.assertQueue('copy');
    await fill(channel, 'q', ['a'], { BCC: 'copy', expiration: HOUR });
    await dead.take(1);
    const { properties } = await channel.get('copy');
    expect([properties.headers, properties.expiration]).toEqual([{}, String(HOUR)]);
  });

  test('is lost when a full classic queue refuses it', async ({ channel }) => {
    await channel.assertQueue('full', { maxLength: 1, overflow: 'reject-publish' });
    await channel.assertQueue('q', { maxLength: 0, ...toQueue('full') });
    expect(await offer(channel, 'q', ['a', 'b'])).toEqual(['a', 'b']);
    await settle(channel, 'q', 'full');
    expect(await contents(channel, 'full')).toEqual(['a']);
  });

  test('enters a full quorum queue regardless', async ({ channel }) => {
    await declare(channel, 'full', 'quorum', { 'x-max-length': 1, 'x-overflow': 'reject-publish' });
    await channel.assertQueue('q', { maxLength: 0, ...toQueue('full') });
    await fill(channel, 'q', ['a', 'b', 'c', 'd']);
    await reachesDepth(channel, 'full', 4);
  });

  test('starts a new history when a client publishes it again, since 4.0', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertQueue('first', { maxLength: 0, arguments: TO_DLX });
    await channel.assertQueue('second', { arguments: TO_DLX });
    await fill(channel, 'first', ['a']);
    const [{ properties }] = await dead.take(1);

    await fill(channel, 'second', ['a'], properties);
    const republished = await channel.get('second');
    expect(republished.properties.headers).toEqual(properties.headers);
    channel.reject(republished, false);
    const [letter] = await dead.take(1);
    expect(deaths(letter)).toEqual(['second rejected 1', ...(since('4.0') ? [] : ['first maxlen 1'])]);
    expect(header('x-first-death-queue')(letter)).toBe(since('4.0') ? 'second' : 'first');
  });

  test('counts on from the whole entries of a published x-death, until 4.0', async ({ channel }) => {
    const dead = await watchDeadLetters(channel);
    await channel.assertQueue('q', { arguments: TO_DLX });
    const whole = {
      count: 4,
      reason: 'rejected',
      queue: 'q',
      time: typed('timestamp', 9),
      exchange: 'x',
      'routing-keys': ['k'],
    };
    const published = [{ queue: 'partial', reason: 'expired' }, 'junk', whole];
    await fill(channel, 'q', ['a'], { headers: { 'x-death': published } });
    channel.reject(await channel.get('q'), false);
    const [letter] = await dead.take(1);
    expect(deaths(letter)).toEqual([since('4.0') ? 'q rejected 1' : 'q rejected 5']);
    expect(header('x-first-death-queue')(letter)).toBe(since('4.0') ? 'q' : undefined);
  });
});

test('naming a dead-letter exchange takes read on the queue and write on the exchange', async ({ target, attempt }) => {
  const login = { username: `${target.vhost}-user`, password: 'secret' };
  await target.addUser(login.username, login.password);
  const declareWith = async (permissions) => {
    await target.setPermissions(login.username, { configure: '.*', ...permissions });
    return attempt((channel) => channel.assertQueue('q', { arguments: TO_DLX }), login);
  };
  const refused = (access) =>
    `channel 403 queue.declare: ACCESS_REFUSED - ${access} in vhost 'V' refused for user 'V-user'`;
  expect(await declareWith({ read: '^$', write: '^$' })).toBe(refused("read access to queue 'q'"));
  expect(await declareWith({ read: '^q$', write: '^$' })).toBe(refused("write access to exchange 'dlx'"));
  expect(await declareWith({ read: '^q$', write: '^dlx$' })).toBe('accepted');
});
