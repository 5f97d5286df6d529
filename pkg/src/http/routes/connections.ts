import { found, notAuthorised, notFound } from '../errors.ts';
import { list, one, oneWith, withStatistics } from '../listing.ts';
import { findDefinition, statusOf } from '../lookup.ts';
import { type Call, NO_CONTENT, NODE, type Reply, route, type Site } from '../route.ts';
import { findRows, type Owner, type Rows, type Selection } from '../rows.ts';
import { scopeOf } from '../scope.ts';
import type { Work } from '../slices.ts';

/** One in this process has no address, and rabbitmqadmin refuses a whole list for want of one. */
const peerFields = ({ client }: Owner) => ({ peer_host: client?.host ?? 'unknown', peer_port: client?.port ?? 0 });

/** As in RabbitMQ, an alarm has blocked those that publish, and would block the others. */
function stateOf(site: Site, [{ counters }]: Rows['connections']): string {
  if (!statusOf(site).blockedBy) return 'running';
  return counters.published > 0 ? 'blocked' : 'blocking';
}

function describeConnection(site: Site, row: Rows['connections']) {
  const [connection, owner] = row;
  return {
    name: owner.name,
    vhost: connection.vhost,
    user: connection.user,
    node: NODE,
    state: stateOf(site, row),
    type: owner.client ? 'network' : 'direct',
    protocol: connection.protocol,
    ssl: site.endpoints.some(({ port, tls }) => tls && port === owner.server?.port),
    channels: connection.channels,
    connected_at: connection.openedAt,
    client_properties: connection.clientProperties,
    user_provided_name: connection.clientProperties.connection_name,
    ...peerFields(owner),
    ...owner.server,
  };
}

function nameChannel({ name, user }: Owner, number: number) {
  return { name: `${name} (${number})`, number, node: NODE, user };
}

function describeChannel([channel, owner]: Rows['channels']) {
  return {
    ...nameChannel(owner, channel.number),
    vhost: channel.vhost,
    state: 'running',
    connection_details: { name: owner.name, ...peerFields(owner) },
    confirm: channel.confirm,
    transactional: channel.transactional,
    consumer_count: channel.consumers,
    prefetch_count: channel.prefetch,
    messages_unacknowledged: channel.unacked,
    messages_unconfirmed: channel.unconfirmed,
  };
}

function describeConsumer([consumer, owner]: Rows['consumers']) {
  return {
    consumer_tag: consumer.consumerTag,
    queue: { name: consumer.queue, vhost: consumer.vhost },
    channel_details: owner
      ? { ...nameChannel(owner, consumer.channel), connection_name: owner.name, ...peerFields(owner) }
      : {},
    consumer_timeout: consumer.ackTimeout ?? 0,
    ack_required: !consumer.noAck,
    exclusive: consumer.exclusive,
    prefetch_count: consumer.prefetch,
    active: consumer.active,
    activity_status: consumer.active ? 'up' : 'waiting',
    arguments: consumer.arguments,
  };
}

/** The consumers of a queue or a channel, for `oneWith`. */
export function consumerDetails(
  vhost: string,
  where: Selection['where'],
): [string, Selection<'consumers'>, typeof describeConsumer] {
  return ['consumer_details', { part: 'consumers', vhost, where }, describeConsumer];
}

/** The connection or channel that the path names. */
async function named<P extends 'connections' | 'channels'>(call: Call<{ name: string }>, part: P): Promise<Rows[P]> {
  const [row] = await call.finish(findRows(call.engine, { part, where: { name: call.params.name } }));
  const [, { user }] = found(row);
  if (user !== call.user.name && !call.user.is('monitoring'))
    throw notAuthorised('User not authorised to access object');
  return found(row);
}

const visible = ({ user }: Call<object>) => ({ ownedBy: user.nameUnless('monitoring') });

function listConnections(call: Call<object>, selection: Omit<Selection, 'part'>): Reply {
  return list(call, { ...selection, part: 'connections' }, (row) => describeConnection(call, row));
}

function ofUser(call: Call<{ user: string }>): Selection<'connections'> {
  return { part: 'connections', ...visible(call), where: { user: call.params.user } };
}

async function close(call: Call<object>, connections: Rows['connections'][]): Promise<Reply> {
  if (connections.some(([{ user }]) => user !== call.user.name)) call.user.require('administrator');
  const reason = String(call.headers['x-reason'] ?? 'Closed via management plugin');
  function* closeEach(): Work {
    for (const [{ id }] of connections) yield void call.engine.call((core) => core.forceClose(id, reason));
  }
  await call.finish(closeEach());
  return NO_CONTENT;
}

export const CONNECTIONS = [
  route('GET', '/api/connections', 'management', (call) => listConnections(call, visible(call))),
  route('GET', '/api/vhosts/:vhost/connections', 'management', (call) =>
    listConnections(call, { ...scopeOf(call), ...visible(call) }),
  ),
  route('GET', '/api/connections/username/:user', 'management', (call) => listConnections(call, ofUser(call))),
  route('DELETE', '/api/connections/username/:user', 'management', async (call) =>
    close(call, await call.finish(findRows(call.engine, ofUser(call)))),
  ),
  route('GET', '/api/connections/:name', 'management', async (call) => {
    const connection = describeConnection(call, await named(call, 'connections'));
    return one(call, await withStatistics(call, connection, { part: 'connections', where: { name: connection.name } }));
  }),
  route('DELETE', '/api/connections/:name', 'management', async (call) =>
    close(call, [await named(call, 'connections')]),
  ),

  route('GET', '/api/channels', 'management', (call) =>
    list(call, { part: 'channels', ...visible(call) }, describeChannel),
  ),
  route('GET', '/api/vhosts/:vhost/channels', 'management', (call) =>
    list(call, { part: 'channels', ...scopeOf(call), ...visible(call) }, describeChannel),
  ),
  route('GET', '/api/connections/:name/channels', 'management', async (call) => {
    const [, { name }] = await named(call, 'connections');
    return list(call, { part: 'channels', where: { 'connection_details.name': name } }, describeChannel);
  }),
  route('GET', '/api/channels/:name', 'management', async (call) => {
    const channel = describeChannel(await named(call, 'channels'));
    const item = await withStatistics(call, channel, { part: 'channels', where: { name: channel.name } });
    return oneWith(call, item, consumerDetails(channel.vhost, { 'channel_details.name': channel.name }));
  }),

  route('GET', '/api/consumers/:vhost?', 'management', (call) => {
    const { vhost } = call.params;
    if (vhost !== undefined && !findDefinition(call, 'vhosts', { vhost })) throw notFound();
    return list(call, { part: 'consumers', vhost, vhostsOf: call.user.nameUnless('administrator') }, describeConsumer);
  }),
];
