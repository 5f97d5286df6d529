import { once } from 'node:events';
import { expect, test } from 'vitest';
import { body, frame, header, method, PROTOCOL_HEADER } from '../conformance/protocol/frames.js';
import { apiAt, connect, eventually, newBroker, range, rawClient, serve } from './helpers.js';

const KIB = 1024;

async function openChannel(port) {
  const client = rawClient(port);
  await client.open();
  await client.call('channel.open');
  return client;
}

/** Sends a message there and back, over a connection of its own. */
async function expectService(url) {
  const { channel } = await connect(url);
  const { queue } = await channel.assertQueue('');
  channel.sendToQueue(queue, Buffer.from('alive'));
  expect(String((await channel.get(queue)).content)).toBe('alive');
}

test('a consumer that stops reading is sent no more, and gets the rest in order when it reads again', async () => {
  const { broker, port, url } = await serve();
  const COUNT = 2000;
  broker.declareQueue('jobs');
  const client = await openChannel(port);
  await client.call('basic.consume', { queue: 'jobs', noAck: true });
  for (const index of range(COUNT)) broker.sendToQueue('jobs', `${index}`.padEnd(32 * KIB));

  // Each round trip gives the broker turns in which to send more.
  const depth = () => broker.checkQueue('jobs').messageCount;
  for (let before; before !== depth(); await expectService(url)) before = depth();
  // What has left is in the kernel's buffers, which take a few megabytes.
  expect(depth()).toBeGreaterThan(COUNT / 2);

  for (const index of range(COUNT)) expect(Number((await client.next()).body)).toBe(index);
});

test('what waits to be sent to a stuck consumer is not changed by what is sent to others', async () => {
  const { broker, port, url } = await serve();
  const [COUNT, SIZE] = [200, 100 * KIB];
  const bodyOf = (queue, index) => `${queue} ${index}`.padEnd(SIZE, queue);
  const [stuck, reading] = [await openChannel(port), (await connect(url)).channel];
  for (const queue of ['stuck', 'reading']) broker.declareQueue(queue);
  await stuck.call('basic.consume', { queue: 'stuck', noAck: true });

  for (const index of range(COUNT)) {
    for (const queue of ['stuck', 'reading']) broker.sendToQueue(queue, bodyOf(queue, index));
    expect(String((await reading.get('reading')).content) === bodyOf('reading', index)).toBe(true);
  }
  expect(broker.checkQueue('stuck').messageCount).toBeGreaterThan(0);
  for (const index of range(COUNT)) expect(String((await stuck.next()).body) === bodyOf('stuck', index)).toBe(true);
});

test('what a stuck consumer cannot take goes to one that reads', async () => {
  const { broker, port, url } = await serve();
  broker.declareQueue('jobs');
  const stuck = await openChannel(port);
  await stuck.call('basic.consume', { queue: 'jobs' });
  const { channel } = await connect(url);
  let received = 0;
  await channel.consume('jobs', () => received++, { noAck: true });
  for (const _ of range(2000)) broker.sendToQueue('jobs', Buffer.alloc(32 * KIB));

  await eventually(() => expect(received).toBeGreaterThan(1500));
  stuck.destroy();
  await eventually(() => expect(received).toBe(2000));
});

test('at the memory limit publishers are blocked, consumers go on, and nothing is lost', async () => {
  const memoryLimit = 1024 * KIB;
  const { broker, url, httpUrl } = await serve(newBroker({ memoryLimit }));
  const COUNT = 1000;
  const [publisher, consumer] = [await connect(url), await connect(url)];
  await publisher.channel.assertQueue('jobs');
  const [blocked, unblocked] = ['blocked', 'unblocked'].map((event) => once(publisher.connection, event));
  for (const index of range(COUNT)) publisher.channel.sendToQueue('jobs', Buffer.from(`${index}`.padEnd(16 * KIB)));

  expect(await blocked).toEqual(['low on memory']);
  expect(() => broker.sendToQueue('jobs', 'more')).toThrow(expect.objectContaining({ code: 506 }));
  expect((await apiAt(httpUrl)('GET health/checks/alarms')).status).toBe(503);
  expect((await apiAt(httpUrl)('GET nodes')).body).toMatchObject([{ mem_alarm: true, disk_free_alarm: false }]);
  expect(broker.inspect('totals').memoryUsed).toBeLessThan(1.2 * memoryLimit);

  const received = [];
  await consumer.channel.consume('jobs', (message) => {
    received.push(Number(message.content));
    consumer.channel.ack(message);
  });
  await unblocked;
  await publisher.channel.waitForConfirms();
  await eventually(() => expect(received).toEqual(range(COUNT)));
});

test('connections that stall or send nonsense harm no other', async () => {
  const { broker, port, url } = await serve();
  broker.declareQueue('jobs');
  const publish = method('basic.publish', { routingKey: 'jobs' });
  rawClient(port);
  await rawClient(port).write(PROTOCOL_HEADER.subarray(0, 5));
  await rawClient(port).greet();
  await (await openChannel(port)).write(publish.subarray(0, 9));
  const halfWay = await openChannel(port);
  await halfWay.write(publish, header(10), body('01234'));
  await expectService(url);

  expect(await (await openChannel(port)).refusal(frame(9, 1, 'nonsense'))).toMatch(/^connection 50\d/);
  expect(await (await openChannel(port)).refusal(publish, header(2 ** 40))).toMatch(/^channel 406/);
  await expectService(url);
  await halfWay.replies(body('56789'));
  expect(broker.peek('jobs').map((message) => message.text())).toEqual(['0123456789']);
});
