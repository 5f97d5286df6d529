// The paths about nodes. There is no cluster, so there is always exactly one.
import { availableParallelism } from 'node:os';
import { releaseOf } from '../../release.ts';
import { notFound } from '../errors.ts';
import { listOfOne, one } from '../listing.ts';
import { findDefinition, statusOf } from '../lookup.ts';
import { type Call, NO_CONTENT, NODE, ok, route, type Site } from '../route.ts';

/** The plugin that does in RabbitMQ what each listener does here. */
const PLUGINS = {
  stomp: 'rabbitmq_stomp',
  mqtt: 'rabbitmq_mqtt',
  'web-stomp': 'rabbitmq_web_stomp',
  'web-mqtt': 'rabbitmq_web_mqtt',
};
const BUILT_IN_PLUGINS = [
  'rabbitmq_consistent_hash_exchange',
  'rabbitmq_event_exchange',
  'rabbitmq_management',
  'rabbitmq_prometheus',
  'rabbitmq_shovel',
  'rabbitmq_shovel_management',
];

/** As in RabbitMQ it is a global parameter, so definitions can set it. */
export function clusterName(site: Site): string {
  const value = findDefinition(site, 'global_parameters', { name: 'cluster_name' })?.value;
  return typeof value === 'string' ? value : NODE;
}

/** In milliseconds. */
export const uptimeOf = ({ since }: Site): number => Math.round((process.uptime() - since) * 1000);

/** What blocks publishers, in RabbitMQ's word. A block by `faults` is reported as a memory alarm. */
export function alarmOf(site: Site): 'memory' | 'disk' | null {
  const { alarm } = statusOf(site);
  return alarm === 'fault' ? 'memory' : alarm;
}

/** Clients fail without a version of Erlang, so they are given one. */
export function versionsOf({ engine }: Site) {
  return {
    rabbitmq_version: releaseOf(engine).version,
    erlang_version: 'none',
    erlang_full_version: `none (Node.js ${process.versions.node})`,
  };
}

/** Where the management API is served. */
export function contextsOf({ endpoints }: Site) {
  return endpoints
    .filter(({ protocol }) => /^https?$/.test(protocol))
    .map(({ host, port }) => ({
      description: 'RabbitMQ Management',
      path: '/',
      ip: host,
      port: String(port),
    }));
}

function pluginsOf({ engine, endpoints }: Site): string[] {
  const served = endpoints.flatMap(({ protocol }) => protocol.split('/'));
  const hasDelays = releaseOf(engine).exchangeTypes.includes('x-delayed-message');
  return [
    ...BUILT_IN_PLUGINS,
    ...(hasDelays ? ['rabbitmq_delayed_message_exchange'] : []),
    ...Object.entries(PLUGINS).flatMap(([protocol, plugin]) => (served.includes(protocol) ? [plugin] : [])),
  ].sort();
}

function describe(site: Site) {
  const [{ memoryUsed, memoryLimit }, alarm] = [statusOf(site), alarmOf(site)];
  return {
    name: NODE,
    type: 'disc',
    running: true,
    being_drained: false,
    partitions: [],
    cluster_links: [],
    ...versionsOf(site),
    os_pid: String(process.pid),
    processors: availableParallelism(),
    uptime: uptimeOf(site),
    rates_mode: 'basic',
    enabled_plugins: pluginsOf(site),
    contexts: contextsOf(site),
    mem_used: memoryUsed,
    mem_limit: memoryLimit,
    mem_alarm: alarm === 'memory',
    disk_free_alarm: alarm === 'disk',
  };
}

export function checkNode({ params }: Call<{ node?: string }>): void {
  if ((params.node ?? NODE) !== NODE) throw notFound();
}

export const NODES = [
  route('GET', '/api/nodes', 'monitoring', (call) => listOfOne(call, describe(call))),

  route('GET', '/api/nodes/:node', 'monitoring', (call) => {
    checkNode(call);
    return one(call, describe(call));
  }),

  // RabbitMQ's answer when it cannot tell. Its breakdown is of Erlang's processes.
  route('GET', '/api/nodes/:node/memory', 'monitoring', (call) => {
    checkNode(call);
    return ok({ memory: 'not_available' });
  }),

  route('GET', '/api/cluster-name', 'management', (call) => ok({ name: clusterName(call) })),

  route('PUT', '/api/cluster-name', 'administrator', ({ engine, body }) => {
    const entry = { name: 'cluster_name', value: body.text('name') };
    engine.call((core) => core.putDefinition('global_parameters', entry));
    return NO_CONTENT;
  }),

  // One node is always in balance.
  route('POST', '/api/rebalance/queues', 'administrator', () => NO_CONTENT),
];
