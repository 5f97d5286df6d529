// amqplib through `intercept`, beside amqplib on a real RabbitMQ.
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { bestOfTurns, chosen } from './support/measure.js';
import { ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';
import { rabbitmqServer, using } from './support/servers.js';

/** The size of each body, and how many are in flight. */
const loads = {
  '100 B, one at a time': [100, 1],
  '100 B': [100, 1000],
  '4 KiB': [4 << 10, 1000],
  '1 MiB': [1 << 20, 10],
};

/** Microseconds for each message, by the wall clock. */
async function measure(url, [size, window]) {
  const connection = await amqplib.connect(url, { noDelay: true });
  const channel = await connection.createChannel();
  const { queue } = await channel.assertQueue('', { exclusive: true });
  const body = Buffer.alloc(size);
  let [awaited, onAll] = [0];
  await channel.consume(queue, (message) => {
    channel.ack(message);
    awaited -= message.content.length;
    if (awaited === 0) onAll(window);
  });
  const batch = () =>
    new Promise((resolve) => {
      [awaited, onAll] = [window * size, resolve];
      for (let sent = 0; sent < window; sent++) channel.sendToQueue(queue, body);
    });
  const nanos = await nanosEach(batch, () => performance.now());
  await connection.close();
  return nanos / 1000;
}

async function intercepted(load) {
  const broker = new Broker();
  const { restore } = intercept(broker);
  return measure('amqp://rabbit.invalid', load).finally(() => [restore(), broker.close()]);
}

export default async function () {
  await using(rabbitmqServer, async ({ url }) => {
    const rows = [];
    for (const load of chosen(Object.keys(loads))) {
      const [ours, theirs] = await bestOfTurns([() => intercepted(loads[load]), () => measure(url, loads[load])]);
      rows.push({ load, Leveret: ours, RabbitMQ: theirs, speed: ratio(theirs, ours) });
    }
    report('Intercepted amqplib: microseconds for each message, published, delivered and acked', rows);
  });
}
