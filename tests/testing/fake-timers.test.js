import amqp from 'amqplib';
import { beforeEach, expect, test, vi } from 'vitest';
import { bodies, declareRetryLoop, HOUR, intercepted, MINUTE, newBroker, URL } from './support.js';

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
});

const minutes = () => Date.now() / MINUTE;

test("the broker's own handler runs between the expiries of a synchronous jump", () => {
  const broker = newBroker();
  declareRetryLoop(broker, 10 * MINUTE);
  const seen = [];
  broker.consume('work', (message) => {
    seen.push(minutes());
    broker.reject(message, false);
  });
  broker.sendToQueue('wait', 'one');
  vi.advanceTimersByTime(35 * MINUTE);
  expect(seen).toEqual([10, 20, 30]);
});

test("amqplib's async handler runs between the expiries of an asynchronous jump, however many", async () => {
  const broker = intercepted();
  declareRetryLoop(broker, MINUTE);
  const channel = await (await amqp.connect(URL)).createConfirmChannel();
  const seen = [];
  await channel.consume('work', async (message) => {
    seen.push(minutes());
    channel.sendToQueue('wait', message.content);
    await channel.waitForConfirms();
    channel.ack(message);
  });
  broker.sendToQueue('wait', 'one');
  await vi.advanceTimersByTimeAsync(10 * HOUR);
  expect(seen).toEqual(Array.from({ length: 600 }, (_, index) => index + 1));
});

test.each(['advanceTimersByTime', 'advanceTimersByTimeAsync'])('%s trips no heartbeat', async (jump) => {
  const broker = intercepted();
  broker.declareQueue('jobs');
  const [silent, busy] = [await amqp.connect(`${URL}?heartbeat=5`), await amqp.connect(`${URL}?heartbeat=5`)];
  const channel = await busy.createChannel();
  // A client that is sending has no need to send heartbeats, but still expects them.
  setInterval(() => channel.sendToQueue('jobs', Buffer.from('tick')), 2000);
  await vi[jump](HOUR);
  await broker.idle();
  expect(await (await silent.createChannel()).checkQueue('jobs')).toMatchObject({ messageCount: 1800 });
});

test('a client with no wish for heartbeats sets no timer', async () => {
  intercepted();
  await amqp.connect(URL);
  expect(vi.getTimerCount()).toBe(0);
});

test('a broker made under real timers follows fake ones, and the other way round', async () => {
  vi.useRealTimers();
  const broker = newBroker();
  declareRetryLoop(broker, HOUR);
  const seen = [];
  broker.consume('work', (message) => seen.push(message.text()), { noAck: true });
  vi.useFakeTimers();
  broker.sendToQueue('wait', 'fake');
  vi.advanceTimersByTime(HOUR);
  expect(seen).toEqual(['fake']);
  vi.useRealTimers();
  broker.sendToQueue('wait', 'real', { expiration: 1 });
  await vi.waitFor(() => expect(seen).toEqual(['fake', 'real']), 10_000);
});

test('a timer that was cleared does not stop later ones', () => {
  const broker = newBroker();
  declareRetryLoop(broker, MINUTE);
  const seen = [];
  broker.consume('work', (message) => seen.push(message.text()), { noAck: true });
  broker.sendToQueue('wait', 'one');
  vi.clearAllTimers();
  vi.advanceTimersByTime(HOUR);
  broker.sendToQueue('wait', 'two');
  vi.advanceTimersByTime(MINUTE);
  expect(seen).toEqual(['one', 'two']);
});

test('setting the system time expires what is due at the next call', () => {
  const broker = newBroker();
  declareRetryLoop(broker, MINUTE);
  broker.sendToQueue('wait', 'one');
  vi.setSystemTime(MINUTE);
  expect(bodies(broker, 'work')).toEqual(['one']);
});

test('closing a broker leaves no timer', async () => {
  const broker = intercepted();
  declareRetryLoop(broker, MINUTE);
  broker.sendToQueue('wait', 'one');
  const closed = new Promise((resolve) => amqp.connect(`${URL}?heartbeat=5`).then((c) => c.on('close', resolve)));
  await broker.idle();
  expect(vi.getTimerCount()).toBeGreaterThan(0);
  await broker.close();
  await closed;
  expect(vi.getTimerCount()).toBe(0);
});

test('an ack time-out runs from the delivery, however long the broker was quiet before it', async () => {
  const broker = intercepted();
  broker.declareQueue('strict', { arguments: { 'x-consumer-timeout': MINUTE } });
  broker.sendToQueue('strict', 'got');
  vi.setSystemTime(HOUR);
  broker.get('strict');
  vi.advanceTimersByTime(1);
  expect(broker.inspect('totals').unacked).toBe(1);
});

test("so does a client's", async () => {
  const broker = intercepted();
  const connection = await amqp.connect(URL);
  const channel = await connection.createChannel();
  await channel.assertQueue('q');
  let onMessage;
  await channel.consume('q', (message) => onMessage(message));
  vi.setSystemTime(HOUR);
  await new Promise((resolve) => {
    onMessage = resolve;
    broker.sendToQueue('q', 'fresh');
  });
  expect(broker.inspect('channels')).toMatchObject([{ unacked: 1 }]);
  await connection.close();
});
