// A replay routes nothing, so its counts are right only if it reads each event as the broker meant it.
import { Broker } from 'leveret';
import { expect, onTestFinished, test } from 'vitest';
import { bareQueue } from '../../www/src/sources/nodes.ts';
import { Counts } from '../../www/src/sources/replay/counts.ts';
import { actorOf } from '../../www/src/sources/seen-routes.ts';
import { Random } from '../differential/random.js';

const NAMES = ['a', 'b', 'c'];
const to = (queue) => ({ deadLetterExchange: '', deadLetterRoutingKey: queue });

function start(queues) {
  const broker = new Broker({ history: true, clock: 'manual' });
  for (const [name, options] of Object.entries(queues)) {
    broker.declareQueue(name, options);
    broker.bindQueue(name, 'amq.fanout', '');
  }
  return broker;
}

function countsOf(broker) {
  const counts = new Counts(new Set());
  for (const event of JSON.parse(JSON.stringify(broker.history()))) counts.add({ ...event, actor: actorOf(event) });
  return counts;
}

function expectAgreement(broker, hint) {
  const counts = countsOf(broker);
  const depths = ({ name, ready, unacked }) => ({ name, ready, unacked });
  const queues = broker.inspect('queues');
  const replayed = queues.map(({ name }) => depths(counts.fill(bareQueue(name))));
  expect(replayed, hint).toEqual(queues.map(depths));
}

const settingsFrom = ({ pick }) => ({
  ...pick([{}, { deadLetterExchange: 'missing' }, ...NAMES.map(to)]),
  ...pick([{}, { messageTtl: 0 }, { messageTtl: 15 }]),
  ...pick([{}, { maxLength: 2 }, { maxLength: 2, overflow: 'reject-publish' }]),
  ...pick([{}, { type: 'quorum', deliveryLimit: 0 }, { type: 'quorum', deliveryLimit: 1 }]),
});

/** What a client can do, given a queue. */
function actionsOn(broker) {
  const connection = broker.connect();
  let [channel, held] = [connection.channel(), []];
  const settle = (action) => () => held.length > 0 && action(held.shift());
  return {
    publish() {
      try {
        broker.publish('amq.fanout', '', 'body');
      } catch (error) {
        expect(error.message).toMatch(/full|reject/);
      }
    },
    get: (queue) => held.push(...[channel.get(queue)].filter(Boolean)),
    ack: settle((message) => channel.ack(message)),
    reject: settle((message) => channel.reject(message, false)),
    requeue: settle((message) => channel.reject(message, true)),
    close() {
      channel.close();
      [channel, held] = [connection.channel(), []];
    },
    wait: () => broker.advance(10),
    purge: (queue) => broker.purgeQueue(queue),
  };
}

test("a replay's depths are the broker's, however the copies of a message die, meet and come back", async () => {
  const weights = { publish: 3, get: 5, ack: 1, reject: 2, requeue: 2, close: 1, wait: 1, purge: 1 };
  for (let seed = 0; seed < 300; seed++) {
    const random = new Random(seed);
    const broker = start(Object.fromEntries(NAMES.map((name) => [name, settingsFrom(random)])));
    const actions = actionsOn(broker);
    for (let step = 0; step < 30; step++) await actions[random.weighted(weights)](random.pick(NAMES));
    broker.flush();
    expectAgreement(broker, `seed ${seed}`);
    await broker.close();
  }
});

test.each([
  ['acknowledged', (broker, message) => broker.ack(message)],
  ['rejected', (broker, message) => broker.reject(message, false)],
  ['requeued', (broker, message) => broker.reject(message, true)],
])('a message that is %s after its queue was deleted is held no longer', (_, settle) => {
  const broker = start({ jobs: {} });
  onTestFinished(() => broker.close());
  broker.sendToQueue('jobs', 'job');
  const message = broker.get('jobs');
  broker.deleteQueue('jobs');
  broker.declareQueue('jobs');
  settle(broker, message);
  expectAgreement(broker);
});

test('a consumer no longer holds a message that has passed its delivery limit', () => {
  const broker = start({ jobs: { type: 'quorum', deliveryLimit: 1 } });
  onTestFinished(() => broker.close());
  broker.consume('jobs', (message) => broker.reject(message, true));
  broker.sendToQueue('jobs', 'poison');
  broker.flush();
  const id = actorOf(broker.history({ type: 'delivered' })[0]);
  expect(countsOf(broker).fill({ kind: 'consumer', id })).toMatchObject({ holding: 0, done: 0 });
});

test('a requeued message is listed in its old place', () => {
  const broker = start({ jobs: {} });
  onTestFinished(() => broker.close());
  for (const body of ['first', 'second']) broker.sendToQueue('jobs', body);
  broker.reject(broker.get('jobs'), true);
  expect(
    countsOf(broker)
      .waiting('jobs')
      .map(({ body }) => body),
  ).toEqual(['first', 'second']);
});
