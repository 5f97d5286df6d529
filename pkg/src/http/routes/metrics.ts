// Prometheus's text format. A name that RabbitMQ's plugin has means here what it means there.
import HTTP from '#packed/http';
import { version } from '../../../../package.json';
import { withPart } from '../../engine/core.ts';
import { releaseOf } from '../../release.ts';
import { statusOf } from '../lookup.ts';
import { NODE, route, type Site, streamed } from '../route.ts';
import { withListings } from '../rows.ts';
import type { Work } from '../slices.ts';
import { countConnections, sumVhosts } from '../totals.ts';
import { alarmOf, clusterName, uptimeOf } from './nodes.ts';

type Counted = [name: string, help: string, figure: string];

const OF_THE_BROKER: Counted[] = [
  ['global_messages_received_total', 'Messages published', 'publish'],
  ['global_messages_received_confirm_total', 'Publishes that asked for a confirm', 'publish_confirm'],
  ['global_messages_confirmed_total', 'Publishes confirmed', 'confirm'],
  ['global_messages_routed_total', 'Messages routed, once for each queue', 'publish_out'],
  ['global_messages_unroutable_dropped_total', 'Unroutable messages that were dropped', 'drop_unroutable'],
  ['global_messages_unroutable_returned_total', 'Unroutable messages that were returned', 'return_unroutable'],
  ['global_messages_delivered_total', 'Deliveries and gets', 'deliver_get'],
  ['global_messages_delivered_consume_manual_ack_total', 'Deliveries that need an ack', 'deliver'],
  ['global_messages_delivered_consume_auto_ack_total', 'Deliveries that need no ack', 'deliver_no_ack'],
  ['global_messages_delivered_get_manual_ack_total', 'Gets that need an ack', 'get'],
  ['global_messages_delivered_get_auto_ack_total', 'Gets that need no ack', 'get_no_ack'],
  ['global_messages_get_empty_total', 'Gets that found no message', 'get_empty'],
  ['global_messages_redelivered_total', 'Messages delivered again', 'redeliver'],
  ['global_messages_acknowledged_total', 'Messages acknowledged', 'ack'],
  ['connection_incoming_bytes_total', 'Bytes received from clients', 'recv_oct'],
  ['connection_outgoing_bytes_total', 'Bytes sent to clients', 'send_oct'],
  ['connections_opened_total', 'Connections opened', 'connection_created'],
  ['connections_closed_total', 'Connections closed', 'connection_closed'],
  ['channels_opened_total', 'Channels opened', 'channel_created'],
  ['channels_closed_total', 'Channels closed', 'channel_closed'],
  ['queues_declared_total', 'Declarations of queues', 'queue_declared'],
  ['queues_created_total', 'Declarations that made a queue', 'queue_created'],
  ['queues_deleted_total', 'Queues deleted', 'queue_deleted'],
];

const OF_EACH_QUEUE: Counted[] = [
  ['messages', 'Ready and unacknowledged messages', 'messages'],
  ['messages_ready', 'Messages that wait for a consumer', 'messages_ready'],
  ['messages_unacked', 'Messages that are out with consumers', 'messages_unacknowledged'],
  ['messages_ready_bytes', 'Bytes in the bodies of ready messages', 'message_bytes_ready'],
  ['consumers', 'Consumers', 'consumers'],
  ['messages_published_total', 'Messages that have entered', 'publish'],
  ['messages_delivered_ack_total', 'Deliveries that need an ack', 'deliver'],
  ['messages_delivered_total', 'Deliveries that need no ack', 'deliver_no_ack'],
  ['get_ack_total', 'Gets that need an ack', 'get'],
  ['get_total', 'Gets that need no ack', 'get_no_ack'],
  ['get_empty_total', 'Gets that found no message', 'get_empty'],
  ['messages_redelivered_total', 'Messages delivered again', 'redeliver'],
  ['messages_acked_total', 'Messages acknowledged', 'ack'],
  ['messages_requeued_total', 'Messages given back', 'requeued'],
  ['messages_dead_lettered_total', 'Messages dead-lettered', 'dead_lettered'],
  ['messages_dropped_total', 'Messages dropped', 'dropped'],
];

/** The upper bounds of RabbitMQ's buckets, spelt as its dashboard asks for them. */
const SIZES = ['100.0', '1000.0', '10000.0', '100000.0', '1e+06', '1e+07', '5e+07', '1e+08'];

function heading(name: string, help: string, type = name.endsWith('_total') ? 'counter' : 'gauge'): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

const metric = (name: string, help: string, value: number): string => `${heading(name, help)}${name} ${value}\n`;

/** A metric that is there for its labels. */
function info(name: string, help: string, labels: Record<string, string>): string {
  const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const pairs = Object.entries(labels).map(([label, value]) => `${label}=${quote(value)}`);
  return `${heading(name, help)}${name}{${pairs.join(',')}} 1\n`;
}

function brokerFigures({ engine }: Site, names: string[]): number[] {
  return [...engine.call((core) => withPart(core, HTTP).brokerFigures(names.join(' ')))];
}

function* sizeHistogram(site: Site): Work {
  const name = 'rabbitmq_message_size_bytes';
  const [bytes, ...counts] = brokerFigures(site, [
    'body_bytes',
    ...SIZES.map((size) => `size_${Number(size)}`),
    'size_larger',
  ]);
  yield heading(name, 'Sizes of the bodies that came over sockets', 'histogram');
  let total = 0;
  for (const [index, count] of counts.entries()) {
    total += count;
    yield `${name}_bucket{le="${SIZES[index] ?? '+Inf'}"} ${total}\n`;
  }
  yield `${name}_count ${total}\n${name}_sum ${bytes}\n`;
}

function* countPublishers({ engine }: Site): Work<number> {
  let publishers = 0;
  yield* withListings(engine, (open) =>
    open({ part: 'channels', figures: ['publish'] }).visitFigures(({ values: [published] }) => {
      if (published) publishers++;
    }),
  );
  return publishers;
}

function* render(site: Site): Work {
  const { engine } = site;
  const { queues, consumers } = yield* sumVhosts(engine);
  const { connections, channels } = yield* countConnections(engine);
  const publishers = yield* countPublishers(site);
  const [{ unroutable, memoryUsed, memoryLimit }, alarm] = [statusOf(site), alarmOf(site)];
  const resident = process.memoryUsage.rss();

  // RabbitMQ's dashboards join every series to this one.
  yield info('rabbitmq_identity_info', 'The node and its cluster', {
    rabbitmq_node: NODE,
    rabbitmq_cluster: clusterName(site),
    rabbitmq_endpoint: 'aggregated',
  });
  yield info('rabbitmq_build_info', 'Versions', {
    rabbitmq_version: releaseOf(engine).version,
    product_name: 'Leveret',
    product_version: version,
  });
  const gauges: [name: string, help: string, value: number][] = [
    ['rabbitmq_erlang_uptime_seconds', 'How long it has been serving', Math.floor(uptimeOf(site) / 1000)],
    ['rabbitmq_connections', 'Open connections', connections],
    ['rabbitmq_channels', 'Open channels', channels],
    ['rabbitmq_consumers', 'Consumers', consumers],
    ['rabbitmq_queues', 'Queues', queues],
    ['rabbitmq_global_consumers', 'Consumers', consumers],
    ['rabbitmq_global_publishers', 'Open channels that have published', publishers],
    ['rabbitmq_process_resident_memory_bytes', 'Memory that the process takes', resident],
    // Dashboards take the line above from this one to find the room that is left, and only messages use that up.
    [
      'rabbitmq_resident_memory_limit_bytes',
      'Memory that the process will take when publishers are blocked',
      resident + memoryLimit - memoryUsed,
    ],
    ['rabbitmq_alarms_memory_used_watermark', 'Whether memory blocks publishers', Number(alarm === 'memory')],
    ['rabbitmq_alarms_free_disk_space_watermark', 'Whether storage blocks publishers', Number(alarm === 'disk')],
    ['leveret_messages_unroutable_total', 'Messages that reached no queue', unroutable],
    ['leveret_memory_used_bytes', 'Memory that counts toward the limit', memoryUsed],
    ['leveret_memory_limit_bytes', 'Memory at which publishers are blocked', memoryLimit],
    ['leveret_publishers_blocked', 'Whether publishers are blocked', Number(alarm !== null)],
  ];
  for (const each of gauges) yield metric(...each);

  const counts = brokerFigures(
    site,
    OF_THE_BROKER.map(([, , figure]) => figure),
  );
  for (const [index, [suffix, help]] of OF_THE_BROKER.entries())
    yield metric(`rabbitmq_${suffix}`, help, counts[index] ?? 0);
  yield* sizeHistogram(site);

  for (const [suffix, help, figure] of OF_EACH_QUEUE) {
    const name = `rabbitmq_queue_${suffix}`;
    yield heading(name, help);
    yield* withListings(engine, (open) => open({ part: 'queues', figures: [figure] }).toSamples(name));
  }
}

export const METRICS = [
  route('GET', '/metrics', 'monitoring', (call) => streamed('text/plain; version=0.0.4; charset=utf-8', render(call))),
];
