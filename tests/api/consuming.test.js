import { describe, expect, vi } from 'vitest';
import { collect, expectRefusal, numbers, queueInfo, ready, send, test, texts } from './fixtures.js';

describe('consumers', () => {
  test('a queue holds messages in order until one comes', ({ broker, channel }) => {
    send(broker, numbers(5000));
    const messages = collect(channel, { consumerTag: 'c' });
    broker.flush();
    expect(texts(messages)).toEqual(numbers(5000));
    expect(messages.at(-1)).toMatchObject({ deliveryTag: 5000, consumerTag: 'c', redelivered: false });
  });

  test('take turns', ({ broker, channel }) => {
    const all = [collect(broker), collect(channel), collect(broker)];
    send(broker, 'abcdef');
    broker.flush();
    expect(all.map((messages) => texts(messages).join(''))).toEqual(['ad', 'be', 'cf']);
  });

  test('a higher priority is served until it is full', ({ broker }) => {
    const all = [collect(broker), collect(broker, { priority: 5, prefetch: 2 })];
    send(broker, 'abc');
    broker.flush();
    expect(all.map(texts)).toEqual([['c'], ['a', 'b']]);
  });

  test('an exclusive one keeps others out', ({ broker }) => {
    const { cancel } = broker.consume('q', () => {}, { exclusive: true });
    expectRefusal(() => collect(broker), 403, 'exclusive use');
    cancel();
    collect(broker);
    expectRefusal(() => collect(broker, { exclusive: true }), 403, 'exclusive use');
  });

  test('a single active one hands over when it goes', ({ broker }) => {
    broker.declareQueue('one', { arguments: { 'x-single-active-consumer': true } });
    const all = ['first', 'second'].map((consumerTag) => collect(broker, { consumerTag }, 'one'));
    send(broker, 'ab', 'one');
    broker.flush();
    broker.cancel('first');
    send(broker, 'c', 'one');
    broker.flush();
    expect(all.map(texts)).toEqual([['a', 'b'], ['c']]);
  });

  test('a tag in use is refused, and its consumer carries on', ({ broker }) => {
    const messages = collect(broker, { consumerTag: 'c' });
    expectRefusal(() => collect(broker, { consumerTag: 'c' }), 530, 'reuse consumer tag');
    send(broker, 'a');
    broker.flush();
    expect(texts(messages)).toEqual(['a']);
  });

  test('cancelling leaves delivered messages to be acknowledged', ({ broker }) => {
    const onCancel = vi.fn();
    const messages = collect(broker, { consumerTag: 'c', onCancel });
    send(broker, 'a');
    broker.flush();
    for (const tag of ['c', 'c', 'unknown']) broker.cancel(tag);
    send(broker, 'b');
    broker.flush();
    broker.ack(messages[0]);
    expect(queueInfo(broker)).toMatchObject({ ready: 1, unacked: 0, consumers: 0 });
    expect(onCancel).not.toHaveBeenCalled();
  });

  test('deleting the queue cancels them, after the call', ({ broker }) => {
    const onCancel = vi.fn();
    collect(broker, { onCancel });
    broker.deleteQueue('q');
    expect(onCancel).not.toHaveBeenCalled();
    broker.flush();
    expect(onCancel).toHaveBeenCalledOnce();
  });

  test('a tag can be used again once its consumer is told of the deletion', ({ broker }) => {
    collect(broker, { consumerTag: 'c' });
    broker.deleteQueue('q');
    broker.flush();
    broker.declareQueue('q');
    const { cancel } = broker.consume('q', () => {}, { consumerTag: 'c' });
    broker.flush();
    cancel();
    expect(broker.checkQueue('q').consumerCount).toBe(0);
  });
});

describe('prefetch', () => {
  test('limits each consumer, and an acknowledgement makes room', ({ broker, channel }) => {
    channel.prefetch(2);
    const all = [collect(channel), collect(channel), collect(channel, { prefetch: 1 })];
    send(broker, numbers(9));
    broker.flush();
    channel.ack(all[1][0]);
    broker.flush();
    expect(all.map((messages) => messages.length)).toEqual([2, 3, 1]);
  });

  test('when global, limits the whole channel', ({ broker, channel }) => {
    channel.prefetch(3, true);
    const all = [collect(channel), collect(channel)];
    send(broker, numbers(9));
    broker.flush();
    expect(all.flat()).toHaveLength(3);
    channel.prefetch(5, true);
    broker.flush();
    expect(all.flat()).toHaveLength(5);
  });

  test('does not hold back a noAck consumer', ({ broker }) => {
    const messages = collect(broker, { noAck: true, prefetch: 1 });
    send(broker, 'abc');
    broker.flush();
    expect([messages.length, queueInfo(broker).unacked]).toEqual([3, 0]);
  });
});

describe('settling', () => {
  const take = (channel, bodies) => {
    send(channel, bodies);
    return [...bodies].map(() => channel.get('q'));
  };

  test('get gives the next message, or nothing', ({ broker }) => {
    send(broker, 'ab');
    expect(texts([broker.get('q'), broker.get('q', { noAck: true })])).toEqual(['a', 'b']);
    expect(broker.get('q')).toBeUndefined();
    expect(queueInfo(broker).unacked).toBe(1);
    expectRefusal(() => broker.get('no'), 404);
  });

  test('a requeued message returns to its place, marked redelivered', ({ broker }) => {
    const [a, b, c] = take(broker, 'abc');
    send(broker, 'd');
    broker.nack(c);
    broker.reject(a);
    broker.nack(b);
    expect(ready(broker)).toEqual([...'abcd']);
    expect([...'abcd'].map(() => broker.get('q').redelivered)).toEqual([true, true, true, false]);
  });

  test('allUpTo takes in every earlier message, and recover the rest', ({ broker }) => {
    const [, b, , d] = take(broker, 'abcde');
    broker.ack(b, true);
    broker.nack(d, true);
    expect(ready(broker)).toEqual([...'cd']);
    broker.recover();
    expect(ready(broker)).toEqual([...'cde']);
  });

  test('without requeue, the message is dropped', ({ broker }) => {
    const [a, b] = take(broker, 'ab');
    broker.nack(a, false, false);
    broker.reject(b, false);
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 0 });
  });

  test('a second acknowledgement is refused, and harms no other message', ({ broker }) => {
    const [a] = take(broker, 'ab');
    broker.ack(a);
    expectRefusal(() => broker.ack(a), 406, 'unknown delivery tag 1');
    expectRefusal(() => broker.nack(a), 406, 'unknown delivery tag 1');
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 1 });
  });

  test('peeked messages that look alike have the ids of their own events', ({ broker }) => {
    const ids = [];
    broker.on('trace', ({ type, id }) => type === 'published' && ids.push(id));
    send(broker, 'aa');
    broker.flush();
    expect(ids).toHaveLength(2);
    expect(broker.peek('q').map(({ traceId }) => traceId)).toEqual(ids);
  });

  test("another channel's message, or one only peeked at, settles nothing", ({ broker, channel }) => {
    const [[theirs]] = [take(channel, 'a'), take(broker, 'b')];
    send(broker, 'c');
    expectRefusal(() => broker.ack(theirs), 406, 'unknown delivery tag');
    expectRefusal(() => broker.ack(broker.peek('q')[0], true), 406, 'unknown delivery tag');
    expect(queueInfo(broker)).toMatchObject({ ready: 1, unacked: 2 });
  });

  test('a message of a deleted queue does not come back to a new one of that name', ({ broker }) => {
    const [a, b] = take(broker, 'ab');
    broker.deleteQueue('q');
    broker.declareQueue('q');
    broker.ack(a);
    broker.nack(b);
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 0 });
  });
});
