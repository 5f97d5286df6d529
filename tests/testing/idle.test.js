import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { intercept, listen } from 'leveret/node';
import { waitFor } from 'leveret/testing';
import { generate } from 'selfsigned';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { allowed } from './fence.cjs';
import { bodies, HOUR, intercepted, newBroker, next, URL } from './support.js';

async function consumeWithAmqplib(queue, handler, url = URL) {
  const channel = await (await amqp.connect(url)).createChannel();
  await channel.consume(queue, (message) => handler(channel, message), { consumerTag: 'worker' });
  return channel;
}

async function listening(broker, options) {
  const { port, url } = await listen(broker, { port: 0, ...options });
  allowed.add(port);
  return url;
}

/** Resolves once the job has been delivered to it. */
async function consumeInAnotherProcess(broker, options, handler) {
  const program = `
    const connection = await require('amqplib').connect('${await listening(broker, options)}');
    const channel = await connection.createChannel();
    channel.consume('jobs', ${handler}, { consumerTag: 'worker' });`;
  const delivered = waitFor(broker, { type: 'delivered' }, { timeout: 60_000 });
  const child = spawn(process.execPath, ['--eval', `(async () => {${program}})()`], { cwd: import.meta.dirname });
  onTestFinished(() => child.kill());
  await delivered;
}

function withJob(broker, options) {
  broker.declareQueue('done');
  broker.declareQueue('jobs', options);
  broker.sendToQueue('jobs', 'one');
  return broker;
}

describe('idle waits', () => {
  test('for a client that has only just dialled', async () => {
    const broker = withJob(intercepted());
    consumeWithAmqplib('jobs', (channel, message) => channel.ack(message));
    await broker.idle();
    expect(broker.inspect('totals')).toMatchObject({ ready: 0, unacked: 0 });
  });

  test('for an intercepted handler that is waiting on something else', async () => {
    const broker = withJob(intercepted());
    await consumeWithAmqplib('jobs', async (channel, message) => {
      await sleep(300);
      channel.sendToQueue('done', message.content);
      channel.ack(message);
    });
    await broker.idle();
    expect(bodies(broker, 'done')).toEqual(['one']);
  });

  test('for a slow handler before advance moves the clock', async () => {
    const broker = withJob(intercepted({ clock: 'manual' }));
    await consumeWithAmqplib('jobs', (channel, message) => sleep(300).then(() => channel.ack(message)));
    await broker.advance(HOUR);
    expect(broker.inspect('channels')).toMatchObject([{ unacked: 0 }]);
  });

  test('for a handler that goes on from a confirm callback', async () => {
    const broker = withJob(intercepted());
    const channel = await (await amqp.connect(URL)).createConfirmChannel();
    const send = (body, then) => channel.sendToQueue('done', Buffer.from(body), {}, then);
    await channel.consume('jobs', () => send('first', () => setTimeout(send, 20, 'second')), { noAck: true });
    await broker.idle();
    expect(bodies(broker, 'done')).toEqual(['first', 'second']);
  });

  test('for a message that a batching timer outside the handler will ack', async () => {
    const broker = withJob(intercepted());
    const batch = [];
    const timer = setInterval(() => batch.pop()?.(), 30);
    onTestFinished(() => clearInterval(timer));
    await consumeWithAmqplib('jobs', (channel, message) => batch.push(() => channel.ack(message)));
    await broker.idle();
    expect(broker.inspect('totals').unacked).toBe(0);
  });

  test('for the handler of a client of listen in this process, and for its bytes to arrive', async () => {
    const broker = withJob(newBroker());
    const handler = async (channel, message) => {
      channel.ack(message);
      await sleep(300);
      channel.sendToQueue('done', message.content);
    };
    await consumeWithAmqplib('jobs', handler, await listening(broker));
    await broker.idle();
    expect(bodies(broker, 'done')).toEqual(['one']);
  });

  test('for what a client in another process holds', async () => {
    const broker = withJob(newBroker());
    await consumeInAnotherProcess(broker, {}, '(message) => setTimeout(() => channel.ack(message), 400)');
    await broker.idle({ timeout: 60_000 });
    expect(broker.inspect('totals')).toMatchObject({ ready: 0, unacked: 0 });
  });

  test('for the slow body of a for await, which may itself wait for idle', async () => {
    const broker = withJob(newBroker());
    const loop = async (queue, body) => {
      for await (const _ of broker.messages(queue, { noAck: true })) return await body();
    };
    loop('jobs', () => sleep(300).then(() => broker.sendToQueue('done', 'one')));
    await broker.idle();
    expect(bodies(broker, 'done')).toEqual(['one']);
    for await (const _ of broker.messages('done', { noAck: true })) {
      await sleep(1);
      await broker.idle({ timeout: 50 });
      break;
    }
  });

  test('for a confirm that is waiting on storage', async () => {
    const directory = await mkdtemp(join(tmpdir(), 'leveret-idle-'));
    onTestFinished(() => rm(directory, { recursive: true }));
    const broker = withJob(await Broker.open(directory));
    onTestFinished(() => broker.close());
    onTestFinished(intercept(broker).restore);
    const channel = await (await amqp.connect(URL)).createConfirmChannel();
    const confirms = [];
    channel.sendToQueue('jobs', Buffer.from('two'), { persistent: true }, (error) => confirms.push(error));
    await broker.idle();
    expect(confirms).toEqual([null]);
  });

  test('no longer than the grace for a client that keeps a message', async () => {
    const broker = withJob(intercepted({}, { grace: 10 }));
    await consumeWithAmqplib('jobs', () => {});
    await broker.idle();
    expect(broker.inspect('totals').unacked).toBe(1);
  });

  test('past its time-out for slow work that is getting somewhere', async () => {
    const broker = withJob(newBroker());
    for (let count = 1; count < 60; count++) broker.sendToQueue('jobs', 'more');
    const handler = async (message) => {
      await sleep(10);
      broker.sendToQueue('done', message.body);
      broker.ack(message);
    };
    broker.consume('jobs', handler, { prefetch: 1 });
    await broker.idle({ timeout: 300 });
    expect(bodies(broker, 'done')).toHaveLength(60);
  });

  test('no more once the broker is closed', async () => {
    const broker = withJob(newBroker());
    const started = new Promise((resolve) => broker.consume('jobs', () => new Promise(() => resolve())));
    const idle = broker.idle({ timeout: 600_000 });
    await started;
    await broker.close();
    await expect(idle).resolves.toBeUndefined();
  });
});

describe('idle does not wait', () => {
  /** Shorter than the default grace, so that waiting for anything fails. */
  const atOnce = (broker) => broker.idle({ timeout: 100 });

  test('for a message that is kept on purpose', async () => {
    const broker = withJob(intercepted());
    const kept = [];
    await consumeWithAmqplib('jobs', (_channel, message) => kept.push(message));
    await atOnce(broker);
    expect([kept.length, broker.inspect('totals').unacked]).toEqual([1, 1]);
  });

  test('for the test itself, or what it starts, when a delivery has woken it', async () => {
    const broker = withJob(intercepted());
    const channel = await (await amqp.connect(URL)).createChannel();
    channel.ack(await new Promise((resolve) => channel.consume('jobs', resolve)));
    startPolling();
    await atOnce(broker);
    expect(broker.inspect('totals').unacked).toBe(0);
  });

  test('for a poller that a service starts just after it finds a backlog', async () => {
    const broker = withJob(intercepted());
    async function start() {
      await consumeWithAmqplib('jobs', (channel, message) => channel.ack(message));
      startPolling();
    }
    await start();
    await atOnce(broker);
    expect(broker.inspect('totals').unacked).toBe(0);
  });

  function startPolling() {
    let timer;
    const poll = () => {
      timer = setTimeout(poll, 5);
    };
    onTestFinished(() => clearTimeout(timer));
    poll();
  }

  test("for a handler's housekeeping: a long timer, an interval, or a time-out that lost its race", async () => {
    const broker = withJob(intercepted());
    const timers = [];
    onTestFinished(() => timers.map(clearTimeout));
    await consumeWithAmqplib('jobs', async (channel, message) => {
      timers.push(
        setTimeout(() => {}, 10_000),
        setInterval(() => {}, 5),
      );
      await Promise.race([sleep(1), new Promise(() => {})]);
      channel.ack(message);
    });
    await atOnce(broker);
    expect(broker.inspect('totals').unacked).toBe(0);
  });

  test.for([
    ['with grace: 0, a promise that the test holds', { grace: 0 }, () => {}],
    ['a confirm that a fault holds up', {}, (broker) => broker.faults.block()],
  ])('for %s', async ([, options, prepare]) => {
    const broker = withJob(intercepted({}, options));
    prepare(broker);
    await consumeWithAmqplib('jobs', () => new Promise(() => {}).then(() => {}));
    await atOnce(broker);
    expect(broker.inspect('totals').unacked).toBe(1);
  });

  test('for a handler that sleeps on fake timers', async () => {
    const broker = withJob(intercepted());
    vi.useFakeTimers();
    await consumeWithAmqplib('jobs', async (channel, message) => {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      channel.ack(message);
    });
    await broker.idle();
    expect(broker.inspect('totals').unacked).toBe(1);
    await vi.advanceTimersByTimeAsync(1000);
    await broker.idle();
    expect(broker.inspect('totals').unacked).toBe(0);
  });

  test.for(['amqp', 'amqps'])(
    'for a message that a client of listen in this process keeps, over %s',
    async (scheme) => {
      const broker = withJob(newBroker({ clock: 'manual' }));
      const pem = scheme === 'amqps' ? await generate([{ name: 'commonName', value: 'localhost' }]) : undefined;
      const url = await listening(broker, { tls: pem && { key: pem.private, cert: pem.cert } });
      const channel = await (await amqp.connect(url, { rejectUnauthorized: false })).createChannel();
      await channel.consume('jobs', () => {});
      const closed = next(channel, 'error');
      await broker.advance(HOUR);
      expect(await closed).toMatchObject({ code: 406 });
    },
  );

  test('longer than the grace that listen was given', async () => {
    const broker = withJob(newBroker());
    await consumeInAnotherProcess(broker, { grace: 1 }, '() => {}');
    await atOnce(broker);
    expect(broker.inspect('totals').unacked).toBe(1);
  });
});

describe('idle fails, and names', () => {
  const stuck = (broker) => expect(broker.idle({ timeout: 160 })).rejects;

  test('a handler that never settles', async () => {
    const broker = withJob(newBroker());
    broker.consume('jobs', () => new Promise(() => {}), { consumerTag: 'worker' });
    await stuck(broker).toThrow("consumer 'worker' of queue 'jobs' is holding delivery 1, with key 'jobs'");
  });

  test('a client that holds a message for longer than the time-out, within its grace', async () => {
    const broker = withJob(intercepted({}, { grace: 600_000 }));
    await consumeWithAmqplib('jobs', () => {});
    await stuck(broker).toThrow(/consumer 'worker' of queue 'jobs' is holding 1 unacked, on .* -> rabbit.invalid:5672/);
  });

  test('a handler that acks from a timer that is too long to wait for', async () => {
    const broker = withJob(intercepted());
    await consumeWithAmqplib('jobs', (channel, message) => setTimeout(() => channel.ack(message), HOUR).unref());
    await stuck(broker).toThrow(/queue 'jobs', on one with key 'jobs'.*\n.* a timer of 3600000 ms at .*idle.test.js/);
  });

  test('the body of a for await that never ends', async () => {
    const broker = withJob(newBroker());
    (async () => {
      for await (const _ of broker.messages('jobs')) await new Promise(() => {});
    })();
    await stuck(broker).toThrow("of queue 'jobs' is holding delivery 1, with key 'jobs': one");
  });

  test('a client in another process that keeps a message', async () => {
    const broker = withJob(newBroker());
    await consumeInAnotherProcess(broker, {}, '() => {}');
    await stuck(broker).toThrow("consumer 'worker' of queue 'jobs' is holding 1 unacked, on 127.0.0.1");
  });

  test('a poison message, long before the time-out', async () => {
    const broker = withJob(intercepted());
    const channel = await consumeWithAmqplib('jobs', (each, message) => each.nack(message));
    await expect(broker.idle()).rejects.toThrow(/nowhere in 500 ms.*redelivery loop.*\n {2}one with key 'jobs' on ''/);
    await channel.cancel('worker');
  });

  test.for([
    ['3.13', /times\nIf it does end/],
    ['4.3', /past its delivery limit.*a nack does not/],
  ])('a poison message that a quorum queue of %s will never end, as soon', async ([rabbitmq, advice]) => {
    const broker = withJob(intercepted({ rabbitmq }), { type: 'quorum' });
    const channel = await consumeWithAmqplib('jobs', (each, message) => each.nack(message));
    const { message } = await broker.idle().catch((error) => error);
    expect(message).toMatch(/nowhere in 500 ms.*redelivery loop/);
    expect(message).toMatch(advice);
    await channel.cancel('worker');
  });

  test('a poison message whose handler is slow', async () => {
    const broker = withJob(intercepted());
    const channel = await consumeWithAmqplib('jobs', (each, message) => sleep(260).then(() => each.nack(message)));
    await expect(broker.idle({ timeout: 800 })).rejects.toThrow(/redelivery loop.*\n {2}one with key 'jobs'/);
    await channel.cancel('worker');
    await broker.idle();
  });

  test.for([0, 5])('a client that replays a stream for ever, taking %i ms for each message', async (ms) => {
    const broker = withJob(intercepted(), { type: 'stream' });
    for (let count = 0; count < 9; count++) broker.sendToQueue('jobs', 'more');
    const channel = await (await amqp.connect(URL)).createChannel();
    await channel.prefetch(1);
    let isStopped = false;
    const replay = () => channel.consume('jobs', handler, { arguments: { 'x-stream-offset': 'first' } });
    async function handler(message) {
      if (ms) await sleep(ms);
      channel.ack(message);
      if (message.properties.headers['x-stream-offset'] < 9 || isStopped) return;
      await channel.cancel(message.fields.consumerTag);
      await replay();
    }
    await replay();
    await stuck(broker).toThrow(/an endless replay.*queue 'jobs'/);
    isStopped = true;
    await broker.idle();
  });

  test('a client that never stops talking', async () => {
    const broker = withJob(intercepted());
    const channel = await (await amqp.connect(URL)).createChannel();
    const poll = () => channel.get('done').then(poll, () => {});
    poll();
    await stuck(broker).toThrow(/clients that have not gone quiet:\n.* -> rabbit.invalid:5672 is connected/);
  });

  const loops = {
    'redelivery loop': (channel, message) => channel.nack(message),
    'dead-letter loop': (channel, message) => channel.reject(message, false),
    loop: (channel, message) => {
      channel.sendToQueue('jobs', Buffer.from('again'));
      channel.ack(message);
    },
  };
  describe.each(Object.keys(loops))('an endless %s', (loop) => {
    const named = new RegExp(`an endless ${loop}: \\d+ .*, most of all in queue 'jobs'`);
    const options = { deadLetterExchange: '' };

    test("of the broker's own handler", async () => {
      const broker = withJob(newBroker(), options);
      broker.consume('jobs', (message) => loops[loop](broker, message));
      await stuck(broker).toThrow(named);
    });

    test("of amqplib's", async () => {
      const broker = withJob(intercepted(), options);
      const channel = await consumeWithAmqplib('jobs', loops[loop]);
      await stuck(broker).toThrow(named);
      await channel.cancel('worker');
    });
  });
});

test.each([
  ['redelivery', true],
  ['dead-letter', false],
])('flush gives up on an endless %s loop', (loop, requeue) => {
  const broker = withJob(newBroker(), { deadLetterExchange: '' });
  broker.consume('jobs', (message) => broker.reject(message, requeue));
  expect(() => broker.flush()).toThrow(`flush() gave up on an endless ${loop} loop`);
});

test('idle waits for a stream on storage, which delivers only what is synced', async () => {
  const directory = await mkdtemp(join(tmpdir(), 'leveret-idle-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const broker = await Broker.open(directory);
  onTestFinished(() => broker.close());
  const seen = [];
  broker.declareQueue('log', { type: 'stream' });
  broker.consume('log', (message) => seen.push(message.text()), { prefetch: 10 });
  broker.sendToQueue('log', 'one');
  await broker.idle();
  expect(seen).toEqual(['one']);
});
