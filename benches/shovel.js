// The shovel beside a plain amqplib client that confirms, each with the same window, on the same remote broker.
import assert from 'node:assert/strict';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { shovel } from 'leveret/node';
import { median, ratio, report } from './support/report.js';
import { leveretServer, rabbitmqServer, using } from './support/servers.js';

const COUNT = 100_000;
const WINDOW = 1000;
const ROUNDS = 3;
const BODY = Buffer.alloc(256);
const queue = `bench-${process.pid}`;

async function plainClient(url) {
  const began = performance.now();
  const connection = await amqplib.connect(url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  await new Promise((resolve, reject) => {
    let [sent, confirmed] = [0, 0];
    const send = () => sent++ < COUNT && channel.sendToQueue(queue, BODY, { persistent: true }, settle);
    const settle = (error) => (error ? reject(error) : ++confirmed === COUNT ? resolve() : send());
    while (sent < WINDOW) send();
  });
  const elapsed = performance.now() - began;
  await connection.close();
  return elapsed;
}

async function shovelled(url) {
  const broker = new Broker();
  broker.declareQueue(queue);
  for (let index = 0; index < COUNT; index++) broker.sendToQueue(queue, BODY, { persistent: true });
  const began = performance.now();
  const mover = await shovel(broker, { from: { queue }, to: { url }, prefetch: WINDOW });
  await mover.drained();
  const elapsed = performance.now() - began;
  await broker.close();
  return elapsed;
}

async function compare({ url }) {
  const connection = await amqplib.connect(url);
  const channel = await connection.createChannel();
  const rates = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, send] of [plainClient, shovelled].entries()) {
      await channel.assertQueue(queue);
      rates[index].push((1000 * COUNT) / (await send(url)));
      assert.equal((await channel.deleteQueue(queue)).messageCount, COUNT);
    }
  }
  await connection.close();
  const [plain, ours] = rates.map(median);
  return { 'Plain client, messages/s': plain, Shovel: ours, Ratio: ratio(ours, plain) };
}

export default async function () {
  report('Sending persistent 256 B messages, with confirms', [
    { To: 'RabbitMQ', ...(await using(rabbitmqServer, compare)) },
    { To: 'Leveret', ...(await using(leveretServer, compare)) },
  ]);
}
