// Prometheus's text format, with the names that RabbitMQ's plugin gives to the same things.
import type { QueueInfo } from '../../types/inspection.ts';
import { route, type Site } from '../route.ts';
import { sum } from '../totals.ts';

const OF_EACH_QUEUE: [name: string, help: string, read: (queue: QueueInfo) => number][] = [
  ['messages', 'Ready and unacknowledged messages', (queue) => queue.ready + queue.unacked],
  ['messages_ready', 'Messages that wait for a consumer', (queue) => queue.ready],
  ['messages_unacked', 'Messages that are out with consumers', (queue) => queue.unacked],
  ['messages_ready_bytes', 'Bytes in the bodies of ready messages', (queue) => queue.readyBytes],
  ['consumers', 'Consumers', (queue) => queue.consumers],
  ['messages_published_total', 'Messages that have entered', (queue) => queue.counters.published],
  ['messages_delivered_total', 'Deliveries and gets', (queue) => queue.counters.delivered],
  ['messages_acked_total', 'Messages acknowledged', (queue) => queue.counters.acked],
  ['messages_requeued_total', 'Messages given back', (queue) => queue.counters.requeued],
  ['messages_dead_lettered_total', 'Messages dead-lettered', (queue) => queue.counters.deadLettered],
  ['messages_dropped_total', 'Messages dropped', (queue) => queue.counters.dropped],
];

const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** Each sample is what follows the name on its line. */
function family(name: string, help: string, samples: string[]): string {
  const head = `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`;
  return head + samples.map((sample) => `${name}${sample}\n`).join('');
}

function render({ broker }: Site): string {
  const [totals, queues, connections] = [
    broker.inspect('totals'),
    broker.inspect('queues'),
    broker.inspect('connections'),
  ];
  const overall: [name: string, help: string, value: number][] = [
    ['rabbitmq_connections', 'Open connections', connections.length],
    ['rabbitmq_channels', 'Open channels', sum(connections, ({ channels }) => channels)],
    ['rabbitmq_consumers', 'Consumers', sum(queues, ({ consumers }) => consumers)],
    ['rabbitmq_queues', 'Queues', queues.length],
    ['rabbitmq_global_messages_received_total', 'Messages published', totals.published],
    ['rabbitmq_process_resident_memory_bytes', 'Memory that the process takes', process.memoryUsage.rss()],
    ['leveret_messages_unroutable_total', 'Messages that reached no queue', totals.unroutable],
    ['leveret_memory_used_bytes', 'Memory that counts toward the limit', totals.memoryUsed],
    ['leveret_memory_limit_bytes', 'Memory at which publishers are blocked', totals.memoryLimit],
    ['leveret_publishers_blocked', 'Whether publishers are blocked', Number(totals.blockedBy !== null)],
  ];
  const labels = queues.map(({ vhost, name }) => `{vhost=${quote(vhost)},queue=${quote(name)}}`);
  return [
    ...overall.map(([name, help, value]) => family(name, help, [` ${value}`])),
    ...OF_EACH_QUEUE.map(([name, help, read]) =>
      family(
        `rabbitmq_queue_${name}`,
        help,
        queues.map((queue, index) => `${labels[index]} ${read(queue)}`),
      ),
    ),
  ].join('');
}

export const METRICS = [
  route('GET', '/metrics', 'monitoring', (call) => (response) => {
    response.setHeader('content-type', 'text/plain; version=0.0.4; charset=utf-8').end(render(call));
  }),
];
