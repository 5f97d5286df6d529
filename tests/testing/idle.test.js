import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bodies, intercepted, newBroker, URL } from './support.js';

async function consumeWithAmqplib(queue, handler, url = URL) {
  const channel = await (await amqp.connect(url)).createChannel();
  await channel.consume(queue, (message) => handler(channel, message), { consumerTag: 'worker' });
  return channel;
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
    const broker = withJob(intercepted({}, { grace: 3000 }));
    await consumeWithAmqplib('jobs', async (channel, message) => {
      await sleep(300);
      channel.sendToQueue('done', message.content);
      channel.ack(message);
    });
    await broker.idle();
    expect(bodies(broker, 'done')).toEqual(['one']);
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
