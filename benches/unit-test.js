// What one whole test of messaging code costs: on a new broker in memory, and on a RabbitMQ that is already running.
import assert from 'node:assert/strict';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { startRabbitMQ } from '../scripts/rabbitmq.js';
import { median, percentile, ratio, report } from './support/report.js';

const WARM_UP = 50;
const RUNS = 200;

/** It deletes what it declared, as it must on a broker that the next test will share. */
async function oneTest(url) {
  const name = `unit-test-${process.pid}`;
  // Nagle's algorithm would add tens of milliseconds to RabbitMQ's time.
  const connection = await amqp.connect(url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  await channel.assertExchange(name, 'topic');
  await channel.assertQueue(name);
  await channel.bindQueue(name, name, 'order.*');
  channel.publish(name, 'order.placed', Buffer.from('order 7'));
  await channel.waitForConfirms();
  const message = await new Promise((resolve) => channel.consume(name, resolve));
  assert.equal(String(message.content), 'order 7');
  channel.ack(message);
  await channel.deleteExchange(name);
  await channel.deleteQueue(name);
  await connection.close();
}

async function onLeveret(url) {
  const broker = new Broker();
  const { restore } = intercept(broker, { ports: [Number(new URL(url).port || 5672)] });
  await oneTest(url);
  assert.equal(broker.inspect('totals').published, 1);
  restore();
  await broker.close();
}

async function time(test, url) {
  const samples = [];
  for (let run = 0; run < WARM_UP + RUNS; run++) {
    const start = performance.now();
    await test(url);
    samples.push(performance.now() - start);
  }
  const warm = samples.slice(WARM_UP);
  return { 'first (ms)': samples[0], 'median (ms)': median(warm), 'p99 (ms)': percentile(warm, 0.99) };
}

export default async function () {
  const rabbit = process.env.RABBITMQ_URL ? undefined : await startRabbitMQ();
  const url = rabbit?.url ?? process.env.RABBITMQ_URL;
  try {
    const [ours, theirs] = [await time(onLeveret, url), await time(oneTest, url)];
    report('A whole test with amqplib: connect, declare, publish, consume, clean up, close', [
      { broker: 'Leveret, new for each test', ...ours, speed: ratio(theirs['median (ms)'], ours['median (ms)']) },
      { broker: 'RabbitMQ, already running', ...theirs, speed: '1x' },
    ]);
  } finally {
    await rabbit?.stop();
  }
}
