// Feature flags and deprecated features, which clients read to find out what they may use.

import { isRecord } from '../../check.ts';
import { releaseOf, type Switch } from '../../release.ts';
import { badRequest } from '../errors.ts';
import { NO_CONTENT, ok, route, type Site } from '../route.ts';
import { countRows, findRows } from '../rows.ts';
import type { Work } from '../slices.ts';

/** Those of RabbitMQ's that a client can tell the effect of. Every release has them, and here none can be off. */
const FLAGS = {
  detailed_queues_endpoint: 'The path /api/queues/detailed',
  drop_unroutable_metric: 'A count of the unroutable messages that were dropped',
  empty_basic_get_metric: 'A count of the gets that found no message',
  implicit_default_bindings: 'Every queue is bound to the default exchange',
  message_containers: 'Messages pass between protocols',
  mqtt_v5: 'MQTT 5.0',
  quorum_queue: 'Quorum queues',
  stream_filtering: 'Filters for the consumers of streams',
  stream_queue: 'Streams',
  user_limits: 'Limits on the connections and channels of a user',
  virtual_host_metadata: 'A description, tags and a default queue type for a vhost',
};

const DEPRECATED: Record<string, string> = {
  transient_nonexcl_queues: 'Queues that are neither durable nor exclusive',
  global_qos: 'One prefetch limit for all of a channel’s consumers',
  queue_master_locator: 'The argument x-queue-master-locator',
  classic_queue_mirroring: 'The ha- keys of policies',
};

const PHASES: Record<Switch, string> = {
  permitted: 'permitted_by_default',
  denied: 'denied_by_default',
  removed: 'removed',
};

const SOURCE = { doc_url: '', provided_by: 'rabbit' };

function deprecatedFeatures({ engine }: Site) {
  const { switches, defaultSwitches } = releaseOf(engine);
  return Object.entries(defaultSwitches).map(([name, byDefault]) => ({
    name,
    desc: DEPRECATED[name],
    state: switches[name] === 'permitted' ? 'permitted' : 'denied',
    deprecation_phase: PHASES[byDefault],
    ...SOURCE,
  }));
}

/** As in RabbitMQ, only these two are looked for. */
function* findUses({ engine }: Site): Work<Record<string, number>> {
  const isMirroring = ({ definition }: { definition?: unknown }) => isRecord(definition) && 'ha-mode' in definition;
  return {
    transient_nonexcl_queues: yield* countRows(engine, { part: 'queues', where: { durable: false, exclusive: false } }),
    classic_queue_mirroring: (yield* findRows(engine, { part: 'definitions', section: 'policies' }, isMirroring))
      .length,
  };
}

export const FEATURES = [
  route('GET', '/api/feature-flags', 'management', () =>
    ok(
      Object.entries(FLAGS).map(([name, desc]) => ({ name, desc, state: 'enabled', stability: 'required', ...SOURCE })),
    ),
  ),

  route('PUT', '/api/feature-flags/:name/enable', 'administrator', ({ params }) => {
    if (!Object.hasOwn(FLAGS, params.name)) throw badRequest('unsupported');
    return NO_CONTENT;
  }),

  route('GET', '/api/deprecated-features', 'management', (call) => ok(deprecatedFeatures(call))),

  route('GET', '/api/deprecated-features/used', 'management', async (call) => {
    const uses = await call.finish(findUses(call));
    return ok(deprecatedFeatures(call).filter(({ name }) => uses[name]));
  }),
];
