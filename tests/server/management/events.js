import { expect, test } from 'vitest';
import { connect, EVERYTHING, eventually } from '../helpers.js';
import { emptyVhost } from './fixtures.js';

export function events(start) {
  test('amq.rabbitmq.event tells of what is created and deleted, in any vhost', async () => {
    const site = await emptyVhost(start);
    const { api, vhost, url } = site;
    const { channel: watcher } = await connect(url);
    const { queue } = await watcher.assertQueue('', { exclusive: true });
    await watcher.bindQueue(queue, 'amq.rabbitmq.event', '#');
    const seen = [];
    await watcher.consume(queue, (message) => seen.push(message), { noAck: true });

    const user = `${vhost}-app`;
    await site.addUser('app', EVERYTHING);
    await api('PUT topic-permissions/V/V-app', { exchange: 'amq.topic', write: '', read: '' });
    await api('PUT policies/V/p', { pattern: '^z', definition: { 'max-length': 1 } });
    await api('DELETE policies/V/p');
    await api('PUT vhost-limits/V/max-queues', { value: 9 });
    await expect(site.connect('V-app:wrong')).rejects.toThrow('403');
    const { connection, channel } = await site.connect('V-app:secret');
    await channel.assertExchange('x', 'topic');
    await channel.assertQueue('q');
    await channel.bindQueue('q', 'x', 'k');
    await channel.consume('q', () => {}, { consumerTag: 'c' });
    await channel.deleteQueue('q');
    await channel.deleteExchange('x');
    await connection.close();
    await api('DELETE users/V-app');

    const headersOf = (key) =>
      seen.filter(({ fields }) => fields.routingKey === key).map((each) => each.properties.headers);
    const find = (key, headers) => expect(headersOf(key), key).toContainEqual(expect.objectContaining(headers));
    const binding = { vhost, source_name: 'x', destination_name: 'q', destination_kind: 'queue', routing_key: 'k' };
    await eventually(() => {
      find('user.created', { name: user });
      find('permission.created', { user, vhost, ...EVERYTHING });
      find('topic.permission.created', { user, vhost, exchange: 'amq.topic' });
      find('policy.set', { vhost, name: 'p', pattern: '^z', definition: { 'max-length': 1 } });
      find('policy.cleared', { vhost, name: 'p' });
      find('parameter.set', { vhost, component: 'vhost-limits', name: 'limits' });
      find('user.authentication.failure', { name: user });
      find('connection.created', { user, vhost, peer_port: expect.any(Number) });
      const { name, pid } = headersOf('connection.created').find((each) => each.user === user);
      find('channel.created', { user, vhost, number: 1, name: `${name} (1)`, connection: pid });
      find('channel.closed', { pid: headersOf('channel.created').find((each) => each.user === user).pid });
      find('connection.closed', { name, pid });
      find('exchange.created', { vhost, name: 'x', type: 'topic', durable: true });
      find('queue.created', { vhost, name: 'q', type: 'rabbit_classic_queue', durable: true, exclusive: false });
      find('binding.created', binding);
      find('consumer.created', { vhost, queue: 'q', consumer_tag: 'c', ack_required: true, prefetch_count: 0 });
      find('consumer.deleted', { vhost, queue: 'q', consumer_tag: 'c' });
      find('binding.deleted', binding);
      find('queue.deleted', { vhost, name: 'q' });
      find('exchange.deleted', { vhost, name: 'x' });
      find('user.deleted', { name: user });
    });
    const { content, properties } = seen[0];
    expect(content).toHaveLength(0);
    expect(properties).toMatchObject({
      deliveryMode: 2,
      timestamp: Math.floor(properties.headers.timestamp_in_ms / 1000),
    });
  });
}
