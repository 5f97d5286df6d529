import { found, notFound } from '../errors.ts';
import { list } from '../listing.ts';
import { checkVhostAndUser, findDefinition } from '../lookup.ts';
import { type Call, NO_CONTENT, ok, route, stored } from '../route.ts';
import { findRows } from '../rows.ts';
import { scopeOf } from '../scope.ts';

const ALL = { part: 'definitions', section: 'topic_permissions' } as const;

/** One for each exchange. */
function findAll(call: Call<{ vhost: string; user: string }>) {
  const { vhost, user } = call.params;
  return call.finish(findRows(call.engine, { ...ALL, vhost, where: { user } }));
}

export const TOPIC_PERMISSIONS = [
  route('GET', '/api/topic-permissions', 'administrator', (call) => list(call, ALL)),

  route('GET', '/api/vhosts/:vhost/topic-permissions', 'administrator', (call) =>
    list(call, { ...ALL, ...scopeOf(call) }),
  ),

  route('GET', '/api/users/:user/topic-permissions', 'administrator', (call) => {
    const { name } = found(findDefinition(call, 'users', { name: call.params.user }));
    return list(call, { ...ALL, where: { user: name } });
  }),

  // As in RabbitMQ, the exchange in the path narrows only a DELETE.
  route('GET', '/api/topic-permissions/:vhost/:user/:exchange?', 'administrator', async (call) => {
    const entries = await findAll(call);
    if (entries.length === 0) throw notFound();
    return ok(entries);
  }),

  route('PUT', '/api/topic-permissions/:vhost/:user/:exchange?', 'administrator', async (call) => {
    const [{ broker, body }, { vhost, user }] = [call, call.params];
    checkVhostAndUser(call, vhost, user);
    const existing = await findAll(call);
    broker.setTopicPermissions(user, vhost, {
      exchange: body.text('exchange'),
      write: body.text('write'),
      read: body.text('read'),
    });
    return stored(existing.length);
  }),

  route('DELETE', '/api/topic-permissions/:vhost/:user/:exchange?', 'administrator', async (call) => {
    const { vhost, user, exchange } = call.params;
    if ((await findAll(call)).length === 0) throw notFound();
    call.broker.clearTopicPermissions(user, vhost, exchange);
    return NO_CONTENT;
  }),
];
