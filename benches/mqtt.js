// MQTT 3.1.1 over loopback beside Mosquitto, aedes and RabbitMQ, from a load generator that only counts packets.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import * as packets from '../tests/conformance/mqtt/packets.js';
import { chosen } from './support/measure.js';
import { BROKERS } from './support/mqtt-servers.js';
import { median, percentile, ratio, report } from './support/report.js';
import { using } from './support/servers.js';

const ROUNDS = 3;
const ROUND_MS = 700;
/** How many messages may be unacknowledged or undelivered. Each broker is given whichever suits it best. */
const WINDOWS = [800, 8000];
const PAYLOAD = Buffer.alloc(64);
const ROUND_TRIPS = 3000;
const IDLE_CLIENTS = 10_000;
const PEERS = ['Mosquitto', 'aedes', 'RabbitMQ'];

let lastClient = 0;

/** A connection that counts what it is sent, acknowledges QoS 1, and calls `onRead` after each read. */
async function connect(port, filter, qos) {
  const socket = createConnection({ port, host: '127.0.0.1', noDelay: true });
  const client = { socket, messages: 0, pubacks: 0, onRead() {} };
  let acks = [];
  const split = packets.splitter((first, bytes, start) => {
    if (first === 0x40) client.pubacks++;
    else if (first >> 4 === 3) client.messages++;
    if (first !== 0x32) return;
    const id = start + 2 + bytes.readUInt16BE(start);
    acks.push(0x40, 2, bytes[id], bytes[id + 1]);
  });
  socket.on('data', (chunk) => {
    split(chunk);
    if (acks.length > 0) socket.write(Buffer.from(acks));
    acks = [];
    client.onRead();
  });
  socket.write(packets.connect({ clientId: `bench-${++lastClient}` }));
  await once(socket, 'data');
  if (filter) {
    socket.write(packets.subscribe(filter, qos));
    await once(socket, 'data');
  }
  return client;
}

/** Runs `use(publisher, subscribers)`, with a subscriber for each filter. */
async function withClients(port, filters, qos, use) {
  const clients = await Promise.all([undefined, ...filters].map((filter) => connect(port, filter, qos)));
  try {
    return await use(clients[0], clients.slice(1));
  } finally {
    for (const { socket } of clients) socket.destroy();
  }
}

/** Keeps up to `window` messages in flight for one round. Gives the publishes a second, once all have arrived. */
function pump(publisher, subscribers, { qos, topicOf }, window) {
  const size = window / 4;
  const message = (index) => packets.publish(topicOf(index), PAYLOAD, { id: qos && index + 1 });
  // Twice the window, so that no packet id is in flight twice.
  const bursts = Array.from({ length: 8 }, (_, burst) =>
    Buffer.concat(Array.from({ length: size }, (_, index) => message(burst * size + index))),
  );
  const [clients, start] = [[publisher, ...subscribers], performance.now()];
  let sent = 0;
  return new Promise((resolve) => {
    const onRead = () => {
      const done = subscribers.reduce((least, each) => Math.min(least, each.messages), qos ? publisher.pubacks : sent);
      for (; sent + size - done <= window && performance.now() < start + ROUND_MS; sent += size) {
        publisher.socket.write(bursts[(sent / size) % bursts.length]);
      }
      if (done === sent) resolve((sent * 1000) / (performance.now() - start));
    };
    for (const client of clients) Object.assign(client, { messages: 0, pubacks: 0, onRead });
    onRead();
  });
}

/** Deliveries a second: the median round, at the better window. */
const throughput =
  (load) =>
  ({ port }) =>
    withClients(port, load.filters, load.qos, async (publisher, subscribers) => {
      const rates = [];
      for (const window of WINDOWS) {
        const rounds = [];
        while (rounds.length < ROUNDS) rounds.push(await pump(publisher, subscribers, load, window));
        rates.push(median(rounds));
      }
      return Math.max(...rates) * subscribers.length;
    });

const oneToOne = (qos) => ({ qos, filters: ['plant/line-1/heat'], topicOf: () => 'plant/line-1/heat' });
const WILDCARDS = ['plant/+/heat', 'plant/#', '+/+/heat', '#'];

const THROUGHPUT = {
  'QoS 0, one to one': throughput(oneToOne(0)),
  'QoS 1, one to one': throughput(oneToOne(1)),
  'QoS 0, 20 subscribers with wildcards': throughput({
    qos: 0,
    filters: Array.from({ length: 20 }, (_, index) => WILDCARDS[index % WILDCARDS.length]),
    topicOf: (index) => `plant/line-${index % 100}/heat`,
  }),
};

/** Microseconds from a publish at QoS 1 to its delivery, one message at a time. */
const latencies = ({ port }) =>
  withClients(port, ['ping'], 1, async (publisher, [subscriber]) => {
    const samples = [];
    for (const deadline = performance.now() + 5000; samples.length < ROUND_TRIPS && performance.now() < deadline; ) {
      const message = packets.publish('ping', PAYLOAD, { id: samples.length + 1 });
      const start = performance.now();
      publisher.socket.write(message);
      await once(subscriber.socket, 'data');
      samples.push((performance.now() - start) * 1000);
    }
    return samples;
  });

const residentMiB = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

/** Each client has one subscription of its own. */
async function idleMemory({ port, pid }) {
  const [before, clients] = [residentMiB(pid), []];
  while (clients.length < IDLE_CLIENTS) {
    const filters = Array.from({ length: 100 }, (_, index) => `devices/${clients.length + index}/orders`);
    clients.push(...(await Promise.all(filters.map((filter) => connect(port, filter, 0)))));
  }
  await sleep(2000);
  const after = residentMiB(pid);
  for (const { socket } of clients) socket.resetAndDestroy();
  return { before, after };
}

async function measure(server, isFirstWay) {
  const rates = {};
  for (const [name, load] of Object.entries(THROUGHPUT)) rates[name] = await load(server);
  return { rates, latencies: isFirstWay ? await latencies(server) : undefined };
}

export default async function () {
  const [rates, delays, memory] = [Object.keys(THROUGHPUT).map((load) => ({ load })), [], []];
  for (const broker of chosen(Object.keys(BROKERS))) {
    for (const [index, start] of BROKERS[broker].entries()) {
      const result = await using(start, (server) => measure(server, index === 0));
      for (const row of rates) row[broker] = Math.max(row[broker] ?? 0, result.rates[row.load]);
      if (index > 0) continue;
      delays.push({ broker, median: median(result.latencies), '99th percentile': percentile(result.latencies, 0.99) });
      const { before, after } = await using(start, idleMemory);
      memory.push({
        broker,
        'none, MiB': before,
        'all, MiB': after,
        'each, KiB': ((after - before) * 1024) / IDLE_CLIENTS,
      });
    }
  }
  for (const row of rates) {
    const peers = PEERS.flatMap((peer) => row[peer] ?? []);
    row['over the best peer'] = ratio(row.Leveret, peers.length > 0 ? Math.max(...peers) : undefined);
  }
  report(`MQTT: deliveries a second, of ${PAYLOAD.length} bytes`, rates);
  report('MQTT: microseconds from publish to delivery at QoS 1', delays);
  report(`MQTT: resident memory with ${IDLE_CLIENTS.toLocaleString('en')} idle subscribers`, memory);
}
