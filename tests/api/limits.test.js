import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectRefusal, inProcess, open } from './fixtures.js';

/** 48 MB for JavaScript, and 64 MiB for each broker. Past either, the process dies. */
const CAPPED = ['--max-old-space-size=48', '--wasm-max-mem-pages=1024'];

test('input past each limit is refused within a cap on memory and time, and the broker carries on', async () => {
  const output = await inProcess((Broker) => {
    const broker = new Broker();
    const connection = broker.connect();
    const send = (body, headers) => broker.sendToQueue('q', body, { headers });
    // Small to hold, and 2^60 values to write out.
    const doubling = Array.from({ length: 60 }).reduce((inner) => [inner, inner], 0);
    broker.declareQueue('q');
    for (const act of [
      () => send(new Uint8Array(2 ** 30)),
      () => send('', { doubling }),
      () => send('', { sparse: new Array(2 ** 30) }),
      () =>
        send(
          '',
          Array.from({ length: 65 }).reduce((inner) => ({ inner }), 0),
        ),
      () => broker.declareQueue('x'.repeat(2 ** 20)),
      () => broker.declareQueue('x', { messageTtl: 2 ** 50 }),
      () => {
        for (;;) connection.channel();
      },
    ]) {
      try {
        act();
      } catch (error) {
        console.log(error.message);
      }
    }
    console.log(send('still here'));
  }, CAPPED);
  expect(output.split('\n')).toEqual(
    [
      'message size 1073741824 is larger than configured max size 16777216',
      'less than 128 KiB',
      'less than 128 KiB',
      'nested more than 64 deep',
      'at most 255 bytes',
      'value_too_large',
      'at most 2047 channels',
      '1',
    ].map((text) => expect.stringContaining(text)),
  );
});

test('connections past the limit are refused, and the broker carries on', () => {
  const broker = open();
  for (let count = 0; count < 65_536; count++) broker.connect();
  expect(() => broker.connect()).toThrow('the limit of 65536 connections');
  expect(broker.declareQueue('q').queue).toBe('q');
});

test.for([0, 100, 1 << 20])('at memoryLimit, %i-byte messages have not taken much more than it', async (size) => {
  const fill = `(Broker) => {
    const [broker, body] = [new Broker({ memoryLimit: 24 << 20 }), new Uint8Array(${size})];
    broker.declareQueue('q');
    try {
      for (;;) broker.sendToQueue('q', body);
    } catch (error) {
      console.log(error.message);
    }
  }`;
  expect(await inProcess(fill, CAPPED)).toBe('RESOURCE_ERROR - publishers are blocked: low on memory');
});

test('messages that a trace listener has yet to hear of count toward memoryLimit', async () => {
  const output = await inProcess((Broker) => {
    const [broker, body] = [new Broker({ memoryLimit: 24 << 20 }).on('trace', () => {}), new Uint8Array(1 << 20)];
    try {
      for (;;) broker.publish('', 'nowhere', body);
    } catch (error) {
      console.log(error.message);
    }
    broker.flush();
    console.log(broker.inspect('totals').memoryUsed);
  }, CAPPED);
  expect(output).toBe('RESOURCE_ERROR - publishers are blocked: low on memory\n0');
});

test('a backlog on disk that is taken and not acked does not all come into memory, and none of it is lost', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const drain = `async (Broker) => {
    const broker = await Broker.open(${JSON.stringify(directory)}, { memoryLimit: 20 << 20 });
    broker.declareQueue('q');
    for (let sent = 0; sent < 300; sent++) broker.sendToQueue('q', new Uint8Array(256 << 10));
    try {
      while (broker.get('q'));
    } catch (error) {
      console.log(error.message);
    }
    broker.recover();
    let [last, count, rounds] = [undefined, 0, 0];
    broker.consume('q', (message) => ([last, count] = [message, count + 1]));
    for (; count < 300; rounds++) {
      broker.flush();
      broker.ack(last, true);
    }
    console.log(count, rounds > 2);
    await broker.close();
  }`;
  expect((await inProcess(drain, CAPPED)).split('\n')).toEqual([
    'RESOURCE_ERROR - unacknowledged messages take more memory than the limit allows',
    '300 true',
  ]);
});

test.for([
  ['expires', (broker) => broker.advance(1000)],
  ['is rejected', (broker) => broker.consume('q', (message) => broker.reject(message, false), { prefetch: 10 })],
  ['overflows', (broker) => broker.setPolicy('none', { pattern: '^q$', definition: { 'max-length': 0 } })],
])('a backlog on disk that %s into a queue in memory waits for room, and none of it is lost', async ([, kill]) => {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const overrun = `async (Broker) => {
    const broker = await Broker.open(${JSON.stringify(directory)}, { memoryLimit: 20 << 20, clock: 'manual' });
    broker.declareQueue('dead', { durable: false });
    broker.declareQueue('q', { messageTtl: 1000, deadLetterExchange: '', deadLetterRoutingKey: 'dead' });
    for (let sent = 0; sent < 400; sent++) broker.sendToQueue('q', new Uint8Array(256 << 10));
    await (${kill})(broker);
    await broker.idle();
    console.log(broker.inspect('totals').memoryUsed < 54 << 20);
    console.log(broker.get('q'));
    let count = 0;
    broker.consume('dead', () => count++, { noAck: true });
    await broker.idle();
    console.log(count);
    await broker.close();
  }`;
  expect((await inProcess(overrun, CAPPED)).split('\n')).toEqual(['true', 'undefined', '400']);
});

test.for([
  ['expires', (broker) => broker.advance(1000)],
  [
    'is rejected',
    (broker) => {
      for (const queue of 'abcdefgh') broker.consume(queue, (message) => broker.reject(message, false));
    },
  ],
])(
  'what %s in eight queues at once waits for room for its dead letters, and they keep their order',
  async ([, kill]) => {
    const overrun = `async (Broker) => {
    const broker = new Broker({ memoryLimit: 20 << 20, clock: 'manual' });
    broker.declareQueue('dead');
    for (const queue of 'abcdefgh') {
      broker.declareQueue(queue, { messageTtl: 1000, deadLetterExchange: '', deadLetterRoutingKey: 'dead' });
      broker.bindQueue(queue, 'amq.fanout');
    }
    for (let sent = 0; sent < 60; sent++) broker.publish('amq.fanout', '', new Uint8Array(256 << 10).fill(sent));
    await (${kill})(broker);
    await broker.idle();
    const seen = {};
    broker.consume('dead', ({ body, properties }) => {
      (seen[properties.headers['x-first-death-queue']] ??= []).push(body[0]);
    }, { noAck: true });
    await broker.idle();
    console.log(JSON.stringify([Object.values(seen), broker.inspect('totals').memoryUsed]));
  }`;
    expect(JSON.parse(await inProcess(overrun, CAPPED))).toEqual([Array(8).fill([...Array(60).keys()]), 0]);
  },
);

test('queues that dead-letter to each other stop multiplying a message, within the cap', async () => {
  const output = await inProcess((Broker) => {
    for (const count of [7, 20]) {
      const broker = new Broker();
      const ring = { messageTtl: 0, deadLetterExchange: 'amq.fanout' };
      for (let made = 0; made < count; made++) broker.bindQueue(broker.declareQueue('', ring).queue, 'amq.fanout');
      broker.publish('amq.fanout', '', 'a');
      console.log(broker.inspect('queues')[0].counters.deadLettered);
    }
  }, CAPPED);
  // Seven are visited in every order. Of twenty, a copy visits three: 19 * 18 * 17 is past the limit.
  expect(output.split('\n').map(Number)).toEqual([1 + 6 + 30 + 120 + 360 + 720 + 720, 1 + 19 + 19 * 18]);
});

test('a peek or a snapshot that is too large is refused, and the broker carries on', () => {
  const broker = open();
  for (let made = 0; made < 33; made++) broker.bindQueue(broker.declareQueue(`q${made}`).queue, 'amq.fanout');
  const body = new Uint8Array(16 << 20);
  broker.publish('amq.fanout', '', body);
  expect(() => broker.snapshot()).toThrow('a snapshot may take at most 512 MiB');
  for (let sent = 0; sent < 15; sent++) broker.sendToQueue('q0', body);
  expectRefusal(() => broker.peek('q0'), 406, 'give it a limit of 15 or less');
  expect(broker.get('q0').body).toHaveLength(body.length);
});
