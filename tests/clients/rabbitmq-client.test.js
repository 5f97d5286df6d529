import { Connection } from 'rabbitmq-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, next } from '../testing/support.js';
import { through, throughEachDoor, traced } from './doors.js';

function start(url) {
  const rabbit = new Connection({ url, retryLow: 10, retryHigh: 20 });
  const errors = [];
  onTestFinished(() => rabbit.unsafeDestroy());
  return { rabbit: rabbit.on('error', (error) => errors.push(error.code)), errors };
}

throughEachDoor(() => {
  test('publishes, dead-letters what its handler throws on, and closes', async ({ broker, url }) => {
    const { rabbit, errors } = start(url);
    const queueOptions = { durable: true, arguments: { 'x-dead-letter-exchange': 'amq.fanout' } };
    const consumer = rabbit.createConsumer({ queue: 'jobs', queueOptions, requeue: false }, ({ body }) => {
      if (body.isBad) throw new Error('a bad job');
    });
    await next(
      consumer.on('error', () => {}),
      'ready',
    );
    const settled = Promise.all([traced(broker, 'acked'), traced(broker, 'dead-lettered')]);
    const publisher = rabbit.createPublisher({ confirm: true });
    for (const isBad of [false, true]) await publisher.send('jobs', { isBad });
    await settled;
    for (const each of [publisher, consumer, rabbit]) await each.close();
    expect(broker).toHaveDeadLettered({ body: { isBad: true }, times: 1 });
    expect(errors).toEqual([]);
  });

  test('makes calls, before and after it is dropped', async ({ broker, url }) => {
    const { rabbit, errors } = start(url);
    const server = rabbit.createConsumer({ queue: 'double' }, ({ body }, reply) => reply({ n: body.n * 2 }));
    await next(
      server.on('error', () => {}),
      'ready',
    );
    const client = rabbit.createRPCClient({ confirm: true });
    expect((await client.send('double', { n: 2 })).body).toEqual({ n: 4 });
    broker.faults.dropConnections();
    await next(server, 'ready');
    expect((await client.send('double', { n: 3 })).body).toEqual({ n: 6 });
    expect(errors).toEqual(['CONNECTION_FORCED']);
    for (const each of [client, server]) await each.close();
  });
});

through('intercept', () => {
  test('stays connected through an hour of fake time', async ({ url }) => {
    vi.useFakeTimers();
    const { rabbit, errors } = start(url);
    await next(rabbit, 'connection');
    // It reads through promises, which a synchronous jump does not let run.
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(await rabbit.queueDeclare('jobs')).toMatchObject({ queue: 'jobs' });
    expect(errors).toEqual([]);
  });
});
