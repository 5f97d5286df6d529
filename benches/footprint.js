// What it costs to have a broker at all: time to make one, memory, and bytes to download.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../scripts/shell.js';
import { CORE_ENTRIES, gzippedSize } from '../scripts/size.js';
import { isolated } from './support/measure.js';
import { median, report } from './support/report.js';

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export async function newBroker() {
  const { Broker } = await import('leveret');
  const samples = [];
  while (samples.length < 200) samples.push(await timed(() => new Broker()));
  return median(samples);
}

export async function millionMessages() {
  const broker = new (await import('leveret')).Broker();
  const body = new Uint8Array(100);
  broker.declareQueue('q');
  for (let sent = 0; sent < 1_000_000; sent++) broker.sendToQueue('q', body);
  assert.equal(broker.checkQueue('q').messageCount, 1_000_000);
  return (process.resourceUsage().maxRSS * 1.024) / 1000;
}

export async function bigImport() {
  const broker = new (await import('leveret')).Broker();
  const common = { vhost: '/', arguments: {} };
  const queues = Array.from({ length: 10_000 }, (_, index) => ({
    ...common,
    name: `queue-${index}`,
    durable: true,
    auto_delete: false,
  }));
  const bindings = Array.from({ length: 50_000 }, (_, index) => ({
    ...common,
    source: 'amq.topic',
    destination: `queue-${index % 10_000}`,
    destination_type: 'queue',
    routing_key: `shop.${index}.*`,
  }));
  const file = JSON.stringify({ queues, bindings });
  const milliseconds = await timed(() => broker.importDefinitions(file));
  assert.equal(broker.inspect('bindings').length, 50_000);
  return milliseconds;
}

export default function () {
  const fresh = (name, runs) => median(Array.from({ length: runs }, () => isolated(import.meta.url, name)));
  report('Footprint', [
    { measure: '`new Broker()` once loaded, ms', value: fresh('newBroker', 1) },
    { measure: 'the process with a million 100 B messages queued, MB', value: fresh('millionMessages', 1) },
    { measure: 'importing 10,000 queues and 50,000 bindings, ms', value: fresh('bigImport', 3) },
    ...CORE_ENTRIES.map((file) => ({
      measure: `the core as \`${file}\`, KB gzipped`,
      value: gzippedSize(join(root, 'pkg/dist', file)) / 1000,
    })),
  ]);
}
