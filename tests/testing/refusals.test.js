// A refusal closes a service's channel without a word to the test, so every kind of failure lists it.
import amqp from 'amqplib';
import { explore, matchers, waitFor } from 'leveret/testing';
import { expect, test } from 'vitest';
import { intercepted, URL } from './support.js';

expect.extend(matchers);

const SECOND_ACK =
  /The broker refused:\n {2}406 PRECONDITION_FAILED - unknown delivery tag 1\n {4}and closed channel 1/;

async function ackTwice(broker) {
  broker.declareQueue('jobs');
  broker.sendToQueue('jobs', 'one');
  const channel = (await (await amqp.connect(URL)).createChannel()).on('error', () => {});
  await channel.consume('jobs', (message) => [channel.ack(message), channel.ack(message)]);
  await broker.idle();
  return broker;
}

const failures = {
  toHavePublished: (broker) => expect(broker).toHavePublished({ body: 'two' }),
  toHaveQueued: (broker) => expect(broker).toHaveQueued('jobs', 1),
  'a misspelt queue': (broker) => expect(broker).toHaveDeadLettered({ queue: 'jbos' }),
  waitFor: (broker) => waitFor(broker, { body: 'two' }, { timeout: 1 }),
  idle(broker) {
    broker.consume('jobs', () => new Promise(() => {}));
    broker.sendToQueue('jobs', 'two');
    return broker.idle({ timeout: 16 });
  },
};

test.for(Object.keys(failures))('%s', async (kind) => {
  const broker = await ackTwice(intercepted({ history: true }));
  await expect(async () => failures[kind](broker)).rejects.toThrow(SECOND_ACK);
});

test('explore', async () => {
  await expect(explore((broker) => ackTwice(broker).then(expect.unreachable))).rejects.toThrow(SECOND_ACK);
});

test('a frame_max that is too small, as amqplib asked for before 0.10.7', async () => {
  const broker = intercepted({ history: true });
  await expect(amqp.connect(`${URL}?frameMax=4096`)).rejects.toThrow();
  expect(() => expect(broker).toHavePublished()).toThrow(/The broker refused:\n.*frame_max.*4096/);
});
