import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { intercepted, URL } from './support.js';

const MESSAGES = 2000;

/** Holds the thread, as a handler that computes does. */
function beBusy(ms) {
  for (const until = performance.now() + ms; performance.now() < until; );
}

const clients = {
  'the class': (broker) => {
    const channel = broker.connect().channel();
    return (queue, handler) => channel.consume(queue, (message) => handler(message.text(), () => channel.ack(message)));
  },
  amqplib: async () => {
    const channel = await (await amqp.connect(URL)).createChannel();
    await channel.prefetch(100);
    return (queue, handler) =>
      channel.consume(queue, (message) => handler(String(message.content), () => channel.ack(message)));
  },
};

async function orderOfOneRun(client, busyTime) {
  const broker = intercepted({ seed: 1, clock: 'manual' });
  const order = [];
  broker.declareQueue('jobs');
  for (const worker of ['a', 'b']) {
    const consume = await clients[client](broker);
    await consume('jobs', async (body, ack) => {
      order.push(`${worker} starts ${body}`);
      beBusy(busyTime);
      await (body % 7 === 0 ? new Promise(setImmediate) : undefined);
      order.push(`${worker} ends ${body}`);
      ack();
    });
  }
  await broker.idle();
  for (let number = 0; number < MESSAGES; number++) broker.sendToQueue('jobs', number);
  await broker.idle();
  return order;
}

test.each(Object.keys(clients))(
  'with a seed, handlers of %s run in one order, however slow they are',
  async (client) => {
    const first = await orderOfOneRun(client, 0);
    expect(first).toHaveLength(2 * MESSAGES);
    for (const busyTime of [0.01, 0.05, 0.2]) expect(await orderOfOneRun(client, busyTime)).toEqual(first);
  },
);
