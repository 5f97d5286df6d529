// The `leveret` command beside a real RabbitMQ, over loopback, with confirms and acks on.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import amqplib from 'amqplib';
import { chosen } from './support/measure.js';
import { median, percentile, ratio, report } from './support/report.js';
import { leveretServer, rabbitmqServer } from './support/servers.js';
import { consumer, publish, publisher } from './support/wire.js';

const ROUNDS = 3;
const ROUND_MS = 1000;
/** How many messages may be unconfirmed or undelivered. Each broker is given whichever suits it best. */
const WINDOWS = [1000, 8000];
const LATENCY_RATE = 5000;
const STREAM_LENGTH = 200_000;
const CROWD = 50;

/** What a service sends with a body. A broker has to put the headers in order. */
const SERVICE = {
  contentType: 'application/json',
  messageId: randomUUID(),
  headers: { traceparent: `00-${'4'.repeat(32)}-${'7'.repeat(16)}-01`, tenant: 'acme', source: 'checkout' },
};

/** Runs `use` with a fresh topic exchange, `x`, and queues that each take every message. */
async function withQueues(url, count, use, args) {
  const connection = await amqplib.connect(url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  const queues = Array.from({ length: count }, (_, index) => `bench-${index}`);
  await channel.assertExchange('bench', count > 1 ? 'topic' : 'direct');
  for (const queue of queues) {
    await channel.assertQueue(queue, { arguments: args });
    await channel.bindQueue(queue, 'bench', count > 1 ? 'order.*' : 'order.new');
  }
  try {
    return await use(queues, channel);
  } finally {
    for (const queue of queues) await channel.deleteQueue(queue);
    await channel.deleteExchange('bench');
    await connection.close();
  }
}

/** Keeps up to `window` messages in flight while `goOn` allows. Resolves with how many, once all have arrived. */
function pump(sender, frames, window, delivered, goOn) {
  const burst = Math.min(Math.ceil(window / 4), Math.ceil((256 << 10) / frames.length));
  const bytes = Buffer.concat(Array(burst).fill(frames));
  let sent = sender.confirmed;
  const first = sent;
  return new Promise((resolve) => {
    sender.onRead = () => {
      const done = Math.min(sender.confirmed, delivered() ?? sent);
      for (; sent + burst - done <= window && goOn(sent - first); sent += burst) sender.socket.write(bytes);
      if (done === sent) resolve(sent - first);
    };
    sender.onRead();
  });
}

/** Publishes a second: the median round, at the better window. */
async function bestRate(round) {
  const rates = [];
  for (const window of WINDOWS) {
    const rounds = [];
    for (let index = 0; index < ROUNDS; index++) {
      const start = performance.now();
      const count = await round(window, () => performance.now() < start + ROUND_MS);
      rounds.push((count * 1000) / (performance.now() - start));
    }
    rates.push(median(rounds));
  }
  return Math.max(...rates);
}

/** Puts a queue in front of the others, in which each message dies at once. Returns the key that reaches it. */
async function addDyingQueue(channel) {
  await channel.assertQueue('bench-dying', {
    exclusive: true,
    messageTtl: 0,
    deadLetterExchange: 'bench',
    deadLetterRoutingKey: 'order.new',
  });
  await channel.bindQueue('bench-dying', 'bench', 'dying');
  return 'dying';
}

function throughput(size, { copies = 1, dies = false, queueArguments, ...properties } = {}) {
  async function measure(url, queues, channel) {
    const key = dies ? await addDyingQueue(channel) : 'order.new';
    const sender = await publisher(url);
    const receiver = await consumer(url, queues, { prefetch: Math.max(...WINDOWS), onRead: () => sender.onRead() });
    const frames = publish('bench', key, size, properties);
    const rate = await bestRate((window, goOn) =>
      pump(sender, frames, window, () => receiver.delivered / copies, goOn),
    );
    assert.equal(receiver.bytes, sender.confirmed * copies * size);
    await Promise.all([sender.close(), receiver.close()]);
    return rate;
  }
  return {
    isPersistent: properties.isPersistent,
    run: (url) => withQueues(url, copies, (queues, channel) => measure(url, queues, channel), queueArguments),
  };
}

const withAmqplib = (url) =>
  withQueues(url, 1, async ([queue], channel) => {
    const connection = await amqplib.connect(url, { noDelay: true });
    const receiver = await connection.createChannel();
    const body = Buffer.alloc(256);
    let [awaited, onAll] = [0];
    await receiver.consume(queue, (message) => {
      receiver.ack(message);
      if (--awaited === 0) onAll();
    });
    const rate = await bestRate(async (window, goOn) => {
      let sent = 0;
      for (; goOn(); sent += window) {
        const received = new Promise((resolve) => {
          [awaited, onAll] = [window, resolve];
        });
        for (let index = 0; index < window; index++) channel.publish('bench', 'order.new', body);
        await Promise.all([channel.waitForConfirms(), received]);
      }
      return sent;
    });
    await connection.close();
    return rate;
  });

/** Each publisher has a queue and a consumer to itself, and waits for each message before it sends the next. */
async function oneAtATime(url, queues) {
  const pairs = [];
  for (const queue of queues) {
    const sender = await publisher(url);
    const receiver = await consumer(url, [queue], { prefetch: 1, onRead: () => sender.onRead() });
    pairs.push({ sender, receiver, frames: publish('', queue, 256, SERVICE) });
  }
  const rate = await bestRate(async (_window, goOn) => {
    const runs = pairs.map(({ sender, receiver, frames }) => pump(sender, frames, 1, () => receiver.delivered, goOn));
    return (await Promise.all(runs)).reduce((sum, count) => sum + count);
  });
  await Promise.all(pairs.flatMap(({ sender, receiver }) => [sender.close(), receiver.close()]));
  return rate;
}

async function replay(url, queues) {
  const sender = await publisher(url);
  const length = await pump(
    sender,
    publish('bench', 'order.new', 100),
    2000,
    () => undefined,
    (sent) => sent < STREAM_LENGTH,
  );
  await sender.close();
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    const receiver = await new Promise((resolve) => {
      consumer(url, queues, {
        prefetch: 8000,
        fromFirst: true,
        onRead: (client) => client.delivered === length && resolve(client),
      });
    });
    rates.push((length * 1000) / (performance.now() - start));
    await receiver.close();
  }
  return median(rates);
}

const loads = {
  'one queue, 16 B': throughput(16),
  'one queue, 256 B': throughput(256),
  'topic to 4 queues, 256 B': throughput(256, { copies: 4 }),
  "one queue, 256 B, with a service's properties": throughput(256, SERVICE),
  "topic to 4 queues, 256 B, with a service's properties": throughput(256, { copies: 4, ...SERVICE }),
  'one queue, 1.5 KiB': throughput(1536),
  'one queue, 256 B, amqplib as the client': { run: withAmqplib },
  [`${CROWD} publishers and consumers, one message at a time`]: {
    run: (url) => withQueues(url, CROWD, (queues) => oneAtATime(url, queues)),
  },
  'queue TTL, 256 B': throughput(256, { queueArguments: { 'x-message-ttl': 60_000 } }),
  'priorities, 256 B': throughput(256, { queueArguments: { 'x-max-priority': 9 }, priority: 5 }),
  'expired and dead-lettered, 256 B': throughput(256, { dies: true }),
  'stream replay, 100 B': {
    run: (url) => withQueues(url, 1, (queues) => replay(url, queues), { 'x-queue-type': 'stream' }),
  },
  'persistent, 200 B': throughput(200, { isPersistent: true }),
  'persistent, 8 KiB': throughput(8192, { isPersistent: true }),
};

/** Microseconds from publish to delivery, at a steady rate. The first second warms up. */
const latencies = (url) =>
  withQueues(url, 1, async (queues) => {
    const samples = [];
    const onBody = (view, at) => samples.push((performance.now() - view.getFloat64(at)) * 1000);
    const [sender, receiver] = [await publisher(url), await consumer(url, queues, { prefetch: 1000, onBody })];
    const [frames, total] = [publish('bench', 'order.new', 256), 4 * LATENCY_RATE];
    for (let sent = 0, start = performance.now(); samples.length < total; await sleep(1)) {
      for (; sent < Math.min(total, ((performance.now() - start) * LATENCY_RATE) / 1000); sent++) {
        const bytes = Buffer.from(frames);
        bytes.writeDoubleBE(performance.now(), bytes.length - 257);
        sender.socket.write(bytes);
      }
    }
    await Promise.all([sender.close(), receiver.close()]);
    return samples.slice(LATENCY_RATE);
  });

/** Megabytes a second that the disk takes as a log is written: a file of 8 MiB, synced, and the last one removed. */
function diskRate(directory) {
  const [segment, start] = [Buffer.alloc(8 << 20, 1), performance.now()];
  let count = 0;
  for (; performance.now() < start + ROUNDS * ROUND_MS; count++) {
    writeFileSync(join(directory, `probe-${count}`), segment, { flush: true });
    rmSync(join(directory, `probe-${count - 1}`), { force: true });
  }
  return (count * segment.length) / 1000 / (performance.now() - start);
}

export default async function () {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-bench-'));
  const servers = [
    await leveretServer(),
    await leveretServer('--data', join(directory, 'data')),
    await rabbitmqServer(),
  ];
  const [inMemory, onDisk, rabbit] = servers.map((server) => server.url);
  try {
    const rows = [];
    for (const load of chosen(Object.keys(loads))) {
      const { run, isPersistent } = loads[load];
      const [ours, theirs] = [await run(isPersistent ? onDisk : inMemory), await run(rabbit)];
      rows.push({ load, Leveret: ours, RabbitMQ: theirs, ratio: ratio(ours, theirs) });
    }
    report('Over TCP: publishes a second, each confirmed, delivered and acked', rows);
    console.log(`\nThe disk itself syncs ${diskRate(directory).toFixed(0)} MB a second.`);

    if (chosen(['latency']).length === 0) return;
    const samples = [await latencies(inMemory), await latencies(rabbit)];
    const row = (name, fraction) => {
      const [ours, theirs] = samples.map((each) => percentile(each, fraction));
      return { percentile: name, Leveret: ours, RabbitMQ: theirs, ratio: ratio(theirs, ours) };
    };
    report(`Latency in microseconds, at ${LATENCY_RATE} messages a second`, [row('p50', 0.5), row('p99', 0.99)]);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    rmSync(directory, { recursive: true });
  }
}
