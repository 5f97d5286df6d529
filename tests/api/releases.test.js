// Choosing a release. What each one does on the wire is in the conformance suite.
import { Broker } from 'leveret';
import { describe, expect, onTestFinished, test } from 'vitest';
import { newLocation } from '../storage/support/directory.js';
import { collect, expectRefusal, open, queueInfo, ready, texts, thrownBy } from './fixtures.js';

const RETRY = { 'x-delayed-retry-type': 'all', 'x-delayed-retry-min': 1000, 'x-delayed-retry-max': 60_000 };
const counts = ({ properties: { headers } }) => [headers?.['x-acquired-count'], headers?.['x-delivery-count']];

function withQuorumQueue(rabbitmq, args) {
  const broker = open({ rabbitmq, clock: 'manual', seed: 1 });
  broker.declareQueue('q', { type: 'quorum', arguments: args });
  broker.sendToQueue('q', 'a');
  return broker;
}

test.for([
  [undefined, '4.2.9'],
  ['3.13', '3.13.7'],
  ['4.2', '4.2.9'],
  ['4.3', '4.3.5'],
])('rabbitmq: %s is version %s', ([rabbitmq, version]) => {
  expect(open({ rabbitmq }).exportDefinitions().rabbitmq_version).toBe(version);
});

test('any other release is a RangeError that lists the choices', async () => {
  const snapshot = open().snapshot();
  for (const rabbitmq of ['4.1', '4.3.5', '', 4.3, null]) {
    const errors = [
      thrownBy(() => new Broker({ rabbitmq })),
      thrownBy(() => Broker.restore(snapshot, { rabbitmq })),
      await Broker.open(newLocation(), { rabbitmq }).catch((error) => error),
    ];
    for (const error of errors) {
      expect(error).toBeInstanceOf(RangeError);
      expect(error.message).toMatch(/rabbitmq.*'3\.13'.*'4\.2'.*'4\.3'/);
    }
  }
});

test('a switch must be a known one, and true or false', () => {
  expect(() => new Broker({ permitDeprecated: { transient_queues: true } })).toThrow(/transient_queues/);
  expect(() => new Broker({ permitDeprecated: { global_qos: 'yes' } })).toThrow(TypeError);
});

test('as 3.13, the class takes a body of 128 MiB and gives it back', () => {
  const broker = open({ rabbitmq: '3.13' });
  const body = new Uint8Array(2 ** 27 + 1);
  broker.declareQueue('q');
  expectRefusal(() => broker.sendToQueue('q', body), 406, 'configured max size 134217728');
  broker.sendToQueue('q', body.subarray(1));
  expect(broker.get('q').body.length).toBe(2 ** 27);
});

describe('the class, as 4.3', () => {
  test('is told in full how to permit a transient queue, and carries on', () => {
    const broker = open({ rabbitmq: '4.3' });
    const advice = 'deprecated_features.permit.transient_nonexcl_queues = true';
    expectRefusal(() => broker.declareQueue('q', { durable: false }), 541, advice);
    expect(broker.declareQueue('q').queue).toBe('q');
  });

  test('tells a nack from a reject, on any channel', async () => {
    const broker = withQuorumQueue('4.3');
    const channel = broker.connect().channel();
    broker.nack(broker.get('q'));
    broker.reject(broker.get('q'));
    channel.nack(channel.get('q'));
    channel.reject(channel.get('q'));
    expect(broker.peek('q').map(counts)).toEqual([[4, 2]]);
    const messages = collect(broker);
    await broker.idle();
    expect(messages.map(counts)).toEqual([[4, 2]]);
  });

  test('shows a message that waits to be retried apart from the ready ones', async () => {
    const broker = withQuorumQueue('4.3', RETRY);
    broker.reject(broker.get('q'));
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 0, delayed: 1 });
    await broker.advance(999);
    expect(ready(broker)).toEqual([]);
    await broker.advance(1);
    expect(queueInfo(broker)).toMatchObject({ ready: 1, delayed: 0 });
  });

  test('gives back the memory of a waiting message whose queue goes', () => {
    const broker = open({ rabbitmq: '4.3', clock: 'manual' });
    const before = broker.inspect('totals').memoryUsed;
    broker.declareQueue('q', { type: 'quorum', arguments: RETRY });
    broker.sendToQueue('q', new Uint8Array(100_000));
    broker.nack(broker.get('q'));
    broker.deleteQueue('q');
    expect(broker.inspect('totals').memoryUsed).toBe(before);
  });

  test('ends a late consumer for good, and takes its late ack', async () => {
    const broker = withQuorumQueue('4.3', { 'x-consumer-timeout': 1000 });
    let cancels = 0;
    const messages = collect(broker, { onCancel: () => cancels++ });
    await broker.advance(1000);
    broker.ack(messages[0]);
    await broker.idle();
    expect([cancels, texts(messages), broker.peek('q').map(counts)]).toEqual([1, ['a'], [[1, undefined]]]);
  });

  test('has no delayed exchange', () => {
    const declare = () =>
      open({ rabbitmq: '4.3' }).declareExchange('x', 'x-delayed-message', {
        arguments: { 'x-delayed-type': 'direct' },
      });
    expectRefusal(declare, 406, "unknown exchange type 'x-delayed-message'");
  });
});

describe('a definitions file', () => {
  const queues = [{ name: 'q' }];
  test.for([
    [{ queues: [...queues, { name: 'pidbox', durable: false }] }, /queues\[1\] 'pidbox'.*transient_nonexcl_queues/],
    [{ queues: [{ name: 'old', arguments: { 'x-queue-version': 1 } }] }, /queues\[0\] 'old'.*queue version/],
    [
      { queues, bindings: [{ source: 'amq.topic', destination: 'q', routing_key: '#.#.#' }] },
      /bindings\[0\].*at most 2/,
    ],
    [
      { exchanges: [{ name: 'later', type: 'x-delayed-message', arguments: { 'x-delayed-type': 'topic' } }] },
      /exchanges\[0\] 'later'.*x-delayed-message/,
    ],
    [
      { policies: [{ name: 'home', pattern: '', definition: { 'queue-master-locator': 'random' } }] },
      /policies\[0\] 'home'.*not permitted/s,
    ],
  ])('that only 4.3 refuses is refused by the name of its entry: %#', ([definitions, message]) => {
    expect(open().importDefinitions(definitions).warnings).toEqual([]);
    const broker = open({ rabbitmq: '4.3' });
    expect(() => broker.importDefinitions(definitions)).toThrow(message);
    expect(broker.inspect('queues')).toEqual([]);
  });

  test('says that it left out an exchange of a later release', () => {
    expect(open().importDefinitions({ exchanges: [{ name: 'x', type: 'x-modulus-hash' }] }).warnings).toEqual([
      "exchanges[0] 'x': left out with its bindings, as RabbitMQ 4.2 has no x-modulus-hash exchange",
    ]);
  });

  test.for([
    ['3.13', { 'ha-mode': 'all' }],
    ['4.3', { 'delayed-retry-type': 'all', 'delayed-retry-min': 1 }],
  ])('keeps the policy keys of %s there, and says elsewhere that they do not apply', ([rabbitmq, definition]) => {
    const definitions = { policies: [{ name: 'p', pattern: '', definition }] };
    expect(open({ rabbitmq, definitions }).exportDefinitions().policies).toMatchObject([{ definition }]);
    expect(open().importDefinitions(definitions).warnings[0]).toMatch(
      /^policies\[0\] 'p': kept, but these keys do not apply/,
    );
  });
});

/** Each gives what `prepare` leaves in a broker of the first release to a broker of the second. */
const HANDOVERS = {
  async snapshot(from, to, prepare) {
    const broker = open({ rabbitmq: from, clock: 'manual', seed: 1 });
    await prepare(broker);
    const restored = Broker.restore(broker.snapshot(), { rabbitmq: to, clock: 'manual' });
    onTestFinished(() => restored.close());
    return restored;
  },
  async store(from, to, prepare) {
    const location = newLocation();
    const broker = await Broker.open(location, { rabbitmq: from, clock: 'manual', seed: 1 });
    await prepare(broker);
    await broker.close();
    const reopened = await Broker.open(location, { rabbitmq: to, clock: 'manual', seed: 1 });
    onTestFinished(() => reopened.close());
    return reopened;
  },
};

describe.each(Object.entries(HANDOVERS))('a %s', (_, handOver) => {
  const priorities = [0, 5, 9];

  function retryThrice(broker) {
    broker.declareQueue('q', { type: 'quorum' });
    broker.sendToQueue('q', 'a');
    broker.nack(broker.get('q'));
    broker.reject(broker.get('q'));
    broker.setPolicy('p', { pattern: 'q', definition: { 'delayed-retry-type': 'all', 'delayed-retry-min': 1000 } });
    broker.reject(broker.get('q'));
  }

  test('keeps both counts, and the time of a retry', async () => {
    const broker = await handOver('4.3', '4.3', retryThrice);
    await broker.advance(999);
    expect(queueInfo(broker)).toMatchObject({ ready: 0, delayed: 1 });
    await broker.advance(1);
    expect(counts(broker.get('q'))).toEqual([3, 2]);
  });

  test('of 4.3 loses no waiting message under 4.2, which counts every return and delays no more', async () => {
    const broker = await handOver('4.3', '4.2', retryThrice);
    await broker.advance(1000);
    const message = broker.get('q');
    expect(counts(message)).toEqual([undefined, 3]);
    broker.reject(message);
    expect(ready(broker)).toEqual(['a']);
  });

  test.for([
    ['3.13', '4.3', ['9', '5', '0']],
    ['4.3', '4.2', ['5', '9', '0']],
    ['4.2', '3.13', ['0', '5', '9']],
  ])('of %s has the priorities of %s', async ([from, to, order]) => {
    const broker = await handOver(from, to, (old) => {
      old.declareQueue('q', { type: 'quorum' });
      for (const priority of priorities) old.sendToQueue('q', String(priority), { priority });
    });
    expect(texts(priorities.map(() => broker.get('q')))).toEqual(order);
  });

  test('of 3.13 keeps under 4.3 all that 4.3 would not declare', async () => {
    let before;
    const broker = await handOver('3.13', '4.3', (old) => {
      const args = { 'x-queue-version': 1, 'x-queue-master-locator': 'random', 'x-consumer-timeout': 1000 };
      old.declareQueue('q', { arguments: args });
      old.declareExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'topic' } });
      old.bindQueue('q', 'later', '#.a.#.#');
      old.setPolicy('p', { pattern: 'q', definition: { 'ha-mode': 'all', 'max-length': 1 } });
      old.publish('later', 'a', 'late', { persistent: true, headers: { 'x-delay': 1000 } });
      before = old.exportDefinitions();
    });
    for (const section of ['queues', 'exchanges', 'bindings', 'policies']) {
      expect(broker.exportDefinitions()[section]).toMatchObject(before[section]);
    }
    await broker.advance(1000);
    expect(ready(broker)).toEqual(['late']);
    expect(broker.importDefinitions({ queues: [{ name: 'new' }] }).warnings).toEqual([]);
  });

  test('of 3.13 has classic queues that 4.2 can declare again', async () => {
    const broker = await handOver('3.13', '4.2', (old) => old.declareQueue('q'));
    expect(broker.declareQueue('q').queue).toBe('q');
  });

  test('of 4.3 keeps the way of every key through a modulus hash exchange', async () => {
    const way = (broker) => [...'abcdefgh'].map((key) => broker.explain('x', key).queues);
    let before;
    const broker = await handOver('4.3', '4.2', (old) => {
      old.declareExchange('x', 'x-modulus-hash');
      for (const queue of 'zxy') old.bindQueue(old.declareQueue(queue).queue, 'x');
      before = way(old);
    });
    expect(way(broker)).toEqual(before);
    expect(new Set(before.flat()).size).toBe(3);
  });
});

test('a snapshot with a transient queue is restored as 4.3', async () => {
  const broker = await HANDOVERS.snapshot('4.2', '4.3', (old) => {
    old.declareQueue('q', { durable: false });
    old.sendToQueue('q', 'a');
  });
  expect(ready(broker)).toEqual(['a']);
});
