import { expect, test } from 'vitest';
import { basic, connect, serve } from '../helpers.js';

const scrape = (httpUrl, login) => fetch(`${httpUrl}/metrics`, { headers: { authorization: basic(login) } });

test('metrics count what has happened', async () => {
  const { broker, url, httpUrl } = await serve();
  await connect(url);
  broker.declareQueue('jobs');
  for (const key of ['jobs', 'jobs', 'jobs', 'nowhere']) broker.publish('', key, 'four');
  broker.ack(broker.get('jobs'));
  broker.get('jobs');

  const response = await scrape(httpUrl, 'guest:guest');
  expect(response.headers.get('content-type')).toBe('text/plain; version=0.0.4; charset=utf-8');
  expect((await response.text()).split('\n')).toEqual(
    expect.arrayContaining([
      'rabbitmq_connections 1',
      'rabbitmq_channels 1',
      '# TYPE rabbitmq_global_messages_received_total counter',
      'rabbitmq_global_messages_received_total 4',
      'leveret_messages_unroutable_total 1',
      'leveret_publishers_blocked 0',
      '# TYPE rabbitmq_queue_messages gauge',
      'rabbitmq_queue_messages{vhost="/",queue="jobs"} 2',
      'rabbitmq_queue_messages_ready_bytes{vhost="/",queue="jobs"} 4',
      'rabbitmq_queue_messages_unacked{vhost="/",queue="jobs"} 1',
      'rabbitmq_queue_get_ack_total{vhost="/",queue="jobs"} 2',
      'rabbitmq_queue_messages_acked_total{vhost="/",queue="jobs"} 1',
    ]),
  );
});

const linesAt = async (httpUrl) => (await (await scrape(httpUrl, 'guest:guest')).text()).split('\n');

test('the identity that dashboards join on has the cluster’s name', async () => {
  const { api, httpUrl } = await serve();
  await api('PUT cluster-name', { name: 'the "shop"\n\\' });
  expect((await api('GET overview')).body.cluster_name).toBe('the "shop"\n\\');
  expect(await linesAt(httpUrl)).toContain(
    String.raw`rabbitmq_identity_info{rabbitmq_node="leveret@localhost",rabbitmq_cluster="the \"shop\"\n\\",rabbitmq_endpoint="aggregated"} 1`,
  );
});

test('the broker’s counters outlive queues, connections and vhosts', async () => {
  const { broker, url, httpUrl } = await serve();
  broker.addVhost('shop');
  const { channel } = await connect(`${url}/shop`);
  await channel.assertQueue('jobs');
  for (const size of [100, 101, 1001]) channel.sendToQueue('jobs', Buffer.alloc(size));
  await channel.waitForConfirms();
  await new Promise((resolve) => channel.consume('jobs', resolve, { noAck: true }));
  expect(await linesAt(httpUrl)).toEqual(
    expect.arrayContaining([
      'rabbitmq_global_publishers 1',
      'rabbitmq_queue_messages_delivered_total{vhost="shop",queue="jobs"} 3',
      'rabbitmq_queue_messages_acked_total{vhost="shop",queue="jobs"} 0',
    ]),
  );
  broker.deleteVhost('shop');
  expect(await linesAt(httpUrl)).toEqual(
    expect.arrayContaining([
      'rabbitmq_global_publishers 0',
      'rabbitmq_global_messages_received_confirm_total 3',
      'rabbitmq_global_messages_confirmed_total 3',
      'rabbitmq_global_messages_routed_total 3',
      'rabbitmq_global_messages_delivered_total 3',
      'rabbitmq_connections_closed_total 1',
      'rabbitmq_channels_closed_total 1',
      'rabbitmq_queues_deleted_total 1',
      'rabbitmq_message_size_bytes_bucket{le="100.0"} 1',
      'rabbitmq_message_size_bytes_bucket{le="1000.0"} 2',
      'rabbitmq_message_size_bytes_bucket{le="+Inf"} 3',
      'rabbitmq_message_size_bytes_sum 1202',
    ]),
  );
});

test('metrics need the monitoring tag', async () => {
  const { broker, httpUrl } = await serve();
  for (const tag of ['management', 'monitoring']) broker.addUser(tag, 'secret', { tags: [tag] });
  expect((await scrape(httpUrl, 'management:secret')).status).toBe(401);
  expect((await scrape(httpUrl, 'monitoring:secret')).status).toBe(200);
});
