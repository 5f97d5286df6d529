// Listing many queues, and publishing and getting, beside RabbitMQ; how long each request holds up the broker; and what
// sampling costs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { chosen } from './support/measure.js';
import { median, ratio, report } from './support/report.js';
import { cpuTime } from './support/rounds.js';
import { AUTHORIZATION, leveretServer, newRabbitmqServer, rabbitmqServer, using } from './support/servers.js';

const QUEUES = 10_000;
const LISTINGS = { 'All of them': '', 'A page of 100': '?page=1' };
const BATCH = 1000;
const SAMPLING_INTERVAL = 5000;
/** Each line is a request, and its body. `STALLS_AT=990000` makes the broker as large as it can be. */
const STALLS = [
  ['GET /api/overview'],
  ['GET /api/nodes'],
  ['GET /api/health/checks/alarms'],
  ['GET /api/vhosts'],
  ['GET /api/queues?page=1&page_size=10'],
  ['GET /api/queues?page=1&page_size=10&sort=messages&sort_reverse=true'],
  ['GET /api/queues?page=1&page_size=10&name=e-9.*7$&use_regex=true'],
  ['GET /api/queues?page=1&page_size=10&sort=message_stats.publish_details.rate'],
  ['GET /api/queues?page=9900&page_size=10'],
  ['GET /api/queues'],
  ['GET /api/queues/%2F/queue-7'],
  ['GET /api/queues/%2F/queue-7/bindings'],
  ['GET /api/bindings'],
  ['GET /api/definitions'],
  ['GET /metrics'],
  ['GET /api/live/%2F'],
  ['PUT /api/queues/%2F/extra', { durable: true }],
  ['POST /api/bindings/%2F/e/amq.direct/q/extra', { routing_key: 'key' }],
  ['DELETE /api/bindings/%2F/e/amq.direct/q/extra/key'],
  ['POST /api/queues/%2F/queue-0/get', { count: 100_000, ackmode: 'ack_requeue_true', encoding: 'auto' }],
  ['POST /api/definitions', { queues: [{ name: 'imported', vhost: '/' }] }],
  ['PUT /api/policies/%2F/cap', { pattern: '^queue-1', definition: { 'max-length': 10 } }],
  ['DELETE /api/policies/%2F/cap'],
  ['PUT /api/vhosts/extra'],
  ['DELETE /api/vhosts/extra'],
  ['PUT /api/users/extra', { tags: '' }],
  ['DELETE /api/queues/%2F/queue-0/contents'],
];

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

/** Reads the answer to its end or, if it has none, to the end of its first line. */
async function ask(httpUrl, line, body, agent = false) {
  const [method, path] = line.split(' ');
  const sent = request(`${httpUrl}${path}`, { method, headers: AUTHORIZATION, agent });
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  for await (const chunk of response) if (path.startsWith('/api/live') && chunk.includes('\n')) break;
  return response.statusCode;
}

/** Requests a second, for publishing and then for getting, from this many clients that keep their connections. */
async function messageRates({ httpUrl }, clients) {
  const [agent, queue] = [new Agent({ keepAlive: true }), '/api/queues/%2F/over-http'];
  const message = { routing_key: 'over-http', payload: 'x'.repeat(100), payload_encoding: 'string', properties: {} };
  async function rateOf(line, body) {
    const began = performance.now();
    const client = async () => {
      for (let sent = 0; sent < BATCH / clients; sent++) assert.equal(await ask(httpUrl, line, body, agent), 200);
    };
    await Promise.all(Array.from({ length: clients }, client));
    return (1000 * BATCH) / (performance.now() - began);
  }
  await ask(httpUrl, `PUT ${queue}`, { durable: true });
  const [published, got] = [[], []];
  while (published.length < 3) {
    published.push(await rateOf('POST /api/exchanges/%2F/amq.default/publish', message));
    got.push(await rateOf(`POST ${queue}/get`, { count: 1, ackmode: 'ack_requeue_false', encoding: 'auto' }));
  }
  assert.equal(await ask(httpUrl, `DELETE ${queue}?if-empty=true`), 204);
  agent.destroy();
  return { Publish: median(published), Get: median(got) };
}

async function messages() {
  const measure = async (server) => ({ 1: await messageRates(server, 1), 10: await messageRates(server, 10) });
  const [ours, theirs] = [await using(leveretServer, measure), await using(rabbitmqServer, measure)];
  const row = (Request, Clients) => {
    const [here, there] = [ours[Clients][Request], theirs[Clients][Request]];
    return { Request, Clients, 'Leveret /s': here, 'RabbitMQ /s': there, Faster: ratio(here, there) };
  };
  report(
    'One message of 100 bytes a request',
    ['Publish', 'Get'].flatMap((name) => [row(name, 1), row(name, 10)]),
  );
}

/** Each gap between timers counts as the less of its real and its CPU time, so that other processes do not add to it. */
async function longestStall(work) {
  let [longest, time, cpu] = [0, performance.now(), process.cpuUsage()];
  const note = () => {
    const { user, system } = process.cpuUsage(cpu);
    longest = Math.max(longest, Math.min(performance.now() - time, (user + system) / 1000));
    [time, cpu] = [performance.now(), process.cpuUsage()];
  };
  const timer = setInterval(note, 1);
  await work();
  clearInterval(timer);
  note();
  return longest;
}

async function stalls() {
  const queues = Number(process.env.STALLS_AT ?? 100_000);
  const broker = new Broker({ memoryLimit: 2 ** 31 });
  for (let index = 0; index < queues; index++) broker.declareQueue(`queue-${index}`);
  for (let index = 0; index < 100_000; index++) broker.sendToQueue('queue-0', 'job');
  const { httpUrl } = await listen(broker, { port: 0, httpPort: 0 });
  await ask(httpUrl, 'GET /api/whoami');
  const rows = [];
  for (const [line, body] of STALLS) {
    const [row, began] = [{ Request: line }, performance.now()];
    row['Longest stall ms'] = await longestStall(async () => {
      row.Status = await ask(httpUrl, line, body);
    });
    rows.push({ ...row, 'Total ms': performance.now() - began });
  }
  await broker.close();
  report(`Requests to a broker with ${queues.toLocaleString('en')} queues`, rows);
}

/** A manual clock sets off the rounds. A request for a rate waits for each to end, and the cost includes that request. */
async function samplingCost(queues, busy) {
  const broker = new Broker({ clock: 'manual', memoryLimit: 2 ** 31 });
  for (let index = 0; index < queues; index++) broker.declareQueue(`queue-${index}`);
  const { httpUrl } = await listen(broker, { port: 0, httpPort: 0 });
  const [costs, stalls] = [[], []];
  while (costs.length < 36) {
    for (let index = 0; index < busy; index++) broker.sendToQueue(`queue-${index}`, 'job');
    await broker.advance(SAMPLING_INTERVAL);
    const began = cpuTime();
    stalls.push(await longestStall(() => ask(httpUrl, 'GET /api/exchanges/%2F/amq.default')));
    costs.push(cpuTime() - began);
  }
  const overview = await (await fetch(`${httpUrl}/api/overview`, { headers: AUTHORIZATION })).json();
  assert.equal(overview.message_stats.publish_details.rate, (1000 * busy) / SAMPLING_INTERVAL);
  await broker.close();
  // The mean, since a large broker's rounds are several intervals apart.
  const cost = costs.slice(6).reduce((sum, each) => sum + each) / (costs.length - 6);
  return {
    Queues: queues,
    'With traffic': busy,
    'CPU ms every 5 s': cost,
    'Share of the time %': (100 * cost) / SAMPLING_INTERVAL,
    'Longest stall ms': Math.max(...stalls),
  };
}

async function sampling() {
  const rows = [];
  for (const [queues, busy] of [
    [100, 100],
    [10_000, 1000],
    [100_000, 1000],
    [100_000, 100_000],
  ]) {
    rows.push(await samplingCost(queues, busy));
  }
  report('Sampling for rates', rows);
}

export default async function () {
  const parts = { listing, messages, stalls, sampling };
  for (const name of chosen(Object.keys(parts))) await parts[name]();
}
