// Listing many queues, beside RabbitMQ, and what an open live view costs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { chosen } from './support/measure.js';
import { median, ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';
import { AUTHORIZATION, leveretServer, newRabbitmqServer, using } from './support/servers.js';

const QUEUES = 10_000;
const LISTINGS = { 'All of them': '', 'A page of 100': '?page=1' };
const BATCH = 1000;

async function declareQueues({ url }) {
  const connection = await amqplib.connect(url, { noDelay: true });
  const channels = await Promise.all(Array.from({ length: 20 }, () => connection.createChannel()));
  const declare = (_, index) => channels[index % channels.length].assertQueue(`queue-${index}`);
  await Promise.all(Array.from({ length: QUEUES }, declare));
  await connection.close();
}

/** Milliseconds for each of `LISTINGS`, until the last byte. */
async function listingTimes(server) {
  await declareQueues(server);
  const medians = [];
  for (const query of Object.values(LISTINGS)) {
    const times = [];
    while (times.length < 5) {
      const began = performance.now();
      const response = await fetch(`${server.httpUrl}/api/queues${query}`, { headers: AUTHORIZATION });
      const bytes = await response.arrayBuffer();
      times.push(performance.now() - began);
      const listing = JSON.parse(Buffer.from(bytes));
      assert.equal(listing.total_count ?? listing.length, QUEUES);
    }
    medians.push(median(times));
  }
  return medians;
}

async function listing() {
  // A RabbitMQ of its own, which is thrown away: deleting this many queues takes it minutes.
  const [ours, theirs] = [await using(leveretServer, listingTimes), await using(newRabbitmqServer, listingTimes)];
  report(
    'Listing 10,000 queues',
    Object.keys(LISTINGS).map((name, index) => ({
      Listing: name,
      'Leveret ms': ours[index],
      'RabbitMQ ms': theirs[index],
      Faster: ratio(theirs[index], ours[index]),
    })),
  );
}

/** Through the class, which is the fastest door and so shows the cost most. The viewer's own reading counts too. */
async function viewer() {
  const broker = new Broker();
  const { httpUrl } = await listen(broker, { port: 0, httpPort: 0 });
  const body = new Uint8Array(100);
  let [received, lines] = [0, 0];
  broker.declareQueue('jobs');
  broker.consume('jobs', (message) => {
    received++;
    broker.ack(message);
  });
  async function batch() {
    received = 0;
    for (let index = 0; index < BATCH; index++) broker.sendToQueue('jobs', body);
    await new Promise(setImmediate);
    while (received < BATCH) await new Promise(setImmediate);
    return received;
  }
  const [alone, watched] = [[], []];
  while (alone.length < 5) {
    alone.push(await nanosEach(batch));
    const [response] = await once(get(`${httpUrl}/api/live/%2F`, { headers: AUTHORIZATION }), 'response');
    response.on('data', (chunk) => {
      lines += Number(chunk.includes('"type":"trace"'));
    });
    watched.push(await nanosEach(batch));
    response.destroy();
  }
  await broker.close();
  assert(lines >= watched.length);
  const [free, viewed] = [1e9 / median(alone), 1e9 / median(watched)];
  report('Publish, deliver and ack with the live view open', [
    { 'Messages/s, no viewer': free, 'With a viewer': viewed, 'Cost %': 100 * (1 - viewed / free) },
  ]);
}

export default async function () {
  const parts = { listing, viewer };
  for (const name of chosen(Object.keys(parts))) await parts[name]();
}
