import amqp from 'amqplib';
import { explore, matchers, testBroker, waitFor } from 'leveret/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, URL } from '../support.js';

expect.extend(matchers);

const failureOf = (body, options) => explore(body, options).then(expect.unreachable, (error) => error);

/** A test of a handler on the broker itself, which fails if `check` does not like what the handler saw. */
const handling =
  (check, bodies = ['a']) =>
  async (broker) => {
    const seen = [];
    broker.declareQueue('jobs');
    broker.consume('jobs', (message) => {
      seen.push(message.text());
      broker.ack(message);
    });
    for (const body of bodies) broker.sendToQueue('jobs', body);
    await broker.idle();
    check(seen, broker);
  };

/** A test of a service that, if `isSupervised`, looks every hour whether it has lost its connection. */
const supervising = (isSupervised) => async (broker) => {
  let connection;
  const connect = async () => {
    connection = (await amqp.connect(URL)).on('error', () => {}).on('close', () => (connection = undefined));
    await (await connection.createChannel()).consume('jobs', () => {}, { noAck: true });
  };
  broker.declareQueue('jobs');
  const timer = setInterval(() => isSupervised && !connection && connect(), isSupervised ? HOUR : 1000);
  try {
    await connect();
    broker.sendToQueue('jobs', 'one');
    await broker.idle();
  } finally {
    clearInterval(timer);
  }
};

describe('a failure', () => {
  test('names a queue that a restart took', async () => {
    const body = async (broker) => {
      const channel = broker.connect().channel();
      channel.declareQueue('jobs', { durable: false });
      channel.declareQueue('replies', { exclusive: true });
      try {
        channel.sendToQueue('jobs', 'one', { persistent: true });
      } catch {}
      await broker.idle();
      broker.checkQueue('jobs');
    };
    const { message } = await failureOf(body, { faults: ['restart'] });
    expect(message).toMatch(/^the broker restarted [^;]*lost, and queue 'jobs' was not durable; then/);
  });

  test('that took the whole wait to see is not waited for in full a second time', async () => {
    const waited = [];
    const body = (broker) =>
      supervising(false)(broker).catch((error) => {
        waited.push(Number(/nowhere in (\d+) ms/.exec(error.message)[1]));
        throw error;
      });
    const { message } = await failureOf(body);
    expect(message).toMatch(/^the connection was cut .* did not come back to consume from 'jobs'/);
    expect(waited).toHaveLength(2);
    expect(waited[1]).toBeLessThan(waited[0]);
  });

  test("has the test's error, a seed, a replay and a history", async () => {
    const error = await failureOf(
      handling((seen) => expect(seen).toHaveLength(1)),
      { seed: 7 },
    );
    expect(error).toMatchObject({ name: 'ExploreError', seed: 7, replay: '7:duplicate@settle.0' });
    expect(error.cause.name).toBe('AssertionError');
    const history = JSON.parse(JSON.stringify(error.history));
    expect(history).toMatchObject({
      definitions: { queues: [{ name: 'jobs' }] },
      faults: [{ kind: 'duplicate', id: 1, queue: 'jobs', lost: 'ack', at: 3 }],
      error: error.cause.message,
    });
    const types = history.events.map(({ type }) => type);
    expect(types).toEqual(['published', 'routed', 'delivered', 'requeued', 'delivered', 'acked']);
  });

  test('that needs two faults is found, and shrunk to them, on any seed', async () => {
    for (const seed of [1, 2, 3, 4, 5]) {
      const body = handling((seen) => expect(seen.filter((text) => text === 'a').length).toBeLessThan(3), ['a', 'b']);
      const { history } = await failureOf(body, { seed });
      expect(history.faults).toMatchObject([{ id: 1 }, { id: 1 }]);
    }
  });

  test('with no fault says so', async () => {
    const { message } = await failureOf(() => Promise.reject(new Error('broken')));
    expect(message).toMatch(/^the test fails with no fault: broken/);
  });

  test.for([
    ['leaks state from run to run', (run) => run > 1],
    ['fails by chance', (run) => run === 2],
  ])('of a test that %s says that it does not repeat', async ([, fails]) => {
    let runs = 0;
    const { message } = await failureOf(handling(() => expect(fails(++runs)).toBe(false)));
    expect(message).toMatch(/^the test does not repeat/);
  });

  test('that would crash the process is told with its fault, and does not reach the runner', async () => {
    const listeners = process.listeners('uncaughtException');
    const { message } = await failureOf(async (broker) => {
      const channel = await (await amqp.connect(URL)).createChannel();
      channel.sendToQueue('jobs', Buffer.from('one'));
      await broker.idle();
    });
    expect(message).toMatch(/^the connection was cut .* would have crashed, as nothing caught: read ECONNRESET/);
    expect(process.listeners('uncaughtException')).toEqual(listeners);
  });

  test.for([
    ['waitFor', (broker) => waitFor(broker, { queue: 'jobs' }), "it did not reach queue 'jobs'"],
    ['a promise', (broker) => new Promise((resolve) => broker.consume('jobs', resolve)), 'the test did not finish'],
  ])('that leaves the test stuck in %s is reported', async ([, wait, account]) => {
    const body = async (broker) => {
      broker.declareQueue('jobs');
      (await (await amqp.connect(URL)).createChannel()).sendToQueue('jobs', Buffer.from('one'));
      await wait(broker);
    };
    const { message } = await failureOf(body, { faults: ['nack'] });
    expect(message).toMatch(/^the publish of message 1 to queue 'jobs' was refused; then/);
    expect(message).toContain(account);
  });
});

describe('the faults', () => {
  test("never strike the test's own calls, or lose its messages", async () => {
    const result = await explore(async (broker) => {
      for (const queue of ['mine', 'theirs']) broker.declareQueue(queue);
      for (const body of ['got', 'kept']) broker.sendToQueue('mine', body);
      const held = broker.get('mine');
      try {
        broker.connect().channel().sendToQueue('theirs', 'one');
      } catch {}
      await broker.idle();
      broker.ack(held);
      expect(broker).toHaveQueued('mine', [{ body: 'kept' }]);
    });
    expect(result).toEqual({ runs: 6, faults: 5, untried: 0 });
  });

  test('are only those asked for, and what there were no runs for is counted', async () => {
    const body = handling((seen) => expect(seen).toEqual([...'abc']), [...'abc']);
    expect(await explore(body, { faults: ['reorder', 'restart'] })).toEqual({ runs: 1, faults: 0, untried: 0 });
    const tolerant = handling(() => {}, [...'abc']);
    expect(await explore(tolerant, { runs: 3 })).toEqual({ runs: 3, faults: 2, untried: 4 });
  });

  test('spare a service that is still starting, though it has found a backlog', async () => {
    const started = vi.fn();
    const body = async (broker) => {
      for (const queue of ['first', 'second']) broker.declareQueue(queue);
      broker.sendToQueue('first', 'one');
      const channel = await (await amqp.connect(URL)).createChannel();
      for (const queue of ['first', 'second']) await channel.consume(queue, () => {}, { noAck: true });
      started();
    };
    const { runs } = await explore(body);
    expect(started).toHaveBeenCalledTimes(runs);
  });
});

test("a client that the test leaves running does not reach the next run's broker", async () => {
  const connect = async () => (await amqp.connect(URL)).on('error', () => {}).on('close', () => setTimeout(connect, 1));
  const body = handling((_seen, broker) => expect(broker.inspect('connections')).toHaveLength(1), [...'abc']);
  expect(await explore((broker) => connect().then(() => body(broker)))).toMatchObject({ untried: 0 });
});

test('a service that reconnects from an interval of its own comes back', async () => {
  expect(await explore(supervising(true), { runs: 8 })).toMatchObject({ runs: 8, untried: 0 });
});

describe('an exploration that the runner has given up on', () => {
  /** In its second run, another test starts with these options. */
  function overtakenBy(options) {
    let runs = 0;
    return handling(() => {
      if (++runs !== 2) return;
      const next = testBroker(options);
      onTestFinished(() => next.close());
    });
  }

  test("stops, and does not take the next test's clients", async () => {
    await expect(explore(overtakenBy({}))).rejects.toThrow('another test has opened a testBroker on its ports');
  });

  test('does not hold up the next, if its first run never ends', { timeout: 20_000 }, async () => {
    const abandoned = failureOf(() => new Promise(() => {}));
    expect(await explore(() => {})).toMatchObject({ runs: 1 });
    expect((await abandoned).message).toContain('the test fails with no fault: the test did not finish');
  });

  test('is not taken for one that runs beside a test on other ports', async () => {
    expect(await explore(overtakenBy({ ports: [5700] }), { runs: 3 })).toMatchObject({ runs: 3 });
  });
});

test('each broker is made with the options given, and wrong options are refused', async () => {
  await explore((broker) => expect(broker.inspect('totals').memoryLimit).toBe(1e6), { broker: { memoryLimit: 1e6 } });
  await expect(explore(() => {}, { faults: ['flood'] })).rejects.toThrow('faults[0] must be');
  await expect(explore(() => {}, { replay: '1:nack@nowhere.0' })).rejects.toThrow('replay must be');
  await expect(explore(() => {}, { broker: { port: 1 } })).rejects.toThrow("unknown option 'port'");
});
