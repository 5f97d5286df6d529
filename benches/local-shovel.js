// A shovel between two queues of one broker, beside a handler that does the same through the class.
import assert from 'node:assert/strict';
import { Broker } from 'leveret';
import { median, ratio, report } from './support/report.js';

const COUNT = 200_000;
const ROUNDS = 3;
const BODY = Buffer.alloc(256);
const FROM_THE_START = { 'x-stream-offset': 'first' };

function shovel(broker, consumerArguments) {
  const source = { 'src-uri': 'amqp://', 'src-queue': 'from', 'src-consumer-args': consumerArguments };
  broker.setParameter('shovel', 'bench', { ...source, 'dest-uri': 'amqp://', 'dest-queue': 'to' });
}

function handler(broker, consumerArguments) {
  const forward = (message) => {
    broker.sendToQueue('to', message.body, message.properties);
    broker.ack(message);
  };
  broker.consume('from', forward, { prefetch: 1000, arguments: consumerArguments });
}

async function rate(type, start) {
  const broker = new Broker();
  broker.declareQueue('from', { type });
  broker.declareQueue('to');
  for (let index = 0; index < COUNT; index++) broker.sendToQueue('from', BODY);
  const began = performance.now();
  start(broker, type === 'stream' ? FROM_THE_START : {});
  await broker.idle();
  const elapsed = performance.now() - began;
  assert.equal(broker.checkQueue('to').messageCount, COUNT);
  await broker.close();
  return (1000 * COUNT) / elapsed;
}

export default async function () {
  const rows = [];
  for (const type of ['classic', 'stream']) {
    const rates = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, start] of [handler, shovel].entries()) rates[index].push(await rate(type, start));
    }
    const [plain, ours] = rates.map(median);
    rows.push({ From: type, 'Handler, messages/s': plain, Shovel: ours, Ratio: ratio(ours, plain) });
  }
  report('Moving 256 B messages to another queue, in memory', rows);
}
