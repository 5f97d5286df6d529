import { version } from '../../../../package.json';
import { releaseOf } from '../../release.ts';
import { notFound } from '../errors.ts';
import { listOfOne, one } from '../listing.ts';
import { statusOf } from '../lookup.ts';
import { type Call, NODE, ok, route, type Site } from '../route.ts';
import { RETENTION } from '../stats/sampler.ts';
import { Statistics } from '../stats/statistics.ts';
import { countConnections, sumVhosts } from '../totals.ts';

async function overview(call: Call<object>) {
  const { engine, user } = call;
  const release = releaseOf(engine);
  const totals = await call.finish(sumVhosts(engine, user.unless('monitoring')));
  const clients = await call.finish(countConnections(engine, user.unless('monitoring')));
  const { message_stats, churn_rates, ...figures } = await call.finish(
    new Statistics(call, 'vhosts').sum({ vhostsOf: user.unless('monitoring') }),
  );
  const seconds = (policy: keyof typeof RETENTION) => RETENTION[policy].map(({ age }) => age / 1000);
  return {
    product_name: 'Leveret',
    product_version: version,
    rabbitmq_version: release.version,
    management_version: release.version,
    cluster_name: NODE,
    node: NODE,
    rates_mode: 'basic',
    sample_retention_policies: { global: seconds('global'), basic: seconds('basic'), detailed: [] },
    exchange_types: release.exchangeTypes.map((name) => ({ name, enabled: true })),
    message_stats,
    churn_rates,
    queue_totals: Object.fromEntries(Object.entries(figures).filter(([name]) => name.startsWith('messages'))),
    object_totals: { ...clients, exchanges: totals.exchanges, queues: totals.queues, consumers: totals.consumers },
    listeners: user.is('monitoring') ? call.endpoints.map((endpoint) => ({ node: NODE, ...endpoint })) : undefined,
  };
}

function node(site: Site) {
  const { memoryUsed, memoryLimit, alarm } = statusOf(site);
  return {
    name: NODE,
    type: 'disc',
    running: true,
    partitions: [],
    os_pid: String(process.pid),
    uptime: Math.round((process.uptime() - site.since) * 1000),
    mem_used: memoryUsed,
    mem_limit: memoryLimit,
    // A block by `faults` passes for the usual cause of one.
    mem_alarm: alarm === 'memory' || alarm === 'fault',
    disk_free_alarm: alarm === 'disk',
  };
}

export const OVERVIEW = [
  route('GET', '/api/overview', 'management', async (call) => one(call, await overview(call))),
  route('GET', '/api/version', 'management', ({ engine }) => {
    const { version, readinessEndpoints } = releaseOf(engine);
    if (!readinessEndpoints) throw notFound();
    return ok(version);
  }),
  route('GET', '/api/cluster-name', 'management', () => ok({ name: NODE })),
  route('GET', '/api/nodes', 'monitoring', (call) => listOfOne(call, node(call))),
  route('GET', '/api/nodes/:name', 'monitoring', (call) => {
    if (call.params.name !== NODE) throw notFound();
    return one(call, node(call));
  }),
];
