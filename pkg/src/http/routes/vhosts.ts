import { found } from '../errors.ts';
import { list, one, withStatistics } from '../listing.ts';
import { findDefinition } from '../lookup.ts';
import { NO_CONTENT, NODE, route, stored } from '../route.ts';
import { findRows, type Rows } from '../rows.ts';
import { vhostOf } from '../scope.ts';
import { depthOf } from '../totals.ts';

function describe([{ name, description, tags, defaultQueueType }, totals]: Rows['vhosts']) {
  const metadata = { description, tags, default_queue_type: defaultQueueType };
  return {
    name,
    ...metadata,
    metadata,
    tracing: false,
    protected_from_deletion: false,
    cluster_state: { [NODE]: 'running' },
    ...depthOf(totals),
  };
}

export const VHOSTS = [
  route('GET', '/api/vhosts', 'management', (call) =>
    list(call, { part: 'vhosts', vhostsOf: call.user.nameUnless('monitoring') }, describe),
  ),

  route('GET', '/api/vhosts/:vhost', 'administrator', async (call) => {
    const selection = { part: 'vhosts', vhost: call.params.vhost } as const;
    const [row] = await call.finish(findRows(call.engine, selection));
    return one(call, await withStatistics(call, describe(found(row)), selection));
  }),

  route('PUT', '/api/vhosts/:vhost', 'administrator', (call) => {
    const [{ engine, body, user }, { vhost }] = [call, call.params];
    const existing = findDefinition(call, 'vhosts', { vhost });
    const given = body.text('default_queue_type', 'undefined');
    // The word is how RabbitMQ itself writes that none is given. Go's clients write '', which is the broker's default.
    const queueType = given === 'undefined' ? (existing?.default_queue_type ?? '') : given;
    const [description, tags] = [body.text('description', ''), body.names('tags', [])];
    engine.call((core) => core.addVhost(vhost, queueType, description, tags, user.name));
    return stored(existing);
  }),

  route('DELETE', '/api/vhosts/:vhost', 'administrator', (call) => {
    call.broker.deleteVhost(vhostOf(call));
    return NO_CONTENT;
  }),
];
