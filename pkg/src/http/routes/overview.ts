import { version } from '../../../../package.json';
import type { ExchangeType } from '../../types/options.ts';
import { notFound } from '../errors.ts';
import { list, one } from '../listing.ts';
import { type Call, NODE, ok, route, type Site } from '../route.ts';
import { depthOf, sum } from '../totals.ts';

const EXCHANGE_TYPES: ExchangeType[] = [
  'direct',
  'fanout',
  'headers',
  'topic',
  'x-consistent-hash',
  'x-delayed-message',
];

let knownVersion: string | undefined;

/** Of the RabbitMQ that the core follows, by which clients decide what they may ask for. */
function rabbitmqVersion({ broker }: Site): string {
  knownVersion ??= broker.exportDefinitions().rabbitmq_version;
  return knownVersion;
}

function overview(call: Call<object>) {
  const { broker, user } = call;
  const monitored = <T extends { vhost: string }>(items: T[]): T[] => items.filter(({ vhost }) => user.monitors(vhost));
  const [queues, exchanges] = [monitored(broker.inspect('queues')), monitored(broker.inspect('exchanges'))];
  const connections = broker.inspect('connections').filter((each) => user.seesConnection(each));
  return {
    product_name: 'Leveret',
    product_version: version,
    rabbitmq_version: rabbitmqVersion(call),
    management_version: rabbitmqVersion(call),
    cluster_name: NODE,
    node: NODE,
    rates_mode: 'none',
    exchange_types: EXCHANGE_TYPES.map((name) => ({ name, enabled: true })),
    message_stats: {
      publish: sum(exchanges, ({ published }) => published),
      deliver_get: sum(queues, ({ counters }) => counters.delivered),
      ack: sum(queues, ({ counters }) => counters.acked),
    },
    queue_totals: depthOf(queues),
    object_totals: {
      connections: connections.length,
      channels: sum(connections, ({ channels }) => channels),
      exchanges: exchanges.length,
      queues: queues.length,
      consumers: sum(queues, ({ consumers }) => consumers),
    },
    listeners: user.is('monitoring') ? call.endpoints.map((endpoint) => ({ node: NODE, ...endpoint })) : undefined,
  };
}

function node({ broker, since }: Site) {
  const { memoryUsed, memoryLimit, blockedBy } = broker.inspect('totals');
  const isLowOnDisk = blockedBy?.includes('disk') === true;
  return {
    name: NODE,
    type: 'disc',
    running: true,
    partitions: [],
    os_pid: String(process.pid),
    uptime: Math.round((process.uptime() - since) * 1000),
    mem_used: memoryUsed,
    mem_limit: memoryLimit,
    mem_alarm: blockedBy !== null && !isLowOnDisk,
    disk_free_alarm: isLowOnDisk,
  };
}

export const OVERVIEW = [
  route('GET', '/api/overview', 'management', (call) => one(call, overview(call))),
  route('GET', '/api/version', 'management', (call) => ok(rabbitmqVersion(call))),
  route('GET', '/api/cluster-name', 'management', () => ok({ name: NODE })),
  route('GET', '/api/nodes', 'monitoring', (call) => list(call, [node(call)])),
  route('GET', '/api/nodes/:name', 'monitoring', (call) => {
    if (call.params.name !== NODE) throw notFound();
    return one(call, node(call));
  }),
];
