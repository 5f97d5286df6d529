import { readFile } from 'node:fs/promises';
import { expect, vi } from 'vitest';
import { expectRefusal, numbers, queueInfo, ready, refusal, send, test, texts } from './fixtures.js';

const DONE = { done: true, value: undefined };

test.for([false, true])('leaving the loop cancels, and loses nothing (noAck %s)', async (noAck, { broker }) => {
  send(broker, numbers(200));
  const seen = [];
  for await (const message of broker.messages('q', { noAck })) {
    if (!noAck) broker.ack(message);
    if (seen.push(message) === 70) break;
  }
  expect([texts(seen), ready(broker)]).toEqual([numbers(70), numbers(130, 70)]);
  expect(queueInfo(broker)).toMatchObject({ consumers: 0, unacked: 0 });
});

test('reads that wait are answered in order', async ({ broker }) => {
  const messages = broker.messages('q');
  const reads = [messages.next(), messages.next(), messages.next()];
  send(broker, 'abc');
  expect(texts((await Promise.all(reads)).map(({ value }) => value))).toEqual([...'abc']);
});

test('idle waits for a loop to get through a backlog', async ({ broker }) => {
  const messages = broker.messages('q', { prefetch: 10 });
  const loop = (async () => {
    for await (const message of messages) broker.ack(message);
  })();
  send(broker, numbers(10_000));
  await broker.idle();
  expect(queueInfo(broker).counters.acked).toBe(10_000);
  messages.cancel();
  await loop;
});

test('prefetch holds the next message back', async ({ broker }) => {
  send(broker, 'ab');
  const messages = broker.messages('q', { prefetch: 1 });
  const { value: first } = await messages.next();
  const onNext = vi.fn(({ value }) => value.text());
  const next = messages.next().then(onNext);
  await broker.idle();
  expect(onNext).not.toHaveBeenCalled();
  broker.ack(first);
  expect(await next).toBe('b');
});

const endings = {
  'it is cancelled': ({ channel }) => channel.cancel('c'),
  'its queue is deleted': ({ broker }) => broker.deleteQueue('q'),
  'its channel closes': ({ channel }) => channel.close(),
  'the broker closes': ({ broker }) => broker.close(),
};
test.for(Object.keys(endings))('a waiting loop ends when %s', async (ending, { broker, channel }) => {
  const messages = channel.messages('q', { consumerTag: 'c' });
  const read = messages.next();
  endings[ending]({ broker, channel });
  expect([await read, await messages.next()]).toEqual([DONE, DONE]);
});

test('a waiting loop throws the refusal that closes its channel', async ({ channel }) => {
  const read = channel.messages('q').next();
  expectRefusal(() => channel.checkQueue('no'), 404);
  await expect(read).rejects.toEqual(refusal(404));
});

test('a missing queue is refused at once', ({ broker }) => {
  expectRefusal(() => broker.messages('no'), 404);
});

test('idle waits for a loop whose body waits for I/O', async ({ broker }) => {
  send(broker, numbers(3));
  const seen = [];
  (async () => {
    for await (const message of broker.messages('q')) {
      await readFile(import.meta.filename);
      seen.push(message);
    }
  })();
  await broker.idle();
  expect(texts(seen)).toEqual(numbers(3));
});

test('a loop ends with its channel, though its tag has gone to another consumer', async ({ channel }) => {
  channel.declareQueue('doomed');
  const messages = channel.messages('doomed', { consumerTag: 'mine' });
  channel.deleteQueue('doomed');
  channel.consume('q', () => {}, { consumerTag: 'mine' });
  channel.close();
  expect(await messages.next()).toEqual(DONE);
});

test('a read does not overtake one that waits', async ({ broker }) => {
  const messages = broker.messages('q');
  const first = messages.next();
  // So many that some must wait for the event loop to have its turn.
  send(broker, numbers(3000));
  const reads = [first, ...numbers(2999).map(() => messages.next())];
  expect(texts((await Promise.all(reads)).map(({ value }) => value))).toEqual(numbers(3000));
});

test('idle waits for each of the loops that share a consumer', async ({ broker }) => {
  const messages = broker.messages('q');
  const work = async () => {
    for await (const message of messages) {
      if (message.text() === 'stuck') await new Promise(() => {});
      broker.ack(message);
    }
  };
  work();
  work();
  send(broker, ['stuck', 'quick']);
  await expect(broker.idle({ timeout: 50 })).rejects.toThrow("delivery 1, with key 'q': stuck");
});

test('the refusal that closed a channel is still told when its connection is closed at once', async ({ broker }) => {
  const connection = broker.connect();
  const channel = connection.channel();
  const read = channel.messages('q').next();
  expectRefusal(() => channel.checkQueue('no'), 404);
  connection.close();
  await expect(read).rejects.toEqual(refusal(404));
  expect([await channel.closed, await connection.closed]).toEqual([refusal(404), undefined]);
});
