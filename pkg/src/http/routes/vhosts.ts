import type { QueueInfo, VhostInfo } from '../../types/inspection.ts';
import type { QueueType } from '../../types/options.ts';
import { found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { findVhost, section } from '../lookup.ts';
import { NO_CONTENT, NODE, route, stored } from '../route.ts';
import { enter } from '../scope.ts';
import { depthOf } from '../totals.ts';

const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };

function describe({ name, description, tags, defaultQueueType }: VhostInfo, queues: QueueInfo[]) {
  const metadata = { description, tags, default_queue_type: defaultQueueType };
  const depth = depthOf(queues.filter(({ vhost }) => vhost === name));
  return { name, ...metadata, metadata, tracing: false, cluster_state: { [NODE]: 'running' }, ...depth };
}

export const VHOSTS = [
  route('GET', '/api/vhosts', 'management', (call) => {
    const queues = call.broker.inspect('queues');
    const vhosts = call.broker.inspect('vhosts').filter(({ name }) => call.user.monitors(name));
    return list(
      call,
      vhosts.map((vhost) => describe(vhost, queues)),
    );
  }),

  route('GET', '/api/vhosts/:vhost', 'administrator', (call) =>
    one(call, describe(found(findVhost(call, call.params.vhost)), call.broker.inspect('queues'))),
  ),

  route('PUT', '/api/vhosts/:vhost', 'administrator', (call) => {
    const [{ broker, body }, { vhost }] = [call, call.params];
    const existing = findVhost(call, vhost);
    const queueType = body.text('default_queue_type', 'undefined');
    broker.addVhost(vhost, {
      description: body.text('description', ''),
      tags: body.names('tags', []),
      // The word is how RabbitMQ itself writes that there is none.
      defaultQueueType: queueType === 'undefined' ? existing?.defaultQueueType : (queueType as QueueType),
    });
    if (!existing) {
      // It is for the user who made it, where `addVhost` gives it to `guest`.
      for (const each of section(call, 'permissions'))
        if (each.vhost === vhost) broker.clearPermissions(each.user, vhost);
      broker.setPermissions(call.user.name, vhost, EVERYTHING);
    }
    return stored(existing);
  }),

  route('DELETE', '/api/vhosts/:vhost', 'administrator', (call) => {
    call.broker.deleteVhost(enter(call));
    return NO_CONTENT;
  }),
];
