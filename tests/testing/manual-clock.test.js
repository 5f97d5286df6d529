import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { bodies, declareRetryLoop, HOUR, intercepted, MINUTE, newBroker, URL } from './support.js';

test('time stands still until advance, and a message expires at its deadline', async () => {
  const broker = newBroker({ clock: 'manual', seed: 1 });
  expect(broker.now()).toBe(Date.UTC(2025, 0, 1));
  declareRetryLoop(broker, MINUTE);
  broker.sendToQueue('wait', 'one');
  expect(broker.nextExpiry() - broker.now()).toBe(MINUTE);
  await broker.advance(MINUTE - 1);
  expect(bodies(broker, 'work')).toEqual([]);
  await broker.advance(1);
  expect(bodies(broker, 'work')).toEqual(['one']);
  expect(broker.now()).toBe(Date.UTC(2025, 0, 1, 0, 1));
});

const consumers = {
  "the broker's own": (broker, work) => broker.consume('work', (message) => work(() => broker.reject(message, false))),
  "amqplib's": async (_broker, work) => {
    const channel = await (await amqp.connect(`${URL}?heartbeat=5`)).createChannel();
    await channel.consume('work', (message) => work(() => channel.reject(message, false)));
  },
};

test.each(Object.keys(consumers))('%s async handler runs between the expiries of one advance', async (kind) => {
  const broker = intercepted({ clock: 'manual' }, { grace: 3000 });
  declareRetryLoop(broker, 10 * MINUTE);
  const [start, seen] = [broker.now(), []];
  await consumers[kind](broker, async (reject) => {
    await sleep(5);
    seen.push((broker.now() - start) / MINUTE);
    reject();
  });
  broker.sendToQueue('work', 'one');
  await broker.advance(HOUR + 5 * MINUTE);
  expect(seen).toEqual([0, 10, 20, 30, 40, 50, 60]);
  expect(broker.now() - start).toBe(65 * MINUTE);
});

test('advances that overlap take turns', async () => {
  const broker = newBroker({ clock: 'manual' });
  const start = broker.now();
  await Promise.all([broker.advance(100), broker.advance(200)]);
  expect(broker.now() - start).toBe(300);
});

test("a handler's request times out on the broker's clock", async () => {
  const broker = newBroker({ clock: 'manual' });
  for (const queue of ['work', 'nobody']) broker.declareQueue(queue);
  const [start, seen] = [broker.now(), []];
  const ask = () => broker.request('', 'nobody', 'hello', { timeout: MINUTE });
  broker.consume('work', () => ask().catch((error) => seen.push(error.name, broker.now() - start)), { noAck: true });
  broker.sendToQueue('work', 'one');
  await broker.advance(HOUR);
  expect(seen).toEqual(['TimeoutError', MINUTE]);
});

test('advance goes all the way, and then throws what a handler threw', async () => {
  const broker = newBroker({ clock: 'manual' });
  declareRetryLoop(broker, MINUTE);
  const start = broker.now();
  broker.consume('work', () => Promise.reject(new Error('no stock')), { noAck: true });
  broker.sendToQueue('wait', 'one');
  await expect(broker.advance(HOUR)).rejects.toThrow('no stock');
  expect(broker.now() - start).toBe(HOUR);
});

test('advance ends if a handler closes the broker', async () => {
  const broker = newBroker({ clock: 'manual' });
  declareRetryLoop(broker, MINUTE);
  broker.consume('work', () => broker.close());
  broker.sendToQueue('wait', 'one');
  await expect(broker.advance(HOUR)).resolves.toBeUndefined();
});

test('advance needs the manual clock and a whole number', async () => {
  await expect(newBroker().advance(1)).rejects.toThrow("{ clock: 'manual' }");
  await expect(newBroker({ clock: 'manual' }).advance(-1)).rejects.toThrow('ms must be');
});

test('with a seed a run repeats exactly, generated names included', async () => {
  async function run(seed) {
    const broker = intercepted({ clock: 'manual', history: true, seed });
    const channel = await (await amqp.connect(URL)).createChannel();
    const { queue } = await channel.assertQueue('', { exclusive: true });
    await channel.bindQueue(queue, 'amq.fanout', '');
    await channel.consume(queue, (message) => channel.ack(message));
    broker.declareQueue('', { messageTtl: 5, deadLetterExchange: 'amq.fanout' });
    for (const { name } of broker.inspect('queues')) channel.sendToQueue(name, Buffer.from(name));
    await broker.advance(10);
    expect(broker.history({ type: 'acked' })).toHaveLength(2);
    return JSON.stringify([broker.history(), broker.inspect()]);
  }
  expect(await run(7)).toBe(await run(7));
  expect(await run(8)).not.toBe(await run(7));
});

test('a request that the test is waiting for does not stop advance from waiting for handlers', async () => {
  const broker = newBroker({ clock: 'manual' });
  declareRetryLoop(broker, 100);
  broker.declareQueue('unanswered');
  const request = broker.request('', 'unanswered', '', { timeout: 350 }).catch((error) => error.name);
  let attempts = 0;
  broker.consume('work', async (message) => {
    await readFile(import.meta.filename);
    attempts++;
    broker.reject(message, false);
  });
  broker.sendToQueue('work', 'job');
  await broker.advance(350);
  expect([attempts, await request]).toEqual([4, 'TimeoutError']);
});

test('a request that a handler makes late times out on the clock', async () => {
  const broker = newBroker({ clock: 'manual' });
  for (const queue of ['work', 'unanswered']) broker.declareQueue(queue);
  broker.consume('work', async () => {
    await readFile(import.meta.filename);
    await broker.request('', 'unanswered', '', { timeout: 100 });
  });
  broker.sendToQueue('work', 'job');
  await expect(broker.advance(200)).rejects.toThrow('no reply came within 100 ms');
});
