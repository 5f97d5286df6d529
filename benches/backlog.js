// A backlog larger than memory, and the longest stall from compaction. `--messages 5000000` is the full size, at 5.5 GB.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Broker } from 'leveret';
import { percentile, report } from './support/report.js';

const SIZE = 1024;
const BATCH = 2000;
const MB = 1e6;

const secondsSince = (start) => (performance.now() - start) / 1000;
const peakMemory = () => (process.resourceUsage().maxRSS * 1024) / MB;
const sizeOf = (directory) =>
  readdirSync(directory).reduce((sum, name) => sum + statSync(join(directory, name)).size, 0);

async function publishNumbered(broker, count, size) {
  const body = Buffer.alloc(size, 'x');
  for (let number = 0; number < count; number++) {
    body.writeUInt32BE(number);
    broker.sendToQueue('backlog', body);
    if ((number + 1) % BATCH === 0) await broker.waitForConfirms();
  }
  await broker.waitForConfirms();
}

export async function fill(directory, type, count) {
  const broker = await Broker.open(directory);
  broker.declareQueue('backlog', { type });
  const start = performance.now();
  await publishNumbered(broker, count, SIZE);
  const rate = count / secondsSince(start);
  await broker.close();
  return { 'published/s': rate, 'peak MB, filling': peakMemory(), 'MB on disk': sizeOf(directory) / MB };
}

export async function drain(directory, type, count) {
  let start = performance.now();
  const broker = await Broker.open(directory);
  const reopening = secondsSince(start);
  start = performance.now();
  let next = 0;
  const take = (message) => {
    const { body } = message;
    assert.ok(
      body.length === SIZE && new DataView(body.buffer).getUint32(body.byteOffset) === next++,
      'messages are in order',
    );
    broker.ack(message);
  };
  broker.consume('backlog', take, { prefetch: 1000, ...(type === 'stream' && { offset: 'first' }) });
  await broker.idle();
  assert.equal(next, count);
  const rate = count / secondsSince(start);
  await broker.close();
  return {
    'reopen, s': reopening,
    'drained/s': rate,
    'peak MB, draining': peakMemory(),
    'MB left': sizeOf(directory) / MB,
  };
}

/** An old backlog that nobody reads has to be copied forward, again and again, as other messages come and go. */
export async function compact(directory, size, count) {
  const broker = await Broker.open(directory);
  for (const queue of ['backlog', 'busy']) broker.declareQueue(queue);
  await publishNumbered(broker, count, size);
  broker.consume('busy', () => {}, { noAck: true });

  const gaps = [];
  let last = performance.now();
  let immediate;
  (function watch() {
    const now = performance.now();
    gaps.push(now - last);
    last = now;
    immediate = setImmediate(watch);
  })();
  const body = Buffer.alloc(8 * SIZE);
  for (let round = 0; round < 200; round++) {
    for (let each = 0; each < 250; each++) broker.sendToQueue('busy', body);
    await broker.waitForConfirms();
  }
  clearImmediate(immediate);
  assert.equal(broker.checkQueue('backlog').messageCount, count);
  await broker.close();
  assert.ok(!existsSync(join(directory, '0000000010.log')), 'the backlog was copied');
  return { 'longest stall, ms': percentile(gaps, 1), 'MB on disk': sizeOf(directory) / MB };
}

/** Each step has a process to itself, so that its peak memory is its own. */
function measure(steps, ...args) {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-backlog-'));
  const run = ({ name }) => {
    const call = `(await import(${JSON.stringify(import.meta.url)})).${name}(...${JSON.stringify([directory, ...args])})`;
    const script = `console.log(JSON.stringify(await ${call}))`;
    return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script]));
  };
  try {
    return Object.assign({}, ...steps.map(run));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

export default async function () {
  const count = Number(parseArgs({ options: { messages: { type: 'string', default: '500000' } } }).values.messages);
  assert.ok(Number.isInteger(count) && count > 0, '--messages takes a count');
  report(
    `A backlog of ${count.toLocaleString('en')} messages of 1 KiB`,
    ['classic', 'stream'].map((type) => ({ queue: type, ...measure([fill, drain], type, count) })),
  );
  report(
    'Compaction under 400 MB of traffic',
    [
      [16, 800_000],
      [SIZE, 70_000],
    ].map(([size, held]) => ({
      'old backlog': `${held.toLocaleString('en')} of ${size} B`,
      ...measure([compact], size, held),
    })),
  );
}
