// The same requests go to RabbitMQ and to Leveret, and the answers are compared by their statuses and their fields.
import { expect, test } from 'vitest';
import { EVERYTHING, eventually } from '../helpers.js';
import { emptyVhost, onLeveret, onRabbitMQ, taking, text } from './fixtures.js';

const words = (text) => text.match(/\S+/g) ?? [];
const RANGES = ['lengths', 'msg_rates', 'data_rates'].map((range) => `${range}_age=10&${range}_incr=5`).join('&');

/** A word in capitals stands for that broker's own name for the thing. */
const READS = words(`
  overview overview?${RANGES} whoami version cluster-name nodes nodes/NODE nodes/none feature-flags deprecated-features
  vhosts/V vhosts/V?${RANGES} vhosts/none vhosts/V/permissions users/V-management users/V-management/permissions
  queues/V queues/V?page=1 queues/V/classic queues/V/classic?${RANGES} queues/V/quorum queues/V/stream queues/V/none
  queues/V/classic/bindings queues/V?page=9 queues/V?page=0 queues/none
  exchanges/V exchanges/V/events exchanges/V/events?${RANGES} exchanges/V// exchanges/V/none bindings/V
  exchanges/V/events/bindings/source bindings/V/e/events/q/classic policies/V policies/V/cap policies/V/none
  vhosts/V/connections connections/CONNECTION connections/CONNECTION?${RANGES} connections/CONNECTION/channels
  connections/none vhosts/V/channels channels/CHANNEL channels/CHANNEL?${RANGES} channels/none consumers/V
  aliveness-test/V healthchecks/node healthchecks/node/NODE federation-links
`);

const CHECKS = words(`
  alarms local-alarms virtual-hosts is-in-service ready-to-serve-clients below-node-connection-limit
  node-is-quorum-critical node-is-mirror-sync-critical reached-target-cluster-size metadata-store/initialized
  metadata-store/initialized/with-data quorum-queues-without-elected-leaders/all-vhosts/
  quorum-queues-without-elected-leaders/vhost/V/pattern/q port-listener/1 port-listener/one
  protocol-listener/amqp091 protocol-listener/AMQP0-9-1,management protocol-listener/amqps protocol-listener/none
  certificate-expiration/1/days certificate-expiration/soon/days certificate-expiration/1/eons none
`);

const REQUESTS = [
  ...[...READS, ...CHECKS.map((name) => `health/checks/${name}`)].map((path) => [`GET ${path}`]),
  ['POST exchanges/V//publish', text('quorum', 'hello', { delivery_mode: 2, headers: { a: 1 } })],
  ['POST exchanges/V/none/publish', text('quorum')],
  ['POST exchanges/V/events/publish', {}],
  ['POST queues/V/quorum/get', taking('ack_requeue_false')],
  ['POST queues/V/quorum/get', {}],
  ['PUT feature-flags/stream_queue/enable', {}],
  ['PUT feature-flags/none/enable', {}],
  ['PUT cluster-name', {}],
  ['POST rebalance/queues', {}],
];

const OF_PROCESSES = 'garbage_collection reductions idle_since';

/** RabbitMQ's fields that Leveret has nothing for, by a word in the request's path. `*` stands for any text. */
const LEFT_OUT = {
  overview: 'cluster_tags node_tags crypto_lib_version disk_reads disk_writes detailed description *_opts',
  nodes: `applications auth_mechanisms exchange_types crypto_lib_version config_files log_files db_dir cowboy_opts
    connection_* channel_* queue_* disk_free disk_free_limit fd_* sockets_* proc_* gc_* io_* mnesia_*
    msg_store_* ra_* mem_calculation_strategy mem_used_details metrics_gc_queue_length context_switches net_ticktime run_queue`,
  'feature-flags': 'callbacks experiment_level require_level',
  exchanges: 'incoming outgoing user_who_performed_action',
  queues: `${OF_PROCESSES} incoming deliveries publishers internal internal_owner consumer_capacity consumer_utilisation
    memory message_bytes message_bytes_unacknowledged *_ram *_persistent *_paged_out *_dlx messages_ready_high
    messages_ready_normal messages_ready_returned open_files readers segments storage_version`,
  connections: `${OF_PROCESSES} user_who_performed_action auth_mechanism channel_max frame_max timeout recv_cnt send_cnt
    send_pend peer_cert_* ssl_*`,
  channels: `${OF_PROCESSES} user_who_performed_action publishes deliveries *_uncommitted cached_segments pending_raft_commands`,
};

/** Leveret's fields that RabbitMQ 4.2 has for fewer types of queue, or none. */
const ADDED = { queues: 'message_bytes_ready messages_delayed' };

/** Every field of an answer by its path, with its type. The items of a list count as one. */
function fieldsOf(value, path = '', fields = new Map()) {
  if (value === null || value === undefined) return fields;
  fields.set(path, Array.isArray(value) ? 'array' : typeof value);
  if (Array.isArray(value)) for (const item of value) fieldsOf(item, `${path}[]`, fields);
  else if (typeof value === 'object') {
    for (const [key, item] of Object.entries(value)) fieldsOf(item, `${path}.${key.replace(/.+@.+/, 'NODE')}`, fields);
  }
  return fields;
}

/** The outermost fields of `these` that `those` lack, unless the table excuses them for that request. */
function lacking(these, those, table, line) {
  const kind = line.split(/[ /?]/).findLast((word) => Object.hasOwn(table, word));
  const names = words(table[kind] ?? '').map((name) => name.replace('*', '\\w+'));
  const excused = new RegExp(`\\.(${names.join('|')})(_details|\\[\\])?$`);
  const isOutermost = (path) => those.has(path.replace(/(\.[^.[]+|\[\])$/, ''));
  return [...these.keys()].filter((path) => !those.has(path) && isOutermost(path) && !excused.test(path));
}

/** A vhost with one of everything, which has seen traffic. Gives a function that makes a request of it. */
async function busyVhost(start) {
  const { api, addUser, connect } = await emptyVhost(start);
  await addUser('management', EVERYTHING);
  await api('PUT policies/V/cap', { pattern: '^classic$', definition: { 'max-length': 100 } });
  const { channel } = await connect();
  await channel.assertExchange('events', 'fanout');
  for (const type of ['classic', 'quorum', 'stream']) {
    await channel.assertQueue(type, { arguments: { 'x-queue-type': type } });
  }
  await channel.bindQueue('classic', 'events', '');
  await channel.consume('classic', (message) => channel.ack(message));
  channel.publish('events', '', Buffer.from('hello'));
  await channel.waitForConfirms();

  // RabbitMQ's statistics come late.
  const names = await eventually(async () => {
    const [[connection], [channel]] = [await api.get('vhosts/V/connections'), await api.get('vhosts/V/channels')];
    expect(connection).toHaveProperty('recv_oct');
    expect(channel).toMatchObject({ message_stats: { ack: 1 } });
    expect(await api.get('queues/V')).toMatchObject([
      { messages: 0, message_stats: { ack: 1 } },
      { messages: 0 },
      { messages: 0 },
    ]);
    expect(await api.get(`queues/V/classic?${RANGES}`)).toHaveProperty('messages_details.samples.0');
    return { NODE: connection.node, CONNECTION: connection.name, CHANNEL: channel.name };
  });
  return (line, body) =>
    api(
      line.replace(/NODE|CONNECTION|CHANNEL/, (word) => encodeURIComponent(names[word])),
      body,
    );
}

test('the same requests get the same statuses, and fields of the same names and types', async () => {
  const [askRabbitMQ, askLeveret] = await Promise.all([busyVhost(onRabbitMQ), busyVhost(onLeveret)]);
  const differences = [];
  for (const [line, body] of REQUESTS) {
    const answers = await Promise.all([askRabbitMQ(line, body), askLeveret(line, body)]);
    const [theirs, ours] = answers.map((answer) => fieldsOf(answer.body).set('status', answer.status));
    const unlike = [...ours].filter(([path, type]) => theirs.has(path) && theirs.get(path) !== type);
    differences.push(
      ...[
        ...lacking(theirs, ours, LEFT_OUT, line).map((path) => `lacks ${path}`),
        ...lacking(ours, theirs, ADDED, line).map((path) => `adds ${path}`),
        ...unlike.map(([path, type]) => `${path} is ${type}, not ${theirs.get(path)}`),
      ].map((difference) => `${line}: ${difference}`),
    );
  }
  expect(differences).toEqual([]);
});
