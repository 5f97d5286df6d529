import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { collect, inProcess, numbers, open, queueInfo, ready, send, test, texts, thrownBy } from './fixtures.js';

const failure = new Error('the handler failed');
const fail = () => {
  throw failure;
};

describe('when handlers run', () => {
  test('never inside the call that caused the delivery', ({ broker }) => {
    send(broker, 'a');
    const messages = collect(broker, { prefetch: 1 });
    send(broker, 'b');
    expect(messages).toEqual([]);
    broker.flush();
    broker.ack(messages[0]);
    expect(texts(messages)).toEqual(['a']);
    broker.flush();
    expect(texts(messages)).toEqual(['a', 'b']);
  });

  test('by themselves, and under fake timers', async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const broker = open();
    broker.declareQueue('q');
    const first = new Promise((resolve) => broker.consume('q', resolve, { noAck: true }));
    send(broker, numbers(50_000));
    expect((await first).text()).toBe('0');
    await broker.idle();
    expect(queueInfo(broker).counters.delivered).toBe(50_000);
  });

  test('after an expiry, though the timers were swapped while an earlier one was pending', () => {
    const broker = open();
    broker.declareQueue('q');
    broker.declareQueue('wait', { messageTtl: 60_000, deadLetterExchange: '', deadLetterRoutingKey: 'q' });
    const messages = collect(broker);
    send(broker, 'a', 'wait');
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    send(broker, 'b', 'wait');
    vi.advanceTimersByTime(61_000);
    expect(texts(messages)).toEqual(['a', 'b']);
  });

  test('in order and never nested, whatever a handler calls', ({ broker }) => {
    const log = [];
    broker.consume('q', (message) => {
      log.push(`start ${message.text()}`);
      if (message.text() === 'a') send(broker, 'c');
      broker.flush();
      log.push('end');
    });
    send(broker, 'ab');
    broker.flush();
    expect(log).toEqual(['start a', 'end', 'start b', 'end', 'start c', 'end']);
  });

  const endless = {
    publishes: (broker) => broker.consume('q', () => send(broker, 'a'), { noAck: true }),
    requeues: (broker) => broker.consume('q', (message) => broker.nack(message)),
    'awaits and requeues': (broker) => broker.consume('q', async (message) => broker.nack(await message)),
    async iterates(broker) {
      for await (const message of broker.messages('q')) broker.nack(message);
    },
  };
  test.for(Object.keys(endless))('an endless run that %s yields to the event loop', async (kind, { broker }) => {
    const delivered = () => queueInfo(broker).counters.delivered;
    endless[kind](broker);
    send(broker, 'a');
    await turn();
    const before = delivered();
    await turn();
    await turn();
    expect(delivered()).toBeGreaterThan(before);
  });
});

describe.for([0, 40, 63, 64, 700])('a handler that acts on message %i of 1000', (at) => {
  /** Acknowledges each message before that one, and calls `act` on it. Returns the bodies that the handler saw. */
  function runUntil(broker, channel, act, options) {
    const seen = [];
    send(broker, numbers(1000));
    const handler = (message) => {
      if (seen.push(message.text()) === at + 1) act(message);
      else if (!options?.noAck) channel.ack(message);
    };
    channel.consume('q', handler, { consumerTag: 'c', ...options });
    broker.flush();
    return seen;
  }
  const [upTo, after] = [numbers(at + 1), numbers(999 - at, at + 1)];

  test.for([false, true])('cancels, and the rest stay as they were (noAck %s)', (noAck, { broker }) => {
    expect(runUntil(broker, broker, () => broker.cancel('c'), { noAck })).toEqual(upTo);
    expect(ready(broker)).toEqual(after);
    expect(broker.get('q').redelivered).toBe(false);
  });

  test('closes its channel, and only that message is redelivered', ({ broker, channel }) => {
    expect(runUntil(broker, channel, () => channel.close())).toEqual(upTo);
    expect(ready(broker)).toEqual([String(at), ...after]);
    expect([broker.get('q').redelivered, broker.get('q').redelivered]).toEqual([true, false]);
  });

  test('cancels and consumes again, and the new handler gets the rest', ({ broker }) => {
    let rest;
    runUntil(broker, broker, () => {
      broker.cancel('c');
      rest = collect(broker, { consumerTag: 'c' });
    });
    expect(texts(rest)).toEqual(after);
  });

  test('deletes the queue, and as on RabbitMQ still gets what was sent to it', ({ broker }) => {
    const onCancel = vi.fn();
    let dropped;
    const remove = () => {
      dropped = broker.deleteQueue('q').messageCount;
    };
    expect(runUntil(broker, broker, remove, { prefetch: 10, onCancel })).toEqual(numbers(1000 - dropped));
    expect(1000 - dropped).toBeLessThanOrEqual(at + 10);
    expect(onCancel).toHaveBeenCalledOnce();
  });

  test('closes the broker, and gets no more', ({ broker }) => {
    expect(runUntil(broker, broker, () => broker.close())).toEqual(upTo);
  });

  test('throws, and only that message is left unacknowledged', ({ broker }) => {
    expect(thrownBy(() => runUntil(broker, broker, fail))).toBe(failure);
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 1, counters: { acked: 999 } });
  });

  test('recovers, and gets that message again with none lost', ({ broker }) => {
    expect(runUntil(broker, broker, () => broker.recover()).toSorted((a, b) => a - b)).toEqual([
      ...upTo,
      String(at),
      ...after,
    ]);
    expect(queueInfo(broker)).toMatchObject({ ready: 0, unacked: 0 });
  });

  test('makes the memory grow, and the rest arrive whole', ({ broker }) => {
    broker.declareQueue('big');
    const grow = () => broker.sendToQueue('big', new Uint8Array(8 << 20));
    expect(runUntil(broker, broker, grow)).toEqual(numbers(1000));
  });
});

describe("a handler's error", () => {
  test.for([fail, async () => fail(await turn())])(
    'comes out of idle, and goes nowhere else (%#)',
    async (handler, { broker }) => {
      const listener = vi.fn();
      broker.on('error', listener).consume('q', handler);
      send(broker, 'a');
      await expect(broker.idle()).rejects.toBe(failure);
      await broker.idle();
      expect(listener).not.toHaveBeenCalled();
      expect(queueInfo(broker).unacked).toBe(1);
    },
  );

  test('comes out with the others, if there are several', ({ broker }) => {
    broker.consume('q', (message) => message.json());
    send(broker, 'ab');
    expect(thrownBy(() => broker.flush()).errors).toEqual([expect.any(SyntaxError), expect.any(SyntaxError)]);
  });

  test("goes to on('error') when nobody waits", async ({ broker }) => {
    const removed = vi.fn();
    const heard = new Promise((resolve) => broker.on('error', removed).on('error', resolve).off('error', removed));
    broker.consume('q', fail);
    send(broker, 'a');
    expect(await heard).toBe(failure);
    expect(removed).not.toHaveBeenCalled();
  });

  test('is otherwise uncaught, and stops no delivery', async () => {
    const main = (Broker) => {
      process.on('uncaughtException', (error) => console.log(error.message));
      const broker = new Broker();
      broker.declareQueue('q');
      broker.consume('q', (message) => {
        if (message.text() === 'thrown') throw new Error('thrown');
        return Promise.reject(new Error('rejected'));
      });
      for (const body of ['thrown', 'rejected']) broker.sendToQueue('q', body);
    };
    expect(await inProcess(main)).toBe('thrown\nrejected');
  });

  test('includes one from onCancel', ({ broker }) => {
    collect(broker, { onCancel: fail });
    broker.deleteQueue('q');
    expect(thrownBy(() => broker.flush())).toBe(failure);
  });
});

describe('flush and idle', () => {
  test('idle waits for async handlers and all that they cause', async ({ broker }) => {
    broker.consume('q', async (message) => {
      await turn();
      if (message.json() < 20) broker.sendToQueue('q', message.json() + 1);
      broker.ack(message);
    });
    broker.sendToQueue('q', 1);
    await Promise.all([broker.idle(), broker.idle()]);
    expect(queueInfo(broker).counters.acked).toBe(20);
  });

  test('idle names a handler that never settles', async ({ broker }) => {
    broker.consume('q', () => new Promise(() => {}), { consumerTag: 'stuck' });
    send(broker, 'a');
    await expect(broker.idle({ timeout: 20 })).rejects.toThrow("consumer 'stuck' of queue 'q'");
  });

  test('both give up on an endless redelivery loop, and the message is kept', async ({ broker }) => {
    const { cancel } = broker.consume('q', (message) => broker.nack(message));
    send(broker, 'a');
    expect(() => broker.flush()).toThrow(/endless redelivery loop.*queue 'q'/);
    await expect(broker.idle({ timeout: 50 })).rejects.toThrow(/endless redelivery loop.*queue 'q'/);
    cancel();
    expect(ready(broker)).toEqual(['a']);
  });

  test('both give up on a handler that replays a stream for ever', async ({ broker }) => {
    broker.declareQueue('log', { type: 'stream' });
    send(broker, numbers(100), 'log');
    const replay = () => {
      const handler = (message) => {
        broker.ack(message);
        if (message.text() !== '99') return;
        broker.cancel(message.consumerTag);
        replay();
      };
      broker.consume('log', handler, { offset: 'first', prefetch: 100 });
    };
    replay();
    expect(() => broker.flush()).toThrow(/endless replay.*queue 'log'/);
    await expect(broker.idle({ timeout: 50 })).rejects.toThrow(/endless replay.*queue 'log'/);
  });

  test('flush finishes a long chain that does end', ({ broker }) => {
    let left = 200_000;
    broker.consume('q', () => --left > 0 && send(broker, 'a'), { noAck: true });
    send(broker, 'a');
    broker.flush();
    expect(left).toBe(0);
  });
});

test("a handler that transfers its body's buffer costs the rest of the batch nothing", ({ broker }) => {
  const seen = [];
  broker.consume('q', (message) => {
    seen.push(message.text());
    structuredClone(message.body, { transfer: [message.body.buffer] });
  });
  send(broker, numbers(5));
  broker.flush();
  expect(seen).toEqual(numbers(5));
});
