import { createRequire } from 'node:module';
import amqp from 'amqplib';
import { expect as jestExpect } from 'expect';
import { Broker } from 'leveret';
import { matchers } from 'leveret/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { declareRetryLoop, intercepted, MINUTE, newBroker, URL } from './support.js';

expect.extend(matchers);

function shop(options) {
  const broker = newBroker({ clock: 'manual', history: true, ...options });
  broker.declareExchange('shop', 'topic');
  broker.declareQueue('orders');
  broker.bindQueue('orders', 'shop', 'order.*');
  return broker;
}

function failureOf(assertion) {
  try {
    assertion();
  } catch (error) {
    return error.message;
  }
  throw new Error('the assertion passed');
}

describe('a pattern', () => {
  const order = { id: 7, at: new Date(0), lines: [{ sku: 'a', count: 2 }], note: null };
  const check = (pattern, body = order) => {
    const broker = shop();
    broker.publish('shop', 'order.placed', body, { persistent: true, headers: { tenant: 'north', raw: Buffer.of(1) } });
    return matchers.toHavePublished(broker, pattern);
  };

  describe.for([
    ['Vitest', expect],
    ['Jest', jestExpect],
  ])("with %s's asymmetric matchers", ([, asymmetric]) => {
    const { not } = asymmetric;

    test('a negated one for the body must hold of both the text and the JSON', () => {
      const passes = (body) => check({ body }).pass;
      expect([not.stringContaining('sku'), not.objectContaining({ id: 7 })].map(passes)).toEqual([false, false]);
      expect([not.stringContaining('card'), not.objectContaining({ id: 8 })].map(passes)).toEqual([true, true]);
    });

    test('one can stand for all the properties', () => {
      const passes = (persistent) => check({ properties: asymmetric.objectContaining({ persistent }) }).pass;
      expect([true, false].map(passes)).toEqual([true, false]);
    });
  });

  test.each([
    [{}],
    [{ exchange: 'shop', routingKey: /^order\./g, queue: 'orders', vhost: '/', times: 1 }],
    [{ body: order }],
    [{ body: { lines: [{ sku: 'a' }], gift: undefined } }],
    [{ body: JSON.stringify(order) }],
    [{ body: expect.objectContaining({ id: expect.any(Number) }) }],
    [{ body: expect.stringContaining('sku') }],
    [{ headers: { tenant: 'north', raw: Uint8Array.of(1) }, properties: { deliveryMode: 2 } }],
    [{ body: Buffer.of(0, 255) }, Uint8Array.of(0, 255)],
    [{ body: 0 }, 0],
    [{ body: '' }, ''],
  ])('matches: %j', (...[pattern, body]) => {
    expect(check(pattern, body).pass).toBe(true);
  });

  test.each([
    ["exchange is 'shop', not ''", { exchange: '' }],
    ['body.lines.0.count is 2, not 3', { body: { lines: [{ count: 3 }] } }],
    ['not []', { body: { lines: [] } }],
    ["body.id is 7, not '7'", { body: { id: '7' } }],
    ['body.note is null, not {}', { body: { note: {} } }],
    ['body.id is 7, not undefined', { body: { id: undefined } }],
    ["headers.tenant is 'north', not /south/", { headers: { tenant: /south/ } }],
    ["body is 'plain', not { id: 7 }", { body: { id: 7 } }, 'plain'],
    ['(2 bytes)', { body: Uint8Array.of(0, 1) }, Uint8Array.of(0, 255)],
    ['Expected 2 messages to have been published, but found 1.', { times: 2 }],
  ])('differs: %s', (...[why, pattern, body]) => {
    const { pass, message } = check(pattern, body);
    expect([pass, message()]).toEqual([false, expect.stringContaining(why)]);
  });
});

describe('a failure says what did happen', () => {
  test('toHavePublished explains the near miss', () => {
    const broker = shop();
    broker.publish('shop', 'order.eu.placed', { id: 7 });
    broker.publish('shop', 'order.placed', { id: 8 });
    expect(
      failureOf(() => expect(broker).toHavePublished({ queue: 'orders', body: { id: 7 } })),
    ).toMatchInlineSnapshot(`
      "Expected a message like { queue: 'orders', body: { id: 7 } } to have been published, but found none.

      Published:
        ✗ {"id":7} with key 'order.eu.placed' on 'shop'
          it did not reach queue 'orders'
          Key 'order.eu.placed' on exchange 'shop' reaches no queue.
            exchange 'shop'
              ✗ queue 'orders': \`order.*\` takes one word after \`order\`; this key has two
        ✗ {"id":8} with key 'order.placed' on 'shop'
          body.id is 8, not 7"
    `);
    expect(failureOf(() => expect(broker).not.toHavePublished({ body: { id: 8 } }))).toContain('✓ {"id":8}');
  });

  test('toHaveQueued tells where each message went', async () => {
    const broker = shop();
    declareRetryLoop(broker, 10 * MINUTE);
    broker.sendToQueue('work', 'one');
    broker.reject(broker.get('work'), false);
    await broker.advance(10 * MINUTE);
    expect(broker).toHaveQueued('work', [{ body: 'one' }]);
    expect(broker).toHaveQueued('work', 1);
    expect(broker).toHaveQueued('wait', []);
    expect(broker).not.toHaveQueued('work', []);
    expect(failureOf(() => expect(broker).toHaveQueued('work', [{ body: 'two' }]))).toMatchInlineSnapshot(`
      "Expected queue 'work' to hold [ { body: 'two' } ]. It has 1 ready message.

      In the queue:
        one with key 'work' on ''
          body is 'one', not 'two'

      What happened:
        one with key 'work' on ''
          +0 ms  published
          +0 ms  routed to 'work'
          +0 ms  delivered from 'work'
          +0 ms  rejected in 'work'
          +0 ms  dead-lettered from 'work' (rejected)
          +0 ms  routed to 'wait'
          +10 min  expired in 'wait'
          +10 min  dead-lettered from 'wait' (expired)
          +10 min  routed to 'work'"
    `);
  });

  test('toHaveDeadLettered points out a missing dead-letter exchange', () => {
    const broker = shop();
    broker.sendToQueue('orders', 'one');
    broker.reject(broker.get('orders'), false);
    expect(failureOf(() => expect(broker).toHaveDeadLettered({ queue: 'orders' }))).toMatchInlineSnapshot(`
      "Expected a message like { queue: 'orders' } to have been dead-lettered, but found none.

      Queue 'orders' has no dead-letter exchange.

      What happened:
        one with key 'orders' on ''
          +0 ms  published
          +0 ms  routed to 'orders'
          +0 ms  delivered from 'orders'
          +0 ms  rejected in 'orders'
          +0 ms  dropped in 'orders' (rejected)"
    `);
  });

  test('toHaveDeadLettered tells reasons and queues apart', async () => {
    const broker = shop();
    declareRetryLoop(broker, MINUTE);
    broker.sendToQueue('wait', 'one');
    await broker.advance(MINUTE);
    expect(broker).toHaveDeadLettered({ queue: 'wait', reason: 'expired', body: 'one', times: 1 });
    expect(failureOf(() => expect(broker).toHaveDeadLettered({ reason: 'rejected' }))).toContain("is 'expired', not");
    expect(failureOf(() => expect(broker).toHaveDeadLettered({ queue: 'work' }))).toContain("is 'wait', not 'work'");
  });

  test('toHaveNoUnacked names who holds what', async () => {
    const broker = shop();
    expect(broker).toHaveNoUnacked();
    for (const body of ['one', 'two', 'three']) broker.sendToQueue('orders', body);
    broker.get('orders');
    broker.consume('orders', (message) => message.text() === 'two' && broker.ack(message), { consumerTag: 'worker' });
    await broker.idle();
    expect(failureOf(() => expect(broker).toHaveNoUnacked())).toMatchInlineSnapshot(`
      "Expected no unacknowledged deliveries, but found 2.

      Held:
        queue 'orders'
          1 by consumer 'worker'
          1 from a get, or by a consumer since cancelled

      What happened:
        one with key 'orders' on ''
          +0 ms  published
          +0 ms  routed to 'orders'
          +0 ms  delivered from 'orders'
        three with key 'orders' on ''
          +0 ms  published
          +0 ms  routed to 'orders'
          +0 ms  delivered from 'orders'"
    `);
  });

  test('in bounded space, however much happened', () => {
    const broker = shop();
    for (let count = 0; count < 2000; count++) broker.sendToQueue('orders', 'x'.repeat(5000));
    expect(failureOf(() => expect(broker).toHaveQueued('orders', 1)).length).toBeLessThan(10_000);
    expect(failureOf(() => expect(broker).toHavePublished({ body: 'y' })).length).toBeLessThan(10_000);
  });
});

test("they find a queue in the vhost that a client's URL named", async () => {
  const broker = intercepted({ history: true });
  const channel = await (await amqp.connect(`${URL}/shop`)).createChannel();
  await channel.assertQueue('orders');
  channel.sendToQueue('orders', Buffer.from('one'));
  await broker.idle();
  expect(broker).toHaveQueued('orders', [{ body: 'one' }]);
  expect(broker).not.toHavePublished({ vhost: '/' });
  broker.declareQueue('orders');
  expect(() => expect(broker).toHaveQueued('orders', 1)).toThrow('pass { vhost }');
  expect(broker).toHaveQueued('orders', 1, { vhost: 'shop' });
});

test('a failure names the vhost of each message, once there are several', () => {
  const broker = shop();
  broker.sendToQueue('invoices', 'one');
  const failures = () => [
    failureOf(() => expect(broker).toHavePublished({ body: 'two' })),
    failureOf(() => expect(broker).toHaveDeadLettered()),
  ];
  for (const failure of failures()) expect(failure).toContain("one with key 'invoices' on ''\n");
  broker.addVhost('billing');
  for (const failure of failures()) expect(failure).toContain("one with key 'invoices' on '' in vhost '/'\n");
});

test('they work on a broker from the other build', () => {
  const broker = new (createRequire(import.meta.url)('leveret').Broker)({ history: true });
  broker.declareQueue('orders');
  broker.sendToQueue('orders', 'one');
  expect(broker).toHavePublished({ body: 'one' });
});

test('a mistake throws, so that it cannot pass under .not', () => {
  const broker = shop({ history: 4 });
  expect(() => expect({}).not.toHavePublished()).toThrow('must be a Broker');
  expect(() => expect(broker).not.toHavePublished({ key: 'a' })).toThrow("unknown option 'key'");
  expect(() => expect(broker).not.toHaveQueued('order', 1)).toThrow("no queue 'order'; the queues are [ 'orders' ]");
  expect(() => expect(broker).not.toHaveQueued('orders', ['one'])).toThrow('messages[0] must be an object');
  expect(() => expect(broker).toHaveNoUnacked({ vhost: 'nowhere' })).toThrow("no vhost 'nowhere'");
  expect(() => expect(broker).not.toHavePublished({ vhost: 'nowhere' })).toThrow("no vhost 'nowhere'");
  expect(() => expect(newBroker()).not.toHaveDeadLettered()).toThrow('{ history: true }');
  for (const body of ['one', 'two', 'three']) broker.sendToQueue('orders', body);
  expect(broker).toHavePublished({ body: 'three' });
  expect(() => expect(broker).not.toHavePublished({ body: 'one' })).toThrow('the history has lost its oldest events');
});

test('a restored broker knows when its history has lost dead letters', () => {
  const original = newBroker();
  original.declareQueue('jobs', { deadLetterExchange: 'amq.fanout' });
  for (const body of ['one', 'two']) original.sendToQueue('jobs', body);
  const broker = Broker.restore(original.snapshot(), { history: 2 });
  onTestFinished(() => broker.close());
  broker.reject(broker.get('jobs'), false);
  broker.reject(broker.get('jobs'), false);
  expect(() => expect(broker).not.toHaveDeadLettered({ body: 'one' })).toThrow('has lost its oldest events');
});

describe('a mistake in the topology or the pattern does not pass', () => {
  test('a message that is lost to a missing dead-letter exchange was not dead-lettered', () => {
    const broker = shop();
    broker.declareQueue('jobs', { deadLetterExchange: 'dlx' });
    const rejectOne = (body) => broker.sendToQueue('jobs', body) && broker.reject(broker.get('jobs'), false);
    rejectOne('lost');
    expect(failureOf(() => expect(broker).toHaveDeadLettered())).toContain("there is no dead-letter exchange 'dlx'");
    broker.declareExchange('dlx', 'fanout');
    broker.bindQueue('orders', 'dlx');
    rejectOne('kept');
    expect(broker).toHaveDeadLettered({ queue: 'jobs', times: 1 });
  });

  test('a misspelt name throws, even under not', () => {
    const not = () => expect(shop()).not;
    expect(() => not().toHaveDeadLettered({ queue: 'ordres' })).toThrow(
      "no queue 'ordres'; the queues are [ 'orders' ]",
    );
    expect(() => not().toHavePublished({ queue: 'ordres' })).toThrow("no queue 'ordres'");
    expect(() => not().toHavePublished({ exchange: 'shpo' })).toThrow("no exchange 'shpo'");
    expect(() => not().toHavePublished({ properties: { mesageId: '7' } })).toThrow("unknown property 'mesageId'");
  });

  test('a queue that has been deleted since is no misspelling', () => {
    const broker = shop();
    broker.sendToQueue('orders', 'one');
    broker.deleteQueue('orders');
    expect(broker).not.toHaveDeadLettered({ queue: 'orders' });
  });

  test('properties match as they were given to publish', () => {
    const broker = shop();
    broker.sendToQueue('orders', 'kept', { persistent: true, expiration: 500 });
    broker.sendToQueue('orders', 'transient');
    expect(broker).toHaveQueued('orders', [
      { properties: { persistent: true, expiration: 500 } },
      { properties: { persistent: false } },
    ]);
    expect(broker).toHavePublished({ properties: { persistent: true }, times: 1 });
  });
});

test.for(['amqplib', 'the class'])('a failure says so if handlers of %s were still at work', async (client) => {
  const broker = client === 'amqplib' ? intercepted({ history: true }) : newBroker({ history: true });
  broker.declareQueue('jobs');
  if (client === 'amqplib') await (await (await amqp.connect(URL)).createChannel()).consume('jobs', () => {});
  else broker.consume('jobs', () => {});
  broker.sendToQueue('jobs', 'resize');

  const failure = () => failureOf(() => expect(broker).toHavePublished({ routingKey: 'done' }));
  expect(failure()).toContain('Await broker.idle()');
  await broker.idle();
  expect(failure()).not.toContain('Await broker.idle()');
});
