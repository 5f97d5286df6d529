import { BrokerError } from 'leveret';
import { describe, expect } from 'vitest';
import { collect, expectRefusal, open, queueInfo, ready, send, test, thrownBy } from './fixtures.js';

describe('exchanges', () => {
  test("a refusal is a BrokerError with RabbitMQ's code and text", ({ broker }) => {
    const error = thrownBy(() => broker.checkExchange('x'));
    expect(error).toBeInstanceOf(BrokerError);
    expect(error).toMatchObject({ code: 404, message: "NOT_FOUND - no exchange 'x' in vhost '/'" });
    expectRefusal(() => broker.publish('x', '', ''), 404, error.message);
  });

  test('an unknown type and a reserved name are refused', ({ broker }) => {
    expectRefusal(() => broker.declareExchange('x', 'topik'), 406, 'topik');
    expectRefusal(() => broker.declareExchange('amq.mine', 'topic'), 403, 'reserved prefix');
    expectRefusal(() => broker.deleteExchange('amq.topic'), 403);
  });

  test('an internal one takes messages only from exchanges', ({ broker }) => {
    broker.declareExchange('x', 'fanout', { internal: true });
    broker.bindExchange('x', 'amq.fanout');
    broker.bindQueue('q', 'x');
    expectRefusal(() => broker.publish('x', '', ''), 403, 'internal exchange');
    expect(broker.publish('amq.fanout', '', '')).toBe(1);
  });

  test('an auto-delete one goes with its last binding', ({ broker }) => {
    broker.declareExchange('x', 'direct', { autoDelete: true });
    for (const key of 'ab') broker.bindQueue('q', 'x', key);
    broker.unbindQueue('q', 'x', 'a');
    broker.checkExchange('x');
    broker.unbindQueue('q', 'x', 'b');
    expectRefusal(() => broker.checkExchange('x'), 404);
  });

  test('deleting takes the bindings too, unless ifUnused', ({ broker }) => {
    broker.declareExchange('x', 'fanout');
    broker.bindQueue('q', 'x');
    expectRefusal(() => broker.deleteExchange('x', { ifUnused: true }), 406, 'in use');
    broker.deleteExchange('x');
    broker.declareExchange('x', 'fanout');
    expect(broker.publish('x', '', '')).toBe(0);
  });
});

describe('queues', () => {
  test('declaring and checking count ready messages and consumers', ({ broker }) => {
    send(broker, 'abc');
    collect(broker, { prefetch: 1 });
    broker.flush();
    const status = { queue: 'q', messageCount: 2, consumerCount: 1 };
    expect([broker.declareQueue('q'), broker.checkQueue('q')]).toEqual([status, status]);
  });

  test('the broker names them, the same way for the same seed', () => {
    const [one, same, other] = [1, 1, 2].map((seed) => open({ seed }).declareQueue().queue);
    expect(one).toMatch(/^amq\.gen-[\w-]{22}$/);
    expect([same === one, other === one]).toEqual([true, false]);
  });

  test('an exclusive one belongs to its connection and goes with it', ({ broker, channel }) => {
    const owner = broker.connect();
    owner.channel().declareQueue('mine', { exclusive: true });
    owner.channel().checkQueue('mine');
    expect(channel.sendToQueue('mine', 'anyone may publish')).toBe(1);
    expectRefusal(() => channel.get('mine'), 405, 'exclusive access');
    owner.close();
    expectRefusal(() => broker.checkQueue('mine'), 404);
  });

  test('an auto-delete one goes with its last consumer', ({ broker }) => {
    broker.declareQueue('brief', { autoDelete: true });
    const [first, second] = [1, 2].map(() => broker.consume('brief', () => {}));
    first.cancel();
    expect(broker.checkQueue('brief').consumerCount).toBe(1);
    second.cancel();
    expectRefusal(() => broker.checkQueue('brief'), 404);
  });

  test('purging spares unacknowledged messages', ({ broker }) => {
    send(broker, 'abc');
    const held = broker.get('q');
    expect(broker.purgeQueue('q')).toEqual({ messageCount: 2 });
    broker.nack(held);
    expect(ready(broker)).toEqual(['a']);
  });

  test('deleting can be conditional', ({ broker }) => {
    send(broker, 'ab');
    expectRefusal(() => broker.deleteQueue('q', { ifEmpty: true }), 406, 'not empty');
    collect(broker, { prefetch: 1 });
    broker.flush();
    expectRefusal(() => broker.deleteQueue('q', { ifUnused: true }), 406, 'in use');
    expect([broker.deleteQueue('q'), broker.deleteQueue('q')]).toEqual([{ messageCount: 1 }, { messageCount: 0 }]);
  });

  test('names that mean something to JavaScript are only names', ({ broker }) => {
    for (const name of ['__proto__', 'constructor', '🐇'.repeat(63), '\uFEFFq', 'a\0b']) {
      expect(broker.declareQueue(name).queue).toBe(name);
      broker.sendToQueue(name, 'm');
      expect(broker.get(name).routingKey).toBe(name);
    }
  });

  test.for(['v', { a: 1 }])('an argument named __proto__ is inspected and exported: %j', (value, { broker }) => {
    const given = [['__proto__', value]];
    broker.declareQueue('named');
    broker.bindQueue('named', 'amq.headers', '', Object.fromEntries(given));
    for (const bindings of [broker.inspect('bindings'), broker.exportDefinitions().bindings]) {
      expect(Object.entries(bindings.find(({ source }) => source === 'amq.headers').arguments)).toEqual(given);
    }
  });
});

describe('declaring again with other settings', () => {
  test('is refused by default', ({ broker }) => {
    broker.declareExchange('x', 'topic');
    expectRefusal(() => broker.declareExchange('x', 'direct'), 406, "inequivalent arg 'type'");
    expectRefusal(() => broker.declareQueue('q', { durable: false }), 406, "inequivalent arg 'durable'");
    expectRefusal(() => broker.declareQueue('q', { maxLength: 1 }), 406, "inequivalent arg 'x-max-length'");
  });

  test("changes nothing under redeclare: 'ignore'", () => {
    const broker = open({ redeclare: 'ignore' });
    broker.declareExchange('x', 'topic');
    broker.declareQueue('q');
    const before = broker.exportDefinitions();
    broker.declareExchange('x', 'direct');
    broker.declareQueue('q', { durable: false, maxLength: 0 });
    expect(broker.exportDefinitions()).toEqual(before);
  });
});

test('inspect is plain data about everything', ({ broker, channel }) => {
  channel.bindQueue('q', 'amq.topic', 'a.#', { note: 1 });
  send(channel, ['one', 'two', 'three']);
  const messages = collect(channel, { prefetch: 1, consumerTag: 'c' });
  broker.flush();
  channel.ack(messages[0]);
  broker.flush();
  const view = broker.inspect();
  expect(JSON.parse(JSON.stringify(view))).toEqual(view);
  expect(view).toMatchObject({
    totals: { published: 3, ready: 1, unacked: 1 },
    vhosts: [{ name: '/' }],
    connections: [{ user: 'guest', vhost: '/', channels: 1 }],
    channels: [{ number: 1, consumers: 1, unacked: 1 }],
    consumers: [{ consumerTag: 'c', queue: 'q', prefetch: 1, unacked: 1 }],
  });
  expect(view.bindings).toContainEqual(
    expect.objectContaining({ source: 'amq.topic', destination: 'q', routingKey: 'a.#', arguments: { note: 1 } }),
  );
  expect(queueInfo(broker)).toMatchObject({ durable: true, readyBytes: 5, counters: { delivered: 2, acked: 1 } });
});
