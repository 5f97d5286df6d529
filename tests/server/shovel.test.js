import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { Broker } from 'leveret';
import { listen, shovel } from 'leveret/node';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { certificate, EVERYTHING, eventually, ignore, newBroker, range, serve, temporaryDirectory } from './helpers.js';
import { keepsBytes, NOT_FINITE } from './shovel-bytes.js';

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

keepsBytes(serve, NOT_FINITE);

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

  test('its error names the cause when every address of a host refuses', async () => {
    const broker = newBroker();
    broker.declareQueue('jobs');
    const { port, close } = await listen(broker, { port: 0 });
    await close();
    const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
    const tls = { lookup: (_host, _options, answer) => setImmediate(answer, null, addresses) };
    const error = await new Promise((onError) => {
      shovel(broker, { from: { queue: 'jobs' }, to: { url: `amqps://localhost:${port}` }, tls, onError });
    });
    expect(error.message).toContain(`ECONNREFUSED 127.0.0.1:${port}, connect `);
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

test('a url gives the login, the vhost and the limits', async () => {
  const { source, remote, server, errors, start } = await pair('push');
  remote.addVhost('eu/shop');
  remote.addUser('a@b', 'pä:ss%');
  remote.setPermissions('a@b', 'eu/shop', EVERYTHING);
  remote.vhost('eu/shop').declareQueue('jobs');
  source.sendToQueue('jobs', new Uint8Array(20_000));
  const url = `${server.url.replace('//', '//a%40b:pä%3Ass%@')}/eu%2Fshop?heartbeat=5&frameMax=8192&channelMax=2`;
  await (await start({ to: { url } })).drained();
  expect(remote.inspect('connections')).toMatchObject([{ user: 'a@b', vhost: 'eu/shop' }]);
  expect([remote.vhost('eu/shop').get('jobs').body.length, errors]).toEqual([20_000, []]);
});

test('a broker that falls silent is given up on, after it was sent heartbeats', async () => {
  const { server, errors, start } = await pair('push');
  let broker;
  const proxy = createServer((client) => {
    broker = connect(server.port, '127.0.0.1').on('error', ignore);
    pipeline(client, broker, client, ignore);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  const [[client], mover] = await Promise.all([
    once(proxy, 'connection'),
    start({ to: { url: `amqp://127.0.0.1:${proxy.address().port}?heartbeat=1` } }),
  ]);
  await mover.drained();
  broker.unpipe(client);
  const [sent] = await once(client, 'data');
  expect([...sent]).toEqual([8, 0, 0, 0, 0, 0, 0, 0xce]);
  await eventually(() => expect(errors).toEqual([expect.stringContaining('nothing was heard for two heartbeats')]));
  await mover.drained();
});

test('a refusal has its code, and says which broker it came from', async () => {
  const { server, start } = await pair('push');
  const error = await new Promise((onError) => start({ to: { queue: 'none' }, onError }));
  expect(error).toMatchObject({
    code: 404,
    message: `127.0.0.1:${server.port}: 404 NOT_FOUND - no queue 'none' in vhost '/'`,
  });
});

test('a blocked target is waited for, with no more held than 64 MiB and a message', async () => {
  const { source, target, errors, start } = await pair('push');
  target.faults.block();
  for (const _ of range(12)) source.sendToQueue('jobs', new Uint8Array(8 << 20));
  const mover = await start();
  await eventually(() => expect(source.checkQueue('jobs').messageCount).toBeLessThanOrEqual(4));
  await source.idle();
  expect(source.checkQueue('jobs').messageCount).toBeGreaterThan(0);
  target.faults.unblock();
  await mover.drained();
  expect([target.checkQueue('jobs').messageCount, errors]).toEqual([12, []]);
});

describe('on the local broker', () => {
  async function within(broker, options) {
    const errors = [];
    for (const queue of ['jobs', 'done']) broker.declareQueue(queue);
    const onError = (error) => errors.push(error.message);
    const ends = { from: { queue: 'jobs' }, to: { queue: 'done' } };
    return { errors, mover: await shovel(broker, { ...ends, reconnectDelay: 1, onError, ...options }) };
  }

  test('idle waits for it', async () => {
    const broker = newBroker();
    await within(broker);
    fill(broker, 20_000);
    await broker.idle();
    expect(broker.checkQueue('done').messageCount).toBe(20_000);
  });

  test('it needs no user, may send any userId, and is not among the connections', async () => {
    const broker = newBroker();
    broker.deleteUser('guest');
    broker.faults.refuseConnections();
    const { mover, errors } = await within(broker);
    broker.sendToQueue('jobs', 1, { userId: 'ann' });
    await mover.drained();
    broker.faults.dropConnections();
    await mover.drained();
    expect([broker.get('done').properties.userId, broker.inspect('connections'), errors]).toEqual(['ann', [], []]);
  });

  test('what waits for the target is not timed out', async () => {
    const broker = newBroker({ clock: 'manual' });
    const { mover, errors } = await within(broker);
    await mover.drained();
    fill(broker, 3);
    broker.faults.block();
    await broker.advance(3_600_000);
    broker.faults.unblock();
    await mover.drained();
    expect([numbersIn(broker, 'done'), errors]).toEqual([range(3), []]);
  });

  test('it goes on after a restart', async () => {
    const broker = newBroker();
    const { mover } = await within(broker);
    await mover.drained();
    broker.faults.restart();
    fill(broker, 3);
    await mover.drained();
    expect(numbersIn(broker, 'done')).toEqual(range(3));
  });

  test('with storage, a message that has no delivery mode is kept', async () => {
    const [directory, { broker: remote, url }] = [temporaryDirectory(), await serve()];
    remote.declareQueue('jobs');
    remote.sendToQueue('jobs', 'unsaid');
    remote.sendToQueue('jobs', 'transient', { persistent: false });
    const local = await Broker.open(directory);
    const { mover } = await within(local, { from: { url, queue: 'jobs' } });
    await mover.drained();
    await local.close();
    const reopened = await Broker.open(directory);
    expect(reopened.peek('done').map((message) => message.text())).toEqual(['unsaid']);
    await reopened.close();
  });
});

test.for([
  [{ from: { queue: 'jobs' }, to: { url: 'amqp://127.0.0.1?heartbeat=-1' } }, "the url's heartbeat must be"],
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
