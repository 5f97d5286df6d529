// Modules that take `setImmediate` as they load get a fake one here, which nothing ever fires.
import { expect, test, vi } from 'vitest';

vi.useFakeTimers();
const { default: amqp } = await import('amqplib');
const { bodies, intercepted, URL } = await import('./support.js');

test.each(['still on', 'turned off since'])(
  'amqplib and Leveret loaded under fake timers work, with those %s',
  async () => {
    const broker = intercepted();
    const connection = await amqp.connect(URL);
    const channel = await connection.createChannel();
    await channel.assertQueue('jobs');
    await broker.idle();
    channel.sendToQueue('jobs', Buffer.from('one'));
    await broker.idle();
    expect(bodies(broker, 'jobs')).toEqual(['one']);
    expect(await channel.checkQueue('jobs')).toMatchObject({ messageCount: 1 });
    await connection.close();
  },
);
