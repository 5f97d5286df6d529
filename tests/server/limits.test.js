// Each test has a broker in a process of its own, which dies if it passes a cap on memory.
import { test as base } from 'vitest';
import { Client } from '../conformance/protocol/client.js';
import { body, bytes, header, message, method, table, u16, u32 } from '../conformance/protocol/frames.js';
import { FREE_PORTS, start } from './command.js';
import { apiAt, basic, certificate, range } from './helpers.js';
import { taking } from './management/fixtures.js';

const MIB = 2 ** 20;
const FRAME = 128 << 10;
const PUBLISH = method('basic.publish', { routingKey: 'q' });
const CHUNK = Buffer.alloc(FRAME, 'x');
const LOGIN = `Host: localhost\r\nAuthorization: ${basic('guest:guest')}\r\n`;

const repeat = (count, ...frames) => Buffer.concat(range(count).flatMap(() => frames));
const publishOf = (size) => bytes(PUBLISH, header(size), repeat(size / FRAME, body(CHUNK)));

/** The caps are in MiB. */
async function capped({ expect, onTestFinished }, { heap = 32, wasm = 64, args = [], nodeFlags = [] } = {}) {
  const { url, httpUrl } = await start([...FREE_PORTS, ...args], undefined, {
    nodeFlags: [`--max-old-space-size=${heap}`, `--wasm-max-mem-pages=${wasm * 16}`, ...nodeFlags],
    atEnd: onTestFinished,
  });
  const api = apiAt(httpUrl);
  const dial = (address = url) => {
    const client = new Client({ port: new URL(address).port, vhost: '/' });
    onTestFinished(() => client.destroy());
    return client;
  };
  async function open(options) {
    const client = dial();
    await client.open(options);
    await client.call('channel.open');
    return client;
  }
  async function expectService() {
    const client = await open();
    const { queue } = await client.call('queue.declare', { exclusive: true });
    await client.write(message({ routingKey: queue }, 'alive'));
    expect(await client.call('basic.get', { queue })).toMatchObject({ body: 'alive' });
  }
  /** The queue `q`, once round trips over another connection no longer change it. */
  async function settled() {
    for (let before; ; await expectService()) {
      const queue = (await api('GET queues/%2F/q')).body;
      if (JSON.stringify(queue) === before) return queue;
      before = JSON.stringify(queue);
    }
  }
  /** Sends `text` as it is, and gives the start of the answer's first line. */
  async function statusFor(...text) {
    const client = dial(httpUrl);
    client.write(...text);
    return String(await client.read('HTTP/1.1 200'.length));
  }
  await api('PUT queues/%2F/q', { durable: true });
  return { api, dial, open, expectService, settled, statusFor };
}

const test = base.concurrent;

test('a client that keeps the broker waiting is dropped on time', async (context) => {
  // The minute that a request has passes in ten seconds.
  const hurry = `import { subscribe } from 'node:diagnostics_channel';
    let timeout;
    subscribe('http.server.request.start', ({ server }) => (server.requestTimeout = timeout ??= server.requestTimeout / 6));`;
  const nodeFlags = [`--import=data:text/javascript,${encodeURIComponent(hurry)}`];
  const { dial, open, statusFor, expectService } = await capped(context, { nodeFlags });
  const { certFile, keyFile } = await certificate(undefined, context.onTestFinished);
  const secure = await start([...FREE_PORTS, '--tls-cert', certFile, '--tls-key', keyFile], undefined, {
    atEnd: context.onTestFinished,
  });
  const waits = [
    [10, 'hang-up', () => dial(secure.url).refusal()],
    [10, 'hang-up', () => dial(secure.httpUrl).refusal()],
    [10, 'hang-up', () => dial().refusal()],
    [10, 'hang-up', () => dial().refusal('AMQP\x00\x00\x09\x01')],
    [4, 'hang-up', async () => (await open({ heartbeat: 2 })).refusal()],
    [10, 'HTTP/1.1 408', () => statusFor()],
    [10, 'HTTP/1.1 408', () => statusFor('GET /api/whoami HTTP/1.1\r\n')],
    [10, 'HTTP/1.1 408', () => statusFor(`POST /api/definitions HTTP/1.1\r\n${LOGIN}Content-Length: 2\r\n\r\n{`)],
  ];
  const begun = performance.now();
  await Promise.all(
    waits.map(async ([seconds, outcome, wait]) => {
      context.expect(await wait(), `${wait}`).toBe(outcome);
      const waited = (performance.now() - begun) / 1000;
      context.expect(waited, `${wait}`).toBeGreaterThan(seconds - 0.6);
      context.expect(waited, `${wait}`).toBeLessThan(2 * seconds);
    }),
  );
  await expectService();
});

test('what is just within a size is taken, and what is past it is refused', async (context) => {
  const { expect } = context;
  const { dial, open, settled } = await capped(context);
  const nested = (depth) => range(depth - 1).reduce((inner) => ({ a: inner }), {});
  const withHeaders = (headers) => message({ routingKey: 'q' }, '', { properties: bytes(u16(0x2000), table(headers)) });
  const channels = (last) => bytes(...range(last - 1).map((index) => method('channel.open', {}, index + 2)));
  const frameHead = (type, channel, size) => bytes([type], u16(channel), u32(size));

  const within = [publishOf(16 * MIB), withHeaders({ a: 'x'.repeat(FRAME - 25) }), withHeaders(nested(64))];
  expect(await (await open()).replies(...within)).toEqual([]);
  expect((await (await open()).replies(channels(2047))).at(-1)).toEqual({ name: 'channel.open-ok', channel: 2047 });

  // Nothing follows the sizes, so a broker that waited for the bytes would not answer.
  for (const [frames, refusal] of [
    [[PUBLISH, header(32 * MIB + 1)], /^channel 406 .*larger than configured max size 16777216/],
    [[PUBLISH, header(2 ** 52)], /^channel 406 .*larger than configured max size 16777216/],
    [[PUBLISH, frameHead(2, 1, FRAME + 1)], /^connection 501 .*frame_too_large/],
    [[frameHead(1, 1, 2 ** 32 - 1)], /^connection 501 .*frame_too_large/],
    [[withHeaders(nested(65))], /^connection 501 .*nested/],
    [[method('queue.declare', { queue: 'deep', arguments: nested(65) })], /^connection 501 .*nested/],
    [[channels(2048)], /^connection 530 .*channel_max \(2047\)/],
  ]) {
    expect(await (await open()).refusal(...frames)).toMatch(refusal);
  }
  const logInWith = (size) => dial().logIn({ capabilities: { padding: 'x'.repeat(size) } });
  expect([(await logInWith(8000)).name, (await logInWith(8192)).name]).toEqual(['connection.tune', 'hang-up']);
  expect(await settled()).toMatchObject({ messages: within.length });
});

test('half-received messages are capped, and only the connection that passes the cap ends', async (context) => {
  const { expect } = context;
  const { open, settled } = await capped(context, { wasm: 640 });
  const halfWay = (channel) => [
    method('channel.open', {}, channel),
    method('basic.publish', { routingKey: 'q' }, channel),
    header(16 * MIB, { channel }),
    repeat(65, body(CHUNK, channel)),
  ];
  const [patient, greedy] = [await open(), await open()];
  await patient.replies(...halfWay(2));
  let [last, held] = [{ name: 'channel.open-ok' }, 1];
  while (last.name === 'channel.open-ok') last = (await greedy.replies(...halfWay(++held))).at(-1);
  expect(last).toMatchObject({ replyCode: 506, replyText: expect.stringContaining('half-received messages') });
  expect(held).toBeGreaterThanOrEqual(32);

  expect(await (await open()).replies(...halfWay(2))).toMatchObject([{ name: 'channel.open-ok' }]);
  expect(await patient.replies(repeat(63, body(CHUNK, 2)))).toEqual([]);
  expect(await settled()).toMatchObject({ message_bytes_ready: 16 * MIB });
});

test('a consumer that does not read is given only what its buffers hold', async (context) => {
  const { open, settled } = await capped(context);
  const stuck = await open();
  await stuck.call('basic.consume', { queue: 'q' });
  await (await open()).replies(repeat(40, publishOf(MIB)));
  const queue = await settled();
  context.expect(queue.messages).toBe(40);
  // The kernel's buffers take a few megabytes.
  context.expect(queue.messages_unacknowledged).toBeLessThan(16);
});

test('a client that asks and does not read is not read either, until it does', async (context) => {
  const { open, settled } = await capped(context);
  const stuck = await open();
  await stuck.replies(publishOf(MIB));
  await stuck.write(repeat(80, method('basic.get', { queue: 'q' }), method('basic.recover-async', { requeue: true })));
  context.expect((await settled()).message_stats.deliver_get).toBeLessThan(20);
  for (const _ of range(80)) context.expect((await stuck.next()).name).toBe('basic.get-ok');
});

test('at the memory limit a publisher is not read, until there is room', async (context) => {
  const { expect } = context;
  const { api, open, expectService } = await capped(context, { args: ['--memory-limit', '24MiB'] });
  const publisher = await open({ capabilities: { 'connection.blocked': true } });
  publisher.write(repeat(80, publishOf(MIB)));
  for (const _ of range(2)) {
    expect(await publisher.next()).toMatchObject({ name: 'connection.blocked', reason: 'low on memory' });
    expect(await (await open()).call('queue.purge', { queue: 'q' })).toMatchObject({ name: 'queue.purge-ok' });
    expect(await publisher.next()).toMatchObject({ name: 'connection.unblocked' });
  }
  expect(await publisher.next()).toMatchObject({ name: 'connection.blocked' });
  expect((await api('GET queues/%2F/q')).body.messages).toBe(24);
  publisher.destroy();
  await api('DELETE queues/%2F/q');
  await expectService();
});

test('an HTTP request past a limit is refused', async (context) => {
  const { expect } = context;
  const { api, statusFor, expectService } = await capped(context, { heap: 64 });
  const post = `POST /api/definitions HTTP/1.1\r\n${LOGIN}`;
  const size = 24 * MIB;
  expect((await api('POST definitions', '{"queues":[]}'.padEnd(size))).status).toBe(204);
  // Neither body is ever finished.
  expect(await statusFor(`${post}Content-Length: ${size + 1}\r\n\r\n`)).toBe('HTTP/1.1 413');
  expect(await statusFor(`${post}Transfer-Encoding: chunked\r\n\r\nffffffff\r\n`, Buffer.alloc(size + 1))).toBe(
    'HTTP/1.1 413',
  );
  expect(await statusFor(`${post}Padding: ${'x'.repeat(16 << 10)}`)).toBe('HTTP/1.1 431');

  await api(`PUT queues/%2F/${'a'.repeat(60)}!`);
  expect((await api('GET queues?page=1&use_regex=true&name=^(a|a)*$')).body).toMatchObject({ filtered_count: 0 });
  for (const [path, cause] of [
    ['queues?page=1&page_size=501', 'page size 501'],
    ['live/%2F/queues/q?limit=201', 'from 1 to 200'],
  ]) {
    expect(await api(`GET ${path}`)).toMatchObject({ status: 400, body: { reason: expect.stringContaining(cause) } });
  }
  await expectService();
});

test.for([{}, { truncate: 1 }])('an HTTP get with %j leaves the rest of a backlog', async (more, context) => {
  const { api, open, settled } = await capped(context, { heap: 160 });
  await (await open()).replies(repeat(40, publishOf(MIB)));
  const got = await api('POST queues/%2F/q/get', taking('ack_requeue_false', { count: 1000, ...more }));
  context.expect([got.body.length, (await settled()).messages]).toEqual([32, 8]);
});
