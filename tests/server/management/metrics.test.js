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

test('metrics need the monitoring tag', async () => {
  const { broker, httpUrl } = await serve();
  for (const tag of ['management', 'monitoring']) broker.addUser(tag, 'secret', { tags: [tag] });
  expect((await scrape(httpUrl, 'management:secret')).status).toBe(401);
  expect((await scrape(httpUrl, 'monitoring:secret')).status).toBe(200);
});
