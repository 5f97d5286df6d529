// Connection churn, slow consumers, expiry and storage, all at once: is memory flat, and is every message accounted for?
import assert from 'node:assert/strict';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { report } from './support/report.js';

const SAMPLES = 6;
const BURST = 200;
const QUEUES = ['classic', 'quorum'];
const ignore = () => {};

/** The messages that no consumer has settled yet. */
class Ledger {
  published = 0;
  connections = 0;
  outstanding = new Set();

  issue() {
    this.outstanding.add(++this.published);
    return this.published;
  }
}

async function visit(url, ledger, use) {
  const connection = await amqplib.connect(url, { noDelay: true });
  await use(await connection.on('error', ignore).createConfirmChannel());
  // Every other one leaves without a word.
  if (++ledger.connections % 2) await connection.close();
  else connection.connection.stream.destroy(new Error('gone'));
}

const publish = (ledger) => async (channel) => {
  for (let count = 0; count < BURST; count++) {
    const id = ledger.issue();
    const options = { messageId: String(id), persistent: true, expiration: id % 5 === 0 ? 5 : undefined };
    channel.sendToQueue(QUEUES[id % QUEUES.length], Buffer.alloc(100 + ((id * 37) % 2000)), options);
  }
  await channel.waitForConfirms();
};

/** Takes its time, rejects some, and leaves with others unacked. */
const consumeSlowly = (ledger) => async (channel) => {
  let isLeaving = false;
  async function work(message) {
    await sleep(2);
    if (isLeaving) return;
    const id = Number(message.properties.messageId);
    if (id % 7 === 0) return channel.reject(message, false);
    ledger.outstanding.delete(id);
    channel.ack(message);
  }
  await channel.prefetch(20);
  for (const queue of QUEUES) await channel.consume(queue, work);
  await sleep(100);
  isLeaving = true;
};

async function sizeOf(directory) {
  const names = (await readdir(directory)).filter((name) => name.endsWith('.log'));
  const sizes = names.map((name) =>
    stat(join(directory, name)).then(
      ({ size }) => size,
      () => 0,
    ),
  );
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
}

export default async function () {
  const { seconds } = parseArgs({ options: { seconds: { type: 'string', default: '60' } } }).values;
  const directory = await mkdtemp(join(tmpdir(), 'leveret-soak-'));
  const [broker, ledger] = [await Broker.open(directory), new Ledger()];
  const { url } = await listen(broker, { port: 0 });
  const toDead = { messageTtl: 200, deadLetterExchange: '', deadLetterRoutingKey: 'dead' };
  for (const type of QUEUES) broker.declareQueue(type, { type, ...toDead });
  broker.declareQueue('dead');
  broker.consume('dead', (message) => {
    ledger.outstanding.delete(Number(message.properties.messageId));
    broker.ack(message);
  });

  const end = Date.now() + seconds * 1000;
  const clients = [publish, publish, consumeSlowly, consumeSlowly].map(async (role) => {
    while (Date.now() < end) await visit(url, ledger, role(ledger));
  });
  const rows = [];
  while (rows.length < SAMPLES) {
    await sleep((seconds * 1000) / SAMPLES);
    globalThis.gc();
    const { published, connections } = ledger;
    const [memory, disk] = [process.memoryUsage.rss(), await sizeOf(directory)];
    rows.push({
      seconds: ((rows.length + 1) * seconds) / SAMPLES,
      published,
      connections,
      'memory, MB': memory / 1e6,
      'disk, MB': disk / 1e6,
    });
  }
  await Promise.all(clients);
  await sleep(5 * toDead.messageTtl);
  await broker.idle();

  const { ready, unacked, memoryUsed } = broker.inspect('totals');
  assert.deepEqual(
    [ledger.outstanding.size, ready, unacked, memoryUsed, broker.inspect('connections')],
    [0, 0, 0, 0, []],
  );
  report('Soak: the broker and its clients in one process. Every message was acked or dead-lettered', rows);
  await broker.close();
  await rm(directory, { recursive: true });
}
