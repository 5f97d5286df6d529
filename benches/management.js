// Listing many queues, beside RabbitMQ, and what an open live view costs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { chosen, nanosEach } from './support/measure.js';
import { median, ratio, report } from './support/report.js';
import { AUTHORIZATION, api, leveretServer, rabbitmqServer, using } from './support/servers.js';

const QUEUES = 10_000;
const VHOST = `bench-${process.pid}`;
const LISTINGS = { 'All of them': '', 'A page of 100': '?page=1' };
const BATCH = 1000;

/** Milliseconds for each of `LISTINGS`, until the last byte. */
async function listingTimes(server) {
  await api(server, 'PUT', `vhosts/${VHOST}`);
  const connection = await amqplib.connect(`${server.url}/${VHOST}`, { noDelay: true });
  try {
    const channels = await Promise.all(Array.from({ length: 20 }, () => connection.createChannel()));
    // Exclusive queues are the kind that RabbitMQ makes fastest.
    const declare = (_, index) =>
      channels[index % channels.length].assertQueue(`queue-${index}`, { exclusive: true, durable: false });
    await Promise.all(Array.from({ length: QUEUES }, declare));
    const medians = [];
    for (const query of Object.values(LISTINGS)) {
      const times = [];
      while (times.length < 5) {
        const began = performance.now();
        const text = await api(server, 'GET', `queues/${VHOST}${query}`);
        times.push(performance.now() - began);
        const listing = JSON.parse(text);
        assert.equal(listing.total_count ?? listing.length, QUEUES);
      }
      medians.push(median(times));
    }
    return medians;
  } finally {
    await connection.close();
    await api(server, 'DELETE', `vhosts/${VHOST}`);
  }
}

async function listing() {
  const [ours, theirs] = [await using(leveretServer, listingTimes), await using(rabbitmqServer, listingTimes)];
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
