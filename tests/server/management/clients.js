// What RabbitMQ's tools ask for, and the fields that each refuses to do without.
import { expect, test } from 'vitest';
import { eventually, range } from '../helpers.js';
import { emptyVhost, taking, text } from './fixtures.js';

const [number, string] = [expect.any(Number), expect.any(String)];
const all = (names, value) => Object.fromEntries(names.split(' ').map((name) => [name, value]));

export function clients(start) {
  test('rabbitmqadmin reads the overview, nodes, channels and consumers', async () => {
    const { api, connect } = await emptyVhost(start);
    const { channel } = await connect();
    await channel.assertQueue('q');
    await channel.assertQueue('brief', { arguments: { 'x-consumer-timeout': 120_000 } });
    for (const queue of ['q', 'brief']) await channel.consume(queue, () => {});
    await eventually(async () => {
      expect(await api.get('overview')).toMatchObject({
        ...all('cluster_name node erlang_version erlang_full_version rabbitmq_version product_name', string),
        statistics_db_event_queue: number,
        churn_rates: all('connection_created connection_closed channel_created queue_declared queue_deleted', number),
        queue_totals: { messages: number, messages_details: { rate: number } },
      });
      expect(await api.get('nodes')).toMatchObject([
        { being_drained: false, os_pid: string, enabled_plugins: expect.arrayContaining(['rabbitmq_management']) },
      ]);
      expect(await api.get('vhosts/V/channels')).toMatchObject([{ messages_unconfirmed: 0, state: 'running' }]);
      expect(await api.get('consumers/V?sort=queue.name')).toMatchObject([
        { consumer_timeout: 120_000 },
        { consumer_timeout: 1_800_000 },
      ]);
    });
  });

  test('rabbitmqadmin names the default exchange by an empty segment', async () => {
    const { api } = await emptyVhost(start);
    await api('PUT queues/V/q', { durable: true });
    expect((await api('POST exchanges/V//publish', text('q'))).body).toEqual({ routed: true });
    expect((await api('POST queues/V/q/get', taking('ack_requeue_false'))).body).toMatchObject([{ payload: 'hello' }]);
    expect(await api.get('exchanges/V//')).toMatchObject({ name: '' });
    expect(await api.get('exchanges/V/')).toHaveLength(7);
    for (const path of ['exchanges/V//bindings/source', 'bindings/V/e//q/q']) {
      expect(await api.get(path), path).toMatchObject([{ source: '', destination: 'q' }]);
    }
  });

  test('NServiceBus checks the broker, and lifts the delivery limit by a policy', async () => {
    const { api } = await emptyVhost(start);
    expect(await api.get('overview')).toMatchObject({ disable_stats: false });
    expect(await api.get('feature-flags')).toContainEqual(
      expect.objectContaining({ name: 'stream_queue', state: 'enabled' }),
    );
    const quorum = (more) => ({ durable: true, arguments: { 'x-queue-type': 'quorum', ...more } });
    await api('PUT queues/V/Sales.Orders', quorum());
    await api('PUT queues/V/endless', quorum({ 'x-delivery-limit': -1 }));
    const hasLimit = (queue, delivery_limit) =>
      eventually(async () =>
        expect(await api.get(`queues/V/${queue}`)).toMatchObject({ delivery_limit, effective_policy_definition: {} }),
      );
    await hasLimit('Sales.Orders', 20);
    await hasLimit('endless', 'unlimited');
    const policy = {
      pattern: '^Sales\\.Orders$',
      'apply-to': 'quorum_queues',
      definition: { 'delivery-limit': 100_000 },
    };
    await api.expect([[201, 'PUT policies/V/nsb.Sales.Orders.delivery-limit', policy]]);
    await hasLimit('Sales.Orders', 100_000);
    expect(await api.get('queues/V/?page=1&page_size=500')).toMatchObject({ page_count: 1, items: [{}, {}] });
  });

  test('AMQPStorm finds the node among the contexts', async () => {
    const { api } = await emptyVhost(start);
    const [context] = await eventually(async () => {
      const { contexts } = await api.get('overview');
      expect(contexts).toMatchObject([{ node: string, path: '/', port: string }]);
      return contexts;
    });
    await api.expect([
      [200, `GET healthchecks/node/${context.node}`],
      [404, 'GET healthchecks/node/other'],
    ]);
  });

  test('Terraform sends an empty queue type, and reads the limits to see that its vhost is there', async () => {
    const { api } = await emptyVhost(start);
    await api.expect([
      [204, 'PUT vhosts/V', { description: '', tags: '', default_queue_type: '', tracing: false }],
      [200, 'GET vhost-limits/V'],
    ]);
  });

  test('KEDA reads lengths and rates of the queues that match a pattern', async () => {
    const { api } = await emptyVhost(start);
    for (const name of ['jobs-1', 'other']) await api(`PUT queues/V/${name}`, { durable: true });
    await api('POST exchanges/V/amq.default/publish', text('jobs-1'));
    await api('POST queues/V/jobs-1/get', taking('ack_requeue_true'));
    const rates = all('publish_details deliver_get_details', { rate: number });
    await eventually(async () =>
      expect(await api.get('queues/V?page=1&use_regex=true&pagination=false&name=%5Ejobs&page_size=100')).toMatchObject(
        {
          page_count: 1,
          items: [{ name: 'jobs-1', messages: 1, messages_ready: 1, messages_unacknowledged: 0, message_stats: rates }],
        },
      ),
    );
  });

  test('each kind of traffic is counted under its own name', async () => {
    const { api, connect } = await emptyVhost(start);
    const { channel } = await connect();
    for (const queue of ['manual', 'auto']) {
      await channel.assertQueue(queue);
      await channel.bindQueue(queue, 'amq.fanout', '');
    }
    await channel.get('manual');
    for (const _ of range(9)) channel.publish('amq.fanout', '', Buffer.from('job'));
    for (const mandatory of [true, false, false]) channel.publish('amq.direct', '', Buffer.from('lost'), { mandatory });
    await channel.waitForConfirms();
    channel.nack(await channel.get('manual'));
    for (const _ of range(2)) await channel.get('auto', { noAck: true });
    await channel.consume('manual', (message) => channel.ack(message));
    await channel.consume('auto', () => {}, { noAck: true });

    const manual = { deliver: 9, get: 1, get_empty: 1, redeliver: 1, ack: 9 };
    const auto = { deliver_no_ack: 7, get_no_ack: 2 };
    const both = { ...manual, ...auto, deliver_get: 19, publish: 12, return_unroutable: 1, drop_unroutable: 2 };
    const stats = async (path) => (await api.get(path)).message_stats;
    await eventually(async () => {
      expect(await stats('queues/V/manual')).toMatchObject({ publish: 9, ...manual, deliver_get: 10 });
      expect(await stats('queues/V/auto')).toMatchObject({ publish: 9, ...auto, deliver_get: 9, ack: 0 });
      expect(await stats('exchanges/V/amq.fanout')).toMatchObject({ publish_in: 9, publish_out: 18 });
      expect(await stats('vhosts/V')).toMatchObject(both);
      expect(await api.get('vhosts/V/channels')).toMatchObject([{ message_stats: { ...both, confirm: 12 } }]);
    });
  });

  test('a range of samples must be a sensible one', async () => {
    const { api } = await emptyVhost(start);
    await api.expect([
      [200, 'GET overview?lengths_age=2500&lengths_incr=5'],
      [400, 'GET overview?lengths_age=2505&lengths_incr=5'],
      [400, 'GET queues/V?msg_rates_age=60&msg_rates_incr=0'],
      [200, 'GET overview?lengths_age=60'],
      [200, 'GET overview?lengths_age=soon&lengths_incr=5'],
    ]);
  });

  test('deprecated features are listed, and found in use', async () => {
    const { api } = await emptyVhost(start);
    const feature = { name: 'transient_nonexcl_queues', deprecation_phase: 'permitted_by_default' };
    const listed = expect.objectContaining({ ...feature, ...all('desc doc_url provided_by', string) });
    expect(await api.get('deprecated-features')).toContainEqual(listed);
    await api('PUT queues/V/q', { durable: false });
    expect(await api.get('deprecated-features/used')).toContainEqual(listed);
  });
}
