// Whether the cost of an operation stays flat as the broker fills.
import assert from 'node:assert/strict';
import { Broker } from 'leveret';
import { chosen, isolated } from './support/measure.js';
import { median, ratio, report } from './support/report.js';

const BODY = new Uint8Array(16);
const ignore = () => {};

function repeat(count, step) {
  for (let index = 0; index < count; index++) step(index);
}

const bindAll =
  (exchange, key, args = ignore) =>
  (broker, count) =>
    repeat(count, (index) => broker.bindQueue('q', exchange, key(index), args(index)));
const declareAll = (broker, count) => repeat(count, (index) => broker.declareQueue(`q${index}`));
const fill = (broker, count, options) => repeat(count, () => broker.sendToQueue('q', BODY, options));
const topicKey = (index) => `a.${index}.*`;
const bindTopics = bindAll('amq.topic', topicKey);
const route =
  (exchange, key, options = ignore) =>
  (broker, count) =>
    repeat(count, (index) => assert.equal(broker.publish(exchange, key(index), BODY, options(index)), 1));
const tenant = (index) => ({ tenant: index });

function consumers(broker, count) {
  const channel = broker.connect().channel();
  const held = [];
  const started = Array.from({ length: count }, () =>
    channel.consume('q', (message) => held.push(message), { prefetch: 1 }),
  );
  return { channel, held, started };
}

function holding(broker, count) {
  const state = consumers(broker, count);
  fill(broker, count);
  broker.flush();
  assert.equal(state.held.length, count);
  return state;
}

/** Each has a set-up, and then the `count` operations that are timed. */
const operations = {
  'declare a queue': [ignore, declareAll],
  'delete a queue': [declareAll, (broker, count) => repeat(count, (index) => broker.deleteQueue(`q${index}`))],
  'send to one of the queues': [declareAll, route('', (index) => `q${index}`)],
  'bind a topic pattern': [ignore, bindTopics],
  'unbind it': [
    bindTopics,
    (broker, count) => repeat(count, (index) => broker.unbindQueue('q', 'amq.topic', topicKey(index))),
  ],
  'route among the patterns': [bindTopics, route('amq.topic', (index) => `a.${index}.b`)],
  'route among header bindings': [
    bindAll('amq.headers', () => '', tenant),
    route(
      'amq.headers',
      () => '',
      (index) => ({ headers: tenant(index) }),
    ),
  ],
  'delete their queue, for each binding': [bindTopics, (broker) => broker.deleteQueue('q')],
  'start a consumer': [ignore, consumers],
  'cancel one': [consumers, (_broker, count, { started }) => repeat(count, (index) => started[index].cancel())],
  'ack out of order': [
    holding,
    (_broker, count, { channel, held }) => repeat(count, (index) => channel.ack(held[(index * 7919) % count])),
  ],
  'close their channel, for each unacked': [holding, (_broker, _count, { channel }) => channel.close()],
  'publish and expire': [
    ignore,
    async (broker, count) => {
      fill(broker, count, { expiration: 1000 });
      await broker.advance(1000);
      assert.equal(broker.checkQueue('q').messageCount, 0);
    },
    1_000_000,
  ],
};

export async function measure(name) {
  const [setUp, run, most = 100_000] = operations[name];
  async function once(count) {
    const broker = new Broker({ clock: 'manual' });
    broker.declareQueue('q');
    const state = setUp(broker, count);
    const start = performance.now();
    await run(broker, count, state);
    const nanos = ((performance.now() - start) * 1e6) / count;
    await broker.close();
    return nanos;
  }
  const samples = async (count, rounds) => {
    const all = [];
    while (all.length < rounds) all.push(await once(count));
    return median(all);
  };
  // The large size goes first, and warms the code up for the small.
  const [large, small] = [await samples(most, 3), await samples(1000, 31)];
  return { operation: name, 'among 1,000': small, 'among 100,000 or more': large, growth: ratio(large, small) };
}

export default function () {
  report(
    'Scale: nanoseconds for each operation',
    chosen(Object.keys(operations)).map((name) => isolated(import.meta.url, 'measure', name)),
  );
}
