import { AMQPClient } from '@cloudamqp/amqp-client';
import { expect, test, vi } from 'vitest';
import { HOUR } from '../testing/support.js';
import { through, throughEachDoor } from './doors.js';

throughEachDoor(() => {
  test('publishes with confirms, and consumes', async ({ broker, url }) => {
    const connection = await new AMQPClient(url).connect();
    const channel = await connection.channel();
    await channel.confirmSelect();
    await channel.queueDeclare('jobs');
    const body = 'large'.repeat(20_000);
    await channel.basicPublish('', 'jobs', body, { headers: { attempt: 1 } });
    const message = await new Promise((resolve) => channel.basicConsume('jobs', { noAck: false }, resolve));
    expect([message.bodyToString(), message.properties.headers]).toEqual([body, { attempt: 1 }]);
    await message.ack();
    await connection.close();
    expect(broker).toHaveQueued('jobs', 0);
  });

  test('closes straight after a burst, and loses none of it', async ({ broker, url }) => {
    const connection = await new AMQPClient(url).connect();
    const channel = await connection.channel();
    await channel.queueDeclare('jobs');
    const sent = Array.from({ length: 200 }, () => channel.basicPublish('', 'jobs', 'x'.repeat(1000)));
    await Promise.all([...sent, connection.close()]);
    expect(broker).toHaveQueued('jobs', 200);
  });

  test('commits and rolls back', async ({ broker, url }) => {
    const channel = await (await new AMQPClient(url).connect()).channel();
    await channel.queueDeclare('jobs');
    await channel.txSelect();
    for (const end of ['txRollback', 'txCommit']) {
      await channel.basicPublish('', 'jobs', end);
      await channel[end]();
    }
    expect(broker).toHaveQueued('jobs', [{ body: 'txCommit' }]);
  });

  test('hears that it was dropped', async ({ broker, url }) => {
    const connection = await new AMQPClient(url).connect();
    const error = new Promise((resolve) => Object.assign(connection, { onerror: resolve, ondisconnect: resolve }));
    broker.faults.dropConnections();
    expect((await error).message).toContain('CONNECTION_FORCED');
  });
});

through('intercept', () => {
  test('gets the heartbeat that it asks for, and by it notices a silent link', async ({ broker, url }) => {
    vi.useFakeTimers();
    const connection = await new AMQPClient(`${url}?heartbeat=30`).connect();
    expect(connection.heartbeat).toBe(30);
    const lost = new Promise((resolve) => Object.assign(connection, { onerror: resolve, ondisconnect: resolve }));
    broker.faults.silence();
    vi.advanceTimersByTime(45_000);
    expect((await lost).message).toMatch(/heartbeat|timeout/i);
  });

  test('answers an hour of heartbeats, and goes quiet', async ({ broker, url }) => {
    vi.useFakeTimers();
    const connection = await new AMQPClient(`${url}?heartbeat=10`).connect();
    vi.advanceTimersByTime(HOUR);
    await broker.idle();
    expect(await (await connection.channel()).queueDeclare('jobs')).toMatchObject({ name: 'jobs' });
  });
});
