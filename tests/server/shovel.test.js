import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { listen, shovel } from 'leveret/node';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { root } from '../../scripts/shell.js';
import { certificate, eventually, newBroker, range, serve, temporaryDirectory } from './helpers.js';

const numbersIn = (broker, queue = 'jobs') => broker.peek(queue).map((message) => message.json());

function fill(broker, count) {
  for (const index of range(count)) broker.sendToQueue('jobs', index);
}

/** Two brokers with a queue `jobs` each, and a way to start a shovel between them. */
async function pair(direction, queueOptions) {
  const [local, remote] = [newBroker(), newBroker()];
  const server = await listen(remote, { port: 0 });
  const [source, target] = direction === 'push' ? [local, remote] : [remote, local];
  const endOn = (broker) => (broker === remote ? { url: server.url } : {});
  source.declareQueue('jobs', queueOptions?.source);
  target.declareQueue('jobs', queueOptions?.target);
  const errors = [];
  async function start({ to, ...options } = {}) {
    const ends = { from: { ...endOn(source), queue: 'jobs' }, to: { ...endOn(target), ...to } };
    const onError = (error) => errors.push(error.message);
    const mover = await shovel(local, { ...ends, reconnectDelay: 1, maxReconnectDelay: 20, onError, ...options });
    onTestFinished(mover.close);
    return mover;
  }
  return { local, remote, source, target, server, errors, start };
}

test('a stream on the other broker is reported, not read from its end', async () => {
  const { errors, start } = await pair('pull', { source: { type: 'stream' } });
  const mover = await start();
  await eventually(() => expect(errors.join()).toContain('of queue type rabbit_stream_queue'));
  expect(mover.state).toBe('connecting');
});

describe.for(['push', 'pull'])('%s', (direction) => {
  test('what is queued and what comes later arrive once and in order', async () => {
    const { source, target, remote, errors, start } = await pair(direction);
    fill(source, 3000);
    const mover = await start();
    await mover.drained();
    source.sendToQueue('jobs', 3000);
    await mover.drained();
    expect(mover).toMatchObject({ moved: 3001, state: 'running' });
    await mover.close();
    expect(numbersIn(target)).toEqual(range(3001));
    expect(source.inspect('totals')).toMatchObject({ ready: 0, unacked: 0 });
    expect([mover.state, errors, remote.inspect('connections')]).toEqual(['closed', [], []]);
  });

  test('properties, headers, routing keys and bytes are kept', async () => {
    const { source, target, start } = await pair(direction);
    const texts = ['contentType', 'contentEncoding', 'correlationId', 'replyTo', 'messageId', 'type', 'appId'];
    const properties = {
      ...Object.fromEntries(texts.map((name) => [name, name])),
      deliveryMode: 2,
      priority: 4,
      expiration: '600000',
      timestamp: 5,
      userId: 'guest',
    };
    const headers = { text: 'é', list: [1, -1.5, null, { yes: true }], bytes: Uint8Array.of(0, 255) };
    const body = Uint8Array.from(range(300_000));
    source.bindQueue('jobs', 'amq.topic', '#');
    target.bindQueue('jobs', 'amq.direct', 'a.key');
    source.publish('amq.topic', 'a.key', body, {
      ...properties,
      headers: { ...headers, at: new Date(7000), big: 2n ** 40n },
    });
    await (await start({ to: { exchange: 'amq.direct' } })).drained();

    const message = target.get('jobs');
    expect(Buffer.from(body).equals(message.body)).toBe(true);
    expect(message.properties).toEqual({
      ...properties,
      headers: { ...headers, at: { '!': 'timestamp', value: 7 }, big: 2 ** 40 },
    });
  });

  test.for([
    [{ queue: 'jobs' }, 0],
    [{ exchange: '', routingKey: 'jobs' }, 0],
    [{ exchange: '' }, 1],
  ])('to %j, a CC header makes %i more copies', async ([to, copies]) => {
    const { source, target, start } = await pair(direction);
    target.declareQueue('audit');
    source.sendToQueue('jobs', 7, { CC: ['audit'], headers: { kept: true } });
    await (await start({ to })).drained();
    expect(target.peek('jobs')).toMatchObject([{ properties: { headers: { kept: true } } }]);
    expect(target.peek('audit')).toHaveLength(copies);
  });

  test('nothing is lost or reordered when the other broker goes away mid-stream', async () => {
    const { source, target, remote, server, errors, start } = await pair(direction);
    fill(source, 5000);
    const mover = await start({ prefetch: 100 });
    const arrived = [];
    let outage;
    target.consume(
      'jobs',
      (message) => {
        if (arrived.push(message.json()) === 1000) outage = server.close();
      },
      { noAck: true },
    );
    await eventually(() => expect(errors.join()).toContain('ECONNREFUSED'));
    await outage;
    expect(mover.state).toBe('connecting');
    source.sendToQueue('jobs', 5000);

    await listen(remote, { port: server.port });
    await mover.drained();
    expect([...new Set(arrived)]).toEqual(range(5001));
    expect(arrived.length).toBeLessThanOrEqual(5001 + 100);
  });

  test('a full target is tried until it has room, without using up the delivery limit', async () => {
    const options = {
      source: { type: 'quorum', deliveryLimit: 1 },
      target: { maxLength: 3, overflow: 'reject-publish' },
    };
    const { source, target, errors, start } = await pair(direction, options);
    fill(source, 10);
    const mover = await start();
    await eventually(() => expect(errors.length).toBeGreaterThan(3));
    expect(mover.moved).toBe(3);

    const arrived = [];
    target.consume('jobs', (message) => arrived.push(message.json()), { noAck: true });
    await mover.drained();
    expect(arrived).toEqual(range(10));
  });

  test('a message with no route is kept, and closing gives it back in its place', async () => {
    const { source, errors, start } = await pair(direction);
    fill(source, 10);
    const mover = await start({ to: { exchange: 'amq.direct', routingKey: 'unbound' }, prefetch: 4 });
    await eventually(() => expect(errors[1]).toMatch(/has no route for key 'unbound'/));
    const draining = expect(mover.drained()).rejects.toThrow('closed before its source was empty');
    await mover.close();
    await draining;
    expect([mover.moved, numbersIn(source)]).toEqual([0, range(10)]);
  });

  test('it goes on when its source queue is deleted and declared again', async () => {
    const { source, target, errors, start } = await pair(direction);
    const mover = await start();
    await mover.drained();
    source.deleteQueue('jobs');
    await eventually(() =>
      expect(errors.slice(0, 2)).toEqual([
        expect.stringContaining('cancelled'),
        expect.stringContaining("no queue 'jobs'"),
      ]),
    );
    source.declareQueue('jobs');
    fill(source, 3);
    await mover.drained();
    expect(numbersIn(target)).toEqual(range(3));
  });

  test('closing the local broker closes it', async () => {
    const { local, remote, source, errors, start } = await pair(direction);
    const mover = await start();
    await mover.drained();
    fill(source, 1000);
    await local.close();
    expect([mover.state, errors, remote.inspect('connections')]).toEqual(['closed', [], []]);
  });
});

test('nothing is acknowledged before the target confirms, and a blocked target does not hold up closing', async () => {
  const { source, target, start } = await pair('push');
  target.faults.block();
  fill(source, 10);
  const mover = await start({ prefetch: 4 });
  await eventually(() => expect(source.inspect('totals')).toMatchObject({ ready: 6, unacked: 4 }));
  await mover.close();
  expect(numbersIn(source)).toEqual(range(10));
});

test('the wait doubles', async () => {
  const { server, start } = await pair('push');
  await server.close();
  const times = [];
  await start({ reconnectDelay: 20, maxReconnectDelay: 80, onError: () => times.push(performance.now()) });
  await eventually(() => expect(times.length).toBeGreaterThan(4));
  // A timer can be a little early by this clock.
  for (const [index, wait] of [20, 40, 80, 80].entries())
    expect(times[index + 1] - times[index]).toBeGreaterThan(wait - 5);
});

test('the wait stops growing at its limit', async () => {
  const { server, errors, start } = await pair('push');
  await server.close();
  await start({ maxReconnectDelay: 2 });
  // Unbounded, so many waits would take hours.
  await eventually(() => expect(errors.length).toBeGreaterThan(25));
});

test('without amqplib it says what to install', () => {
  const cwd = temporaryDirectory();
  for (const path of ['package.json', 'pkg/dist']) cpSync(join(root, path), join(cwd, path), { recursive: true });
  const program = `
    import { Broker } from 'leveret';
    import { shovel } from 'leveret/node';
    await shovel(new Broker(), { from: { url: 'amqp://127.0.0.1:1', queue: 'jobs' }, to: {} });`;
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd, encoding: 'utf8' });
  expect(stderr).toContain('needs amqplib: run `npm install amqplib`');
});

test('closing does not wait for a server that never answers', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const { start, errors } = await pair('push');
  const accepted = once(silent, 'connection');
  const mover = await start({ to: { url: `amqp://127.0.0.1:${silent.address().port}` } });
  const [socket] = await accepted;
  await Promise.all([mover.close(), once(socket.resume(), 'close')]);
  expect(errors).toEqual([]);
});

test('a failure is a warning by default, without the password', async () => {
  const { server, start } = await pair('push');
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await start({ to: { url: server.url.replace('//', '//ann:sw0rdfish@') }, onError: undefined });
  await eventually(() => expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('403')));
  expect(warn.mock.calls[0][0]).not.toContain('sw0rdfish');
});

test('it reaches a vhost over TLS, from a local vhost', async () => {
  const { cert, key } = await certificate();
  const [local, { broker: remote, url }] = [newBroker(), await serve(undefined, { tls: { cert, key } })];
  for (const broker of [local, remote]) {
    broker.addVhost('shop');
    broker.vhost('shop').declareQueue('jobs');
  }
  fill(local.vhost('shop'), 3);
  const mover = await shovel(local, {
    from: { vhost: 'shop', queue: 'jobs' },
    to: { url: `${url}/shop` },
    tls: { ca: cert },
  });
  await mover.drained();
  await mover.close();
  expect(numbersIn(remote.vhost('shop'))).toEqual(range(3));
});

test.for([
  [{ to: {} }, 'from must be an object'],
  [{ from: {}, to: {} }, 'from.queue must be a string'],
  [{ from: { queue: 'jobs' }, to: 'amqp://ann:sw0rdfish@127.0.0.1' }, /^to must be an object, such as { url, queue }$/],
  [
    { from: { queue: 'jobs' }, to: { url: 'http://ann:sw0rdfish@127.0.0.1' } },
    /^url must be an amqp:\/\/ or amqps:\/\/ URL$/,
  ],
  [{ from: { queue: 'jobs' }, to: { queue: 'a', exchange: 'b' } }, 'not both'],
  [{ from: { queue: 'jobs' }, to: { routingKey: 'a' } }, 'needs to.exchange'],
  [{ from: { queue: 'jobs' }, to: {} }, 'the same queue'],
  [{ from: { queue: 'jobs' }, to: { queue: 'none' } }, "no queue 'none'"],
  [{ from: { queue: 'none' }, to: { queue: 'jobs' } }, "no queue 'none'"],
  [{ from: { queue: 'log' }, to: { queue: 'jobs' } }, "'log' is a stream"],
  [{ from: { queue: 'jobs' }, to: {}, prefetch: 0 }, 'prefetch must be'],
])('%j is refused', async ([options, message]) => {
  const broker = newBroker();
  broker.declareQueue('jobs');
  broker.declareQueue('log', { type: 'stream' });
  await expect(shovel(broker, options)).rejects.toThrow(message);
});
