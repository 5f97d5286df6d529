// Prometheus's text format, with the names that RabbitMQ's plugin gives to the same things.
import { statusOf } from '../lookup.ts';
import { route, type Site, streamed } from '../route.ts';
import { withListings } from '../rows.ts';
import type { Work } from '../slices.ts';
import { countConnections, sumVhosts } from '../totals.ts';

const OF_EACH_QUEUE: [name: string, help: string, column: string][] = [
  ['messages', 'Ready and unacknowledged messages', 'messages'],
  ['messages_ready', 'Messages that wait for a consumer', 'messages_ready'],
  ['messages_unacked', 'Messages that are out with consumers', 'messages_unacknowledged'],
  ['messages_ready_bytes', 'Bytes in the bodies of ready messages', 'message_bytes_ready'],
  ['consumers', 'Consumers', 'consumers'],
  ['messages_published_total', 'Messages that have entered', 'message_stats.publish'],
  ['messages_delivered_total', 'Deliveries and gets', 'message_stats.deliver_get'],
  ['messages_acked_total', 'Messages acknowledged', 'message_stats.ack'],
  ['messages_requeued_total', 'Messages given back', 'requeued'],
  ['messages_dead_lettered_total', 'Messages dead-lettered', 'dead_lettered'],
  ['messages_dropped_total', 'Messages dropped', 'dropped'],
];

function heading(name: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`;
}

function* render(site: Site): Work {
  const { engine } = site;
  const { queues, consumers } = yield* sumVhosts(engine);
  const { connections, channels } = yield* countConnections(engine);
  const totals = statusOf(site);
  const overall: [name: string, help: string, value: number][] = [
    ['rabbitmq_connections', 'Open connections', connections],
    ['rabbitmq_channels', 'Open channels', channels],
    ['rabbitmq_consumers', 'Consumers', consumers],
    ['rabbitmq_queues', 'Queues', queues],
    ['rabbitmq_global_messages_received_total', 'Messages published', totals.published],
    ['rabbitmq_process_resident_memory_bytes', 'Memory that the process takes', process.memoryUsage.rss()],
    ['leveret_messages_unroutable_total', 'Messages that reached no queue', totals.unroutable],
    ['leveret_memory_used_bytes', 'Memory that counts toward the limit', totals.memoryUsed],
    ['leveret_memory_limit_bytes', 'Memory at which publishers are blocked', totals.memoryLimit],
    ['leveret_publishers_blocked', 'Whether publishers are blocked', Number(totals.alarm !== null)],
  ];
  for (const [name, help, value] of overall) yield `${heading(name, help)}${name} ${value}\n`;
  for (const [suffix, help, column] of OF_EACH_QUEUE) {
    const name = `rabbitmq_queue_${suffix}`;
    yield heading(name, help);
    yield* withListings(engine, (open) => open({ part: 'queues' }).toSamples(name, column));
  }
}

export const METRICS = [
  route('GET', '/metrics', 'monitoring', (call) => streamed('text/plain; version=0.0.4; charset=utf-8', render(call))),
];
