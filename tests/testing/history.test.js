import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { bodies, declareRetryLoop, intercepted, MINUTE, newBroker, URL } from './support.js';

const life = (events) => events.map(({ type, queue, reason }) => [type, queue, reason].filter(Boolean).join(' '));

test("history follows one message's life, under one id and on the broker's time", async () => {
  const broker = intercepted({ clock: 'manual', history: true });
  declareRetryLoop(broker, MINUTE);
  const channel = await (await amqp.connect(URL)).createChannel();
  const answers = [(m) => channel.nack(m), (m) => channel.reject(m, false), (m) => channel.ack(m)];
  await channel.consume('work', (message) => answers.shift()(message), { consumerTag: 'worker' });
  const start = broker.now();
  channel.sendToQueue('work', Buffer.from('one'));
  await broker.advance(2 * MINUTE);

  const events = broker.history();
  expect(life(events)).toEqual([
    ...['published', 'routed', 'delivered work', 'requeued work', 'delivered work', 'rejected work'],
    ...['dead-lettered work rejected', 'routed', 'expired wait', 'dead-lettered wait expired', 'routed'],
    ...['delivered work', 'acked work'],
  ]);
  expect(new Set(events.map(({ id }) => id)).size).toBe(1);
  expect(events[4]).toMatchObject({ redelivered: true, consumerTag: 'worker', time: start });
  expect(events.at(-1)).toMatchObject({ time: start + MINUTE, connection: events[0].connection });
});

test('history says why a message was lost', () => {
  const broker = newBroker({ history: true });
  broker.declareQueue('small', { maxLength: 1 });
  broker.sendToQueue('nowhere', 'unroutable');
  for (const body of ['pushed out', 'purged']) broker.sendToQueue('small', body);
  broker.purgeQueue('small');
  broker.sendToQueue('small', 'transient');
  broker.faults.restart();
  const lost = broker.history({ type: ['unroutable', 'dropped'] });
  expect(lost.map(({ message, reason }) => [message.text(), reason])).toEqual([
    ['unroutable', undefined],
    ['pushed out', 'maxlen'],
    ['purged', 'purged'],
    ['transient', 'restart'],
  ]);
});

test('filters narrow it down', () => {
  const broker = newBroker({ history: true });
  for (const queue of ['a', 'b']) broker.declareQueue(queue);
  broker.bindQueue('b', 'amq.topic', '#');
  broker.sendToQueue('a', 'one');
  broker.publish('amq.topic', 'key', 'two');
  const texts = (filter) => broker.history(filter).map(({ type, message }) => `${type} ${message.text()}`);
  expect(texts({ queue: 'b' })).toEqual(['routed two']);
  expect(texts({ exchange: '', type: 'published' })).toEqual(['published one']);
  expect(texts({ routingKey: 'key' })).toEqual(['published two', 'routed two']);
  expect(texts({ id: broker.history()[0].id })).toEqual(['published one', 'routed one']);
  expect(texts({ vhost: 'other' })).toEqual([]);
  expect(() => broker.history({ type: 'sent' })).toThrow("must be 'published' or");
});

test('it keeps the latest events only, by number and by size', () => {
  const [few, large] = [newBroker({ history: 3 }), newBroker({ history: true })];
  for (let count = 1; count <= 100; count++) few.sendToQueue('nowhere', count);
  expect(few.history().map(({ message }) => message.json())).toEqual([99, 100, 100]);
  for (let count = 0; count < 100; count++) large.sendToQueue('nowhere', new Uint8Array(1 << 20));
  expect(large.history().length).toBeLessThanOrEqual(64);
});

test('as JSON it keeps routes, headers and bodies that are not text', () => {
  const broker = newBroker({ history: true });
  broker.declareQueue('all');
  broker.bindQueue('all', 'amq.topic', '#');
  broker.publish('amq.topic', 'key', Uint8Array.of(255, 0), { headers: { big: 2n ** 60n } });
  expect(JSON.parse(JSON.stringify(broker.history())).at(-1)).toMatchObject({
    queues: ['all'],
    hops: [{ exchange: 'amq.topic', bindingKey: '#', destination: 'all' }],
    message: { body: '/wA=', encoding: 'base64', properties: { headers: { big: String(2n ** 60n) } } },
  });
});

test('the trace event tells the same story, until it is turned off', async () => {
  const broker = newBroker({ history: true });
  const [all, sampled] = [[], []];
  const listener = (event) => all.push(event);
  broker.on('trace', listener).on('trace', (event) => sampled.push(event), { every: 2 });
  broker.declareQueue('jobs');
  broker.consume('jobs', (message) => broker.ack(message));
  for (let count = 0; count < 4; count++) broker.sendToQueue('jobs', count);
  await broker.idle();
  expect(JSON.stringify(all)).toBe(JSON.stringify(broker.history()));
  expect([all.length, sampled.length]).toEqual([16, 8]);
  broker.off('trace', listener).sendToQueue('jobs', 'unheard');
  await broker.idle();
  expect(all).toHaveLength(16);
});

test('peek shows the order of delivery, and disturbs nothing', () => {
  const broker = newBroker({ history: true });
  broker.declareQueue('jobs', { maxPriority: 5 });
  for (const priority of [1, 5, 3]) broker.sendToQueue('jobs', `p${priority}`, { priority });
  expect(bodies(broker, 'jobs')).toEqual(['p5', 'p3', 'p1']);
  expect(broker.peek('jobs', { limit: 1 })).toHaveLength(1);
  expect(broker.history({ type: 'delivered' })).toEqual([]);
  expect(broker.get('jobs')).toMatchObject({ redelivered: false, properties: { priority: 5 } });
});
