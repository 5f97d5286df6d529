import { type ReleaseFacts, releaseOf } from '../../release.ts';
import type { QueueInfo } from '../../types/inspection.ts';
import { found } from '../errors.ts';
import { list, oneWith, withStatistics } from '../listing.ts';
import { findQueue } from '../lookup.ts';
import { type Call, NO_CONTENT, NODE, route, stored } from '../route.ts';
import { scopeOf, vhostOf } from '../scope.ts';
import { depthOf } from '../totals.ts';
import { consumerDetails } from './connections.ts';

/** As RabbitMQ shows it, for a queue that counts deliveries. */
function deliveryLimitOf({ type, settings }: QueueInfo): number | 'unlimited' | undefined {
  const limit = settings['delivery-limit']?.value;
  if (type !== 'quorum') return undefined;
  return typeof limit === 'number' && limit >= 0 ? limit : 'unlimited';
}

function describe(queue: QueueInfo, { showsDeliveryLimit }: ReleaseFacts) {
  return {
    name: queue.name,
    vhost: queue.vhost,
    type: queue.type,
    durable: queue.durable,
    auto_delete: queue.autoDelete,
    exclusive: queue.exclusive,
    arguments: queue.arguments,
    node: NODE,
    state: 'running',
    ...(queue.type !== 'classic' && { leader: NODE, members: [NODE], online: [NODE] }),
    delivery_limit: showsDeliveryLimit ? deliveryLimitOf(queue) : undefined,
    policy: queue.policy ?? undefined,
    operator_policy: queue.operatorPolicy ?? undefined,
    effective_policy_definition: queue.policyDefinition,
    consumers: queue.consumers,
    ...depthOf(queue),
    messages_delayed: queue.type === 'quorum' ? queue.delayed : undefined,
    message_bytes_ready: queue.readyBytes,
  };
}

/** The queue that the path names. */
export function queueOf(call: Call<{ vhost: string; name: string }>): QueueInfo {
  return found(findQueue(call, vhostOf(call), call.params.name));
}

export const QUEUES = [
  ...(['/api/queues/:vhost?', '/api/queues/detailed'] as const).map((path) =>
    route('GET', path, 'management', (call) => {
      const release = releaseOf(call.engine);
      return list(call, { part: 'queues', ...scopeOf(call) }, (queue) => describe(queue, release));
    }),
  ),

  route('GET', '/api/queues/:vhost/:name', 'management', async (call) => {
    const queue = queueOf(call);
    const { vhost, name } = queue;
    const item = await withStatistics(call, describe(queue, releaseOf(call.engine)), {
      part: 'queues',
      vhost,
      where: { name },
    });
    return oneWith(call, item, consumerDetails(vhost, { 'queue.name': name }));
  }),

  route('PUT', '/api/queues/:vhost/:name', 'management', (call) => {
    const [vhost, { name }, { body }] = [vhostOf(call), call.params, call];
    const existing = findQueue(call, vhost, name);
    call.user.onChannel(vhost, (channel) =>
      channel.declareQueue(name, {
        durable: body.flag('durable'),
        autoDelete: body.flag('auto_delete'),
        arguments: body.table('arguments', {}),
      }),
    );
    return stored(existing);
  }),

  route('DELETE', '/api/queues/:vhost/:name', 'management', (call) => {
    const { vhost, name } = queueOf(call);
    const [ifEmpty, ifUnused] = ['if-empty', 'if-unused'].map((key) => call.query.get(key) === 'true');
    call.user.onChannel(vhost, (channel) => channel.deleteQueue(name, { ifEmpty, ifUnused }));
    return NO_CONTENT;
  }),

  route('DELETE', '/api/queues/:vhost/:name/contents', 'management', (call) => {
    const { vhost, name } = queueOf(call);
    call.user.onChannel(vhost, (channel) => channel.purgeQueue(name));
    return NO_CONTENT;
  }),
];
