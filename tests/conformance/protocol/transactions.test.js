import { expect } from 'vitest';
import { names, test } from './fixtures.js';
import { message, method } from './frames.js';

const [select, commit, rollback] = ['tx.select', 'tx.commit', 'tx.rollback'].map((name) => method(name));
const toQueue = (content) => message({ routingKey: 'q' }, content);
const get = method('basic.get', { queue: 'q' });
const ack = (deliveryTag) => method('basic.ack', { deliveryTag });
const failed = (name, detail) => `channel 406 ${name}: PRECONDITION_FAILED - ${detail}`;

/** Sends frames and a commit, and gives what arrives before commit-ok. Nothing else may be sent meanwhile. */
async function committed(client, ...frames) {
  client.write(...frames, commit);
  const received = [];
  for (let next = await client.next(); next.name !== 'tx.commit-ok'; next = await client.next()) {
    expect(next.name).not.toMatch(/close|hang-up/);
    received.push(next);
  }
  return received;
}

/** Gets all that is ready in `q`, with a `*` after each redelivered body. */
async function ready(client) {
  const next = await client.call('basic.get', { queue: 'q', noAck: true });
  return next.name === 'basic.get-ok' ? [next.body + (next.redelivered ? '*' : ''), ...(await ready(client))] : [];
}

test('publishes wait for the commit, and a rollback drops them', async ({ client }) => {
  await client.replies(select, toQueue('dropped'), rollback, toQueue('a'), select, toQueue('b'));
  expect(await ready(client)).toEqual([]);
  expect(await committed(client)).toEqual([]);
  await committed(client, toQueue('c'));
  expect(await ready(client)).toEqual(['a', 'b', 'c']);
});

test('a message is routed when published, and returned at the commit', async ({ client }) => {
  const received = await client.replies(
    select,
    message({ exchange: 'amq.fanout', mandatory: true }, 'too early'),
    method('queue.bind', { queue: 'q', exchange: 'amq.fanout' }),
    message({ exchange: 'amq.fanout', mandatory: true }, 'routed'),
  );
  expect(names(received)).toEqual(['tx.select-ok', 'queue.bind-ok']);
  expect(await committed(client)).toMatchObject([{ name: 'basic.return', body: 'too early' }]);
  expect(await ready(client)).toEqual(['routed']);
});

test('acks and rejects wait for the commit', async ({ client }) => {
  await client.replies(
    toQueue('a'),
    toQueue('b'),
    get,
    get,
    select,
    ack(1),
    method('basic.reject', { deliveryTag: 2, requeue: true }),
  );
  expect(await ready(client)).toEqual([]);
  await committed(client);
  await client.call('basic.recover', { requeue: true });
  expect(await ready(client)).toEqual(['b*']);
});

test('a rollback makes messages unacknowledged again, without requeueing them', async ({ client }) => {
  await client.replies(toQueue('a'), toQueue('b'), get, get, select, ack(2), ack(1), rollback);
  expect(await ready(client)).toEqual([]);
  await committed(client, ack(1));
  await client.call('basic.recover', { requeue: true });
  expect(await ready(client)).toEqual(['b*']);
});

test('an uncommitted ack frees no prefetch', async ({ client }) => {
  await client.replies(toQueue('a'), toQueue('b'), select, method('basic.qos', { prefetchCount: 1 }));
  client.write(method('basic.consume', { queue: 'q', noWait: true }));
  expect(await client.next()).toMatchObject({ body: 'a' });
  client.write(ack(1));
  expect(await client.call('queue.declare', { queue: 'q', passive: true })).toMatchObject({ messageCount: 1 });
  client.write(commit);
  expect(names([await client.next(), await client.next()]).sort()).toEqual(['basic.deliver', 'tx.commit-ok']);
});

test('closing the channel rolls back', async ({ client, open }) => {
  await client.replies(toQueue('a'), get, select, ack(1), toQueue('dropped'));
  const heir = await open();
  await heir.call('basic.consume', { queue: 'q' });
  await client.call('channel.close');
  expect(await heir.next()).toMatchObject({ body: 'a', redelivered: true });
  expect(await heir.call('basic.get', { queue: 'q' })).toMatchObject({ name: 'basic.get-empty' });
});

test('faults are refused at once, not at the commit', ({ client: _, refusals }) =>
  refusals([
    [commit, failed('tx.commit', 'channel is not transactional')],
    [rollback, failed('tx.rollback', 'channel is not transactional')],
    [[method('confirm.select'), select], failed('tx.select', 'cannot switch from confirm to tx mode')],
    [[select, method('confirm.select')], failed('confirm.select', 'cannot switch from tx to confirm mode')],
    [[toQueue('a'), get, select, ack(1), ack(1)], failed('basic.ack', 'unknown delivery tag 1')],
    [[select, message({ exchange: 'x' })], "channel 404 basic.publish: NOT_FOUND - no exchange 'x' in vhost 'V'"],
  ]));
