// How soon a test gets its first message, how soon the command serves a client, and what idle connections cost it.
// `npm run bench -- startup import` runs only the first.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import amqplib from 'amqplib';
import { startRabbitMQ } from '../scripts/rabbitmq.js';
import { firstDeliveries } from './support/first-delivery.js';
import { chosen } from './support/measure.js';
import { median, report } from './support/report.js';
import { AUTHORIZATION, leveretServer, using } from './support/servers.js';

const STARTS = 9;
const CONNECTIONS = 5000;
const AT_ONCE = 100;

/** From starting the process until a client has logged in. */
function timeToServe(start) {
  const began = performance.now();
  return using(start, async ({ url }) => {
    const connection = await amqplib.connect(url, { noDelay: true });
    const elapsed = performance.now() - began;
    await connection.close();
    return elapsed;
  });
}

function timeOfBareNode() {
  const began = performance.now();
  execFileSync(process.execPath, ['-e', '']);
  return performance.now() - began;
}

async function medianOf(measure) {
  const times = [];
  while (times.length < STARTS) times.push(await measure());
  return median(times);
}

async function usage({ httpUrl }) {
  const metrics = await (await fetch(`${httpUrl}/metrics`, { headers: AUTHORIZATION })).text();
  const read = (name) => Number(new RegExp(`^rabbitmq_${name} (.*)`, 'm').exec(metrics)[1]);
  return { Connections: read('connections'), 'Resident MB': read('process_resident_memory_bytes') / 1e6 };
}

async function idleConnections(server) {
  const before = await usage(server);
  const connections = [];
  const open = async () => {
    const connection = await amqplib.connect(server.url, { noDelay: true });
    connections.push(connection);
    await connection.createChannel();
  };
  while (connections.length < CONNECTIONS) await Promise.all(Array.from({ length: AT_ONCE }, open));
  const after = await usage(server);
  assert.equal(after.Connections, CONNECTIONS);
  await Promise.all(connections.map((connection) => connection.close()));
  return [before, after];
}

async function measureCommand() {
  report('From start to the first login', [
    { Program: 'leveret', ms: await medianOf(() => timeToServe(leveretServer)) },
    { Program: 'Node, running nothing', ms: await medianOf(timeOfBareNode) },
    { Program: 'RabbitMQ', ms: await timeToServe(startRabbitMQ) },
  ]);
  report('Memory of leveret with idle connections, a channel on each', await using(leveretServer, idleConnections));
}

const SECTIONS = {
  import: () => report('From import to the first delivery', firstDeliveries()),
  command: measureCommand,
};

export default async function () {
  for (const name of chosen(Object.keys(SECTIONS))) await SECTIONS[name]();
}
