import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { next } from '../testing/support.js';
import { throughEachDoor, traced } from './doors.js';

throughEachDoor(() => {
  test('publishes with confirms, and consumes', async ({ broker, url }) => {
    const connection = await amqp.connect(url);
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue('jobs');
    await channel.bindQueue('jobs', 'amq.topic', 'job.*');
    const returned = next(channel, 'return');
    const content = Buffer.alloc(300_000, 'large');
    channel.publish('amq.topic', 'job.new', content, { headers: { attempt: 1 } });
    channel.publish('amq.topic', 'stray', Buffer.from('lost'), { mandatory: true });
    await channel.waitForConfirms();
    expect((await returned).fields.replyCode).toBe(312);

    const message = await new Promise((resolve) => channel.consume('jobs', resolve));
    expect([message.content.equals(content), message.properties.headers]).toEqual([true, { attempt: 1 }]);
    channel.ack(message);
    await channel.close();
    await connection.close();
    expect(broker).toHaveQueued('jobs', 0);
    expect(broker.inspect('connections')).toEqual([]);
  });

  test("answers the broker's own request", async ({ broker, url }) => {
    const channel = await (await amqp.connect(url)).createChannel();
    await channel.assertQueue('shout');
    await channel.consume('shout', (message) => {
      const { replyTo, correlationId } = message.properties;
      channel.sendToQueue(replyTo, Buffer.from(String(message.content).toUpperCase()), { correlationId });
      channel.ack(message);
    });
    const acked = traced(broker, 'acked');
    expect((await broker.request('', 'shout', 'hello')).text()).toBe('HELLO');
    await acked;
  });

  test('is told why it was refused', async ({ url }) => {
    const channel = await (await amqp.connect(url)).createChannel();
    await expect(channel.on('error', () => {}).checkQueue('nothing')).rejects.toMatchObject({ code: 404 });
  });
});
