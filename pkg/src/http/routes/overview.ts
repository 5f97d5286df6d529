import { version } from '../../../../package.json';
import { releaseOf } from '../../release.ts';
import { notFound } from '../errors.ts';
import { one } from '../listing.ts';
import { type Call, NODE, ok, route } from '../route.ts';
import { RETENTION } from '../stats/sampler.ts';
import { Statistics } from '../stats/statistics.ts';
import { countConnections, sumVhosts } from '../totals.ts';
import { clusterName, contextsOf, versionsOf } from './nodes.ts';

const agesOf = (policy: keyof typeof RETENTION): number[] => RETENTION[policy].map(({ age }) => age / 1000);
const onTheNode = (item: object): object => ({ node: NODE, ...item });

async function overview(call: Call<object>) {
  const { engine, user } = call;
  const [release, whose] = [releaseOf(engine), user.nameUnless('monitoring')];
  const { exchanges, queues, consumers } = await call.finish(sumVhosts(engine, whose));
  const clients = await call.finish(countConnections(engine, whose));
  const figures = await call.finish(new Statistics(call, 'vhosts').sum({ vhostsOf: whose }));
  return {
    product_name: 'Leveret',
    product_version: version,
    management_version: release.version,
    ...versionsOf(call),
    cluster_name: clusterName(call),
    node: NODE,
    default_queue_type: engine.call((core) => core.defaultQueueType()),
    exchange_types: release.exchangeTypes.map((name) => ({ name, enabled: true })),
    is_op_policy_updating_enabled: true,
    rates_mode: 'basic',
    disable_stats: false,
    enable_queue_totals: false,
    statistics_db_event_queue: 0,
    sample_retention_policies: { global: agesOf('global'), basic: agesOf('basic'), detailed: [] },
    message_stats: figures.message_stats,
    churn_rates: figures.churn_rates,
    queue_totals: Object.fromEntries(Object.entries(figures).filter(([name]) => name.startsWith('messages'))),
    object_totals: { ...clients, exchanges, queues, consumers },
    ...(user.is('monitoring') && {
      listeners: call.endpoints.map(({ protocol, host, port, tls }) =>
        onTheNode({ protocol, ip_address: host, port, tls }),
      ),
      contexts: contextsOf(call).map(onTheNode),
    }),
  };
}

export const OVERVIEW = [
  route('GET', '/api/overview', 'management', async (call) => one(call, await overview(call))),

  route('GET', '/api/version', 'management', ({ engine }) => {
    const { version, readinessEndpoints } = releaseOf(engine);
    if (!readinessEndpoints) throw notFound();
    return ok(version);
  }),
];
