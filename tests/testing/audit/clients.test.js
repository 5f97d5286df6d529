import amqp from 'amqplib';
import { audit } from 'leveret/testing';
import { test } from 'leveret/vitest';
import { describe, expect } from 'vitest';
import { declareRetryLoop, MINUTE, URL } from '../support.js';
import { attempt, DOORS, found, repeat } from './support.js';

describe.each(Object.entries(DOORS))('through %s', (_, connect) => {
  /** Runs `service` as a client, and closes it. */
  async function run(broker, service) {
    const client = await connect(broker);
    await service(client);
    await broker.idle();
    await client.close();
  }

  /** Has `handle` settle each delivery of `queue`, given how many there have been. */
  async function work({ channel }, queue, handle) {
    let deliveries = 0;
    await channel.prefetch(1);
    await channel.consume(queue, (message) => handle(message, ++deliveries), { consumerTag: 'worker' });
  }

  test('unroutable: a message that reached no queue', async ({ broker }) => {
    await run(broker, ({ publish }) => repeat(5, (index) => publish('amq.topic', `order.${index}`)));
    expect(audit(broker)).toMatchObject([
      {
        rule: 'unroutable',
        level: 'error',
        count: 5,
        vhost: '/',
        exchange: 'amq.topic',
        connection: expect.any(Number),
      },
    ]);
    expect(audit(broker)[0].detail.keys).toEqual(['order.0', 'order.1', 'order.2']);
  });

  test('unroutable: not one that is returned, goes to an alternate, or answers a client that left', async ({
    broker,
  }) => {
    broker.declareQueue('rest');
    broker.bindQueue('rest', 'amq.fanout', '');
    broker.declareExchange('shop', 'topic', { alternateExchange: 'amq.fanout' });
    let gone;
    await run(broker, async ({ declare }) => {
      gone = (await declare('', { exclusive: true })).queue;
    });
    await run(broker, async ({ publish }) => {
      await attempt(() => publish('amq.topic', 'order', { mandatory: true }));
      await publish('shop', 'order');
      await publish('', gone);
    });
    expect(broker.inspect('totals').unroutable).toBe(2);
    expect(found(broker)).toEqual([]);
  });

  test.for([
    ['order.placed', []],
    ['order.paid', [{ rule: 'dead-letter-lost', count: 2, queue: 'orders', detail: { key: 'order.paid' } }]],
  ])('dead-letter-lost: a dead letter with the key %s', async ([key, findings], { broker }) => {
    broker.declareQueue('parked');
    broker.bindQueue('parked', 'amq.direct', 'order.placed');
    await run(broker, async (client) => {
      await client.declare('orders', { autoDelete: true, deadLetterExchange: 'amq.direct' });
      await client.bind('orders', 'amq.topic', 'order.*');
      await work(client, 'orders', (message) => client.channel.reject(message, false));
      await repeat(2, () => client.publish('amq.topic', key));
    });
    expect(audit(broker)).toMatchObject(findings);
  });

  test('poison-loop: a message that is still being requeued', async ({ broker }) => {
    broker.declareQueue('jobs');
    broker.sendToQueue('jobs', 'poison');
    await run(broker, (client) =>
      work(client, 'jobs', async (message, deliveries) => {
        if (deliveries === 30) await client.channel.cancel('worker');
        client.channel.nack(message);
      }),
    );
    expect(audit(broker)).toMatchObject([{ rule: 'poison-loop', queue: 'jobs', count: 30 }]);
  });

  test.for([
    ['is acked after 30 tries', 30, {}, 'ack', []],
    ['is rejected after 30 tries', 30, {}, 'reject', ['discarded Discarded']],
    ['is acked only after 200 tries', 200, {}, 'ack', ['poison-loop RequeueLoop']],
    ['is rejected only after 200 tries', 200, {}, 'reject', ['poison-loop RequeueLoop', 'discarded Discarded']],
    ['has a time to live', 200, { messageTtl: MINUTE }, 'ack', []],
    [
      'has a delivery limit',
      200,
      { arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 150 } },
      'ack',
      ['discarded Discarded'],
    ],
  ])('poison-loop: a message that %s', async ([, tries, options, end, findings], { broker }) => {
    broker.declareQueue('jobs', options);
    broker.sendToQueue('jobs', 'poison');
    await run(broker, (client) =>
      work(client, 'jobs', (message, deliveries) => {
        if (deliveries < tries) client.channel.reject(message, true);
        else client.channel[end](message, false);
      }),
    );
    expect(found(broker)).toEqual(findings);
  });

  test.for([
    [25, []],
    [Number.POSITIVE_INFINITY, ['poison-loop RetryLoop']],
  ])('poison-loop: retries through a waiting queue, up to %d', async ([most, findings], { broker }) => {
    declareRetryLoop(broker, MINUTE);
    broker.sendToQueue('work', 'poison');
    await run(broker, async (client) => {
      await work(client, 'work', (message, tries) => client.channel[tries < most ? 'reject' : 'ack'](message, false));
      await broker.advance(30 * MINUTE);
    });
    expect(found(broker)).toEqual(findings);
  });

  test('refused: a second ack, each time that it is made', async ({ broker }) => {
    broker.declareQueue('jobs');
    await repeat(2, () =>
      run(broker, async ({ channel, publish }) => {
        await publish('', 'jobs');
        const message = await channel.get('jobs');
        channel.ack(message);
        await attempt(() => channel.ack(message));
      }),
    );
    expect(audit(broker)).toMatchObject([
      {
        rule: 'refused',
        count: 2,
        detail: { kind: 'ChannelClosed', code: 406, refusal: { kind: 'UnknownDeliveryTag' } },
      },
    ]);
  });

  test('refused: a misspelt exchange, a closed connection and an ack time-out', async ({ broker }) => {
    broker.declareQueue('jobs');
    broker.declareQueue('log', { arguments: { 'x-queue-type': 'stream' } });
    await run(broker, ({ publish }) => attempt(() => publish('shpo', 'order')));
    const { channel } = await connect(broker);
    await attempt(() => channel.purgeQueue('log'));
    await run(broker, async (client) => {
      await client.publish('', 'jobs');
      await client.channel.get('jobs');
      await broker.advance(31 * MINUTE);
    });
    expect(audit(broker)).toMatchObject([
      { count: 1, exchange: 'shpo', message: expect.stringContaining("404 NOT_FOUND - no exchange 'shpo'") },
      { count: 1, detail: { kind: 'ConnectionClosed', code: 540 } },
      { count: 1, queue: 'jobs', detail: { refusal: { kind: 'AckTimeout' } } },
    ]);
  });

  test("refused: not a passive declare's 404, a fault, or a call on the broker itself", async ({ broker }) => {
    await run(broker, ({ channel }) => attempt(() => channel.checkQueue('jobs')));
    await run(broker, ({ channel }) => attempt(() => channel.checkExchange('shop')));
    await attempt(() => broker.purgeQueue('jobs'));
    for (const fault of ['dropConnections', 'restart', 'refuseConnections']) {
      await connect(broker);
      broker.faults[fault]();
      await broker.idle();
    }
    expect(await attempt(() => connect(broker))).toBeDefined();
    expect(found(broker)).toEqual([]);
  });

  test.for([
    [{}, ['rejected', 'expired', 'maxlen']],
    [{ deadLetterExchange: '', deadLetterRoutingKey: 'parked' }, []],
  ])('discarded: from a queue with %j', async ([options, reasons], { broker }) => {
    broker.declareQueue('parked');
    await run(broker, async ({ channel, declare, publish }) => {
      await declare('jobs', { exclusive: true, maxLength: 2, messageTtl: MINUTE, ...options });
      await repeat(3, () => publish('', 'jobs'));
      channel.reject(await channel.get('jobs'), false);
      await broker.advance(MINUTE);
    });
    const finding = (reason) => ({ rule: 'discarded', level: 'advice', queue: 'jobs', count: 1, detail: { reason } });
    expect(audit(broker)).toMatchObject(reasons.map(finding));
  });

  test('not-persistent: only where a restart would keep the queue and lose the message', async ({ broker }) => {
    broker.declareQueue('jobs');
    broker.declareQueue('safe', { arguments: { 'x-queue-type': 'quorum' } });
    broker.sendToQueue('jobs', 'from the test');
    await run(broker, async ({ declare, publish }) => {
      await declare('mine', { exclusive: true });
      await publish('', 'jobs');
      await publish('', 'jobs', { persistent: false, replyTo: 'mine' });
      for (const queue of ['safe', 'mine']) await publish('', queue, { persistent: false });
    });
    expect(found(broker)).toEqual([]);
    await run(broker, ({ publish }) => repeat(2, () => publish('', 'jobs', { persistent: undefined })));
    expect(audit(broker)).toMatchObject([{ rule: 'not-persistent', queue: 'jobs', count: 2 }]);
  });

  test.for([
    ['jobs', 0, true, ['auto-ack AutoAck']],
    ['jobs', 0, false, ['no-prefetch NoPrefetch']],
    ['jobs', 10, false, []],
    ['mine', 0, true, []],
  ])('a consumer of %s with prefetch %d and noAck %s', async ([queue, prefetch, noAck, findings], { broker }) => {
    broker.declareQueue('jobs');
    broker.consume('jobs', () => {}, { noAck: true });
    await run(broker, async ({ channel, declare }) => {
      await declare('mine', { exclusive: true });
      await channel.prefetch(prefetch);
      await channel.consume(queue, () => {}, { noAck });
    });
    expect(found(broker)).toEqual(findings);
  });

  test('churn: a connection or a channel for each message', async ({ broker }) => {
    broker.declareQueue('jobs');
    await repeat(12, () => run(broker, ({ publish }) => publish('', 'jobs')));
    await run(broker, ({ open }) =>
      repeat(15, async () => {
        const { channel, publish } = await open();
        await publish('', 'jobs');
        await channel.close();
      }),
    );
    expect(audit(broker)).toMatchObject([
      { rule: 'churn', count: 12, detail: { kind: 'ConnectionChurn', client: 'guest' } },
      { rule: 'churn', count: 15, detail: { kind: 'ChannelChurn' } },
    ]);
  });

  test('churn: not a few short runs, many workers, or clients that were cut off', async ({ broker }) => {
    broker.declareQueue('jobs');
    broker.declareQueue('done');
    await repeat(3, () => run(broker, ({ publish }) => publish('', 'done')));
    await repeat(12, () =>
      run(broker, (client) => work(client, 'jobs', () => {}).then(() => client.publish('', 'done'))),
    );
    await repeat(12, async () => (await connect(broker)).publish('', 'done'));
    broker.faults.dropConnections();
    await broker.idle();
    expect(found(broker)).toEqual([]);
  });

  test('polling: asking an empty queue again and again, but not draining one', async ({ broker }) => {
    broker.declareQueue('jobs');
    await repeat(50, () => broker.sendToQueue('jobs', 'm'));
    const poll = (times) => run(broker, ({ channel }) => repeat(times, () => channel.get('jobs', { noAck: true })));
    await poll(51);
    expect(found(broker)).toEqual([]);
    await poll(20);
    expect(audit(broker)).toMatchObject([{ rule: 'polling', queue: 'jobs', count: 21 }]);
  });
});

test('no-confirms: a plain channel that publishes to a durable queue, open or closed', async ({ broker }) => {
  broker.declareQueue('jobs');
  const connection = await amqp.connect(URL, { clientProperties: { connection_name: 'checkout' } });
  const channel = await connection.createChannel();
  await channel.assertQueue('mine', { exclusive: true });
  channel.sendToQueue('mine', Buffer.from('m'));
  channel.sendToQueue('jobs', Buffer.from('m'), { replyTo: 'mine' });
  await broker.idle();
  expect(found(broker)).toEqual([]);

  await repeat(2, () => channel.sendToQueue('jobs', Buffer.from('m'), { persistent: true }));
  await broker.idle();
  const [{ id }] = broker.inspect('connections');
  const findings = [{ rule: 'no-confirms', count: 2, connection: id, exchange: '', detail: { client: 'checkout' } }];
  expect(audit(broker)).toMatchObject(findings);
  await connection.close();
  expect(audit(broker)).toMatchObject(findings);
});

test('a delayed message that routes nowhere, and a dead letter that is dropped as a cycle', async ({ broker }) => {
  broker.declareExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'direct' } });
  declareRetryLoop(broker, MINUTE);
  broker.bindQueue('work', 'later', 'work');
  broker.publish('later', 'wrok', 'm', { headers: { 'x-delay': 5 } });
  broker.sendToQueue('work', 'm', { expiration: 5 });
  await broker.advance(2 * MINUTE);
  expect(found(broker)).toEqual(expect.arrayContaining(['unroutable Unroutable', 'dead-letter-lost DeadLetterCycle']));
});

test('what is kept has a bound, whatever names clients use, and still counts everything', ({ broker }) => {
  const connection = broker.connect();
  for (let index = 0; index < 1000; index++) expect(() => connection.channel().purgeQueue(`q${index}`)).toThrow();
  broker.publish('amq.topic', 'order', 'm');
  const findings = audit(broker);
  expect(findings).toHaveLength(252);
  expect(findings[0].rule).toBe('unroutable');
  expect(findings.at(-1)).toMatchObject({ rule: 'refused', level: 'error', count: 750, detail: { kind: 'Unlisted' } });
});

test('a refusal that quotes a huge value is cut short', ({ broker }) => {
  const channel = broker.connect().channel();
  broker.declareQueue('jobs');
  expect(() => channel.declareQueue('jobs', { arguments: { 'x-overflow': 'x'.repeat(50_000) } })).toThrow();
  expect(audit(broker)).toMatchObject([{ rule: 'refused', detail: { code: 406 } }]);
  expect(JSON.stringify(audit(broker)).length).toBeLessThan(3000);
});

test('a longer run of retries that ended does not hide a loop that has not', async ({ broker }) => {
  broker.declareQueue('jobs');
  for (const body of ['slow', 'poison']) broker.sendToQueue('jobs', body);
  await repeat(50, () => broker.nack(broker.get('jobs')));
  broker.ack(broker.get('jobs'));
  await repeat(25, () => broker.nack(broker.get('jobs')));
  expect(audit(broker)).toMatchObject([{ rule: 'poison-loop', count: 25 }]);
});
