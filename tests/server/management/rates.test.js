import { expect, test } from 'vitest';
import { apiAt, connect, EVERYTHING, eventually, newBroker, range, serve } from '../helpers.js';

const [SECOND, MINUTE] = [1000, 60_000];

/** Its clock stands at a whole ten minutes, so that every sample's time is known. */
async function sampled() {
  const broker = newBroker({ clock: 'manual' });
  await broker.advance(10 * MINUTE - (broker.inspect().totals.now % (10 * MINUTE)));
  const served = await serve(broker);
  const get = async (path) => (await served.api(`GET ${path}`)).body;
  return {
    ...served,
    get,
    start: broker.inspect().totals.now,
    send(queue, count) {
      for (const _ of range(count)) broker.sendToQueue(queue, 'job');
    },
    /** The request makes sure that the round is over. */
    async pass(ms = 5 * SECOND) {
      await broker.advance(ms);
      await get('exchanges/%2F/amq.default');
    },
  };
}

test('a rate is the change over the last interval, and counts are current', async () => {
  const { broker, get, send, pass } = await sampled();
  broker.declareQueue('jobs');
  expect(await get('queues/%2F/jobs')).not.toHaveProperty('message_stats');
  send('jobs', 50);
  expect(await get('queues/%2F/jobs')).toMatchObject({ message_stats: { publish: 50, publish_details: { rate: 0 } } });
  await pass();
  const published = { publish: 50, publish_details: { rate: 10 } };
  const queue = { messages_details: { rate: 10 }, message_stats: published };
  expect(await get('queues/%2F/jobs')).toMatchObject(queue);
  expect(await get('queues')).toMatchObject([queue]);
  expect(await get('vhosts')).toMatchObject([queue]);
  expect(await get('vhosts/%2F')).toMatchObject(queue);
  expect(await get('overview')).toMatchObject({ message_stats: published, queue_totals: { messages: 50 } });
  expect((await get('exchanges/%2F/amq.default')).message_stats).toEqual({
    publish_in: 50,
    publish_in_details: { rate: 10 },
    publish_out: 50,
    publish_out_details: { rate: 10 },
  });

  broker.purgeQueue('jobs');
  await pass();
  expect(await get('queues/%2F/jobs')).toMatchObject({
    messages_details: { rate: -10 },
    message_stats: { publish: 50, publish_details: { rate: 0 } },
  });
  expect(await get('queues/%2F/jobs?disable_stats=true')).not.toHaveProperty('message_stats');
});

test('what was there before HTTP began is no burst', async () => {
  const broker = newBroker({ clock: 'manual' });
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'old');
  const { api } = await serve(broker);
  await broker.advance(5 * SECOND);
  expect((await api('GET queues')).body).toMatchObject([
    { message_stats: { publish: 1, publish_details: { rate: 0 } } },
  ]);
});

test('samples come newest first, and go back no further than the server', async () => {
  const { broker, get, send, pass, start } = await sampled();
  broker.declareQueue('jobs');
  for (const count of [10, 0, 20]) {
    send('jobs', count);
    await pass();
  }
  const samples = [30, 10, 10, 0].map((sample, index) => ({ sample, timestamp: start + (3 - index) * 5 * SECOND }));
  const details = { rate: 4, avg: 12.5, avg_rate: 2, samples };
  const queue = await get('queues/%2F/jobs?lengths_age=60&lengths_incr=5');
  expect(queue.messages_ready_details).toEqual(details);
  expect(queue.message_stats.publish_details).toEqual({ rate: 4 });
  expect((await get('overview?msg_rates_age=60&msg_rates_incr=5')).message_stats.publish_details).toEqual(details);
  expect((await get('queues?lengths_age=5&lengths_incr=5'))[0].messages_details.samples).toEqual(samples.slice(0, 2));
});

test('old samples are thinned to minutes, and only the overview keeps those over an hour old', async () => {
  const { broker, get, send, pass } = await sampled();
  broker.declareQueue('jobs');
  for (const _ of range(80 * 2)) {
    send('jobs', 1);
    await pass(30 * SECOND);
  }
  const lengths = async (path, age, incr) => {
    const answer = await get(`${path}?lengths_age=${age}&lengths_incr=${incr}`);
    return (answer.queue_totals ?? answer).messages_details.samples.map(({ sample }) => sample);
  };
  expect(await lengths('queues/%2F/jobs', 600, 30)).toEqual(range(21).map((step) => 160 - step));
  expect(await lengths('queues/%2F/jobs', 3600, 60)).toEqual(range(61).map((step) => 160 - 2 * step));
  expect((await lengths('queues/%2F/jobs', 1230, 30)).slice(-2)).toEqual([120, 118]);
  expect(await lengths('queues/%2F/jobs', 86_400, 600)).toEqual([160, 140, 120, 100, 80, 60, 40]);
  expect(await lengths('overview', 86_400, 600)).toEqual([160, 140, 120, 100, 80, 60, 40, 20, 0]);
});

test('a list sorts by a rate or a count', async () => {
  const { broker, get, send, pass } = await sampled();
  for (const name of ['a', 'b', 'c']) broker.declareQueue(name);
  send('a', 100);
  await pass();
  send('b', 5);
  send('c', 10);
  broker.purgeQueue('a');
  await pass();
  const names = async (query) => (await get(`queues?page=1&${query}`)).items.map(({ name }) => name).join('');
  expect(await names('sort=message_stats.publish_details.rate&sort_reverse=true')).toBe('cba');
  expect(await names('sort=messages_details.rate')).toBe('abc');
  expect(await names('sort=message_stats.publish')).toBe('bca');
});

test('a queue that is declared anew starts afresh, and the overview keeps what the old one did', async () => {
  const { broker, get, send, pass } = await sampled();
  broker.declareQueue('jobs');
  send('jobs', 50);
  broker.ack(broker.get('jobs'));
  await pass();
  broker.deleteQueue('jobs');
  broker.declareQueue('jobs');
  send('jobs', 5);
  await pass();
  expect((await get('queues/%2F/jobs')).message_stats).toMatchObject({
    publish: 5,
    publish_details: { rate: 1 },
    ack: 0,
  });
  expect(await get('overview')).toMatchObject({
    message_stats: { publish: 55, publish_details: { rate: 1 }, ack: 1 },
    churn_rates: { queue_created: 2, queue_deleted: 1, queue_deleted_details: { rate: 0.2 } },
  });
});

test('a reset makes no negative rate', async () => {
  const { broker, get, send, pass } = await sampled();
  broker.declareQueue('jobs');
  send('jobs', 50);
  await pass();
  broker.reset();
  await pass();
  expect((await get('overview')).message_stats).toMatchObject({ publish: 0, publish_details: { rate: 0 } });
});

test('a large broker is sampled less often, and its rates stay right', async () => {
  const { broker, get, pass } = await sampled();
  for (const index of range(21_000)) {
    broker.declareQueue(`q${index}`);
    broker.bindQueue(`q${index}`, 'amq.fanout');
  }
  const after = async (count) => {
    for (const _ of range(count)) broker.publish('amq.fanout', '', 'job');
    await pass();
    return (await get('queues/%2F/q7')).message_stats.publish_details.rate;
  };
  expect([await after(1), await after(2), await after(3)]).toEqual([0.2, 0.2, 0.5]);
});

test('the overview has only the vhosts that the user may see', async () => {
  const { broker, httpUrl, send, pass } = await sampled();
  broker.addVhost('other');
  broker.addUser('ann', 'secret', { tags: ['management'] });
  broker.setPermissions('ann', 'other', EVERYTHING);
  broker.declareQueue('jobs');
  send('jobs', 50);
  await pass();
  const { body } = await apiAt(httpUrl, 'ann:secret')('GET overview');
  expect(body).toMatchObject({
    message_stats: { publish: 0, publish_details: { rate: 0 } },
    queue_totals: { messages: 0 },
  });
});

test('channels have rates of messages, and connections of bytes', async () => {
  const { broker, get, url, pass } = await sampled();
  const { channel } = await connect(url);
  broker.declareQueue('jobs');
  await pass();
  const [before] = await get('connections');
  for (const _ of range(10)) channel.sendToQueue('jobs', Buffer.alloc(1000));
  await channel.waitForConfirms();
  await pass();
  const stats = { publish: 10, publish_details: { rate: 2 }, confirm: 10, confirm_details: { rate: 2 } };
  const [{ name }] = await get('channels');
  expect(await get(`channels/${encodeURIComponent(name)}`)).toMatchObject({
    messages_unconfirmed: 0,
    message_stats: stats,
  });
  const after = await get(`connections/${encodeURIComponent(before.name)}`);
  expect(after.recv_oct - before.recv_oct).toBeGreaterThan(10_000);
  expect(after.send_oct).toBeGreaterThan(before.send_oct);
  expect(after.recv_oct_details).toEqual({ rate: (after.recv_oct - before.recv_oct) / 5 });
});

test('with the system’s clock, samples are taken while nobody asks', async () => {
  const { broker, api } = await serve();
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'job');
  const { now } = broker.inspect().totals;
  const next = now - (now % (5 * SECOND)) + 5 * SECOND;
  await eventually(() => expect(broker.inspect().totals.now).toBeGreaterThan(next + 2 * SECOND));
  broker.purgeQueue('jobs');
  const { body } = await api('GET queues/%2F/jobs?lengths_age=60&lengths_incr=5');
  expect(body.messages_details.samples).toContainEqual({ sample: 1, timestamp: next });
});
