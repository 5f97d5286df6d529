import type { ChannelInfo, ConnectionInfo, ConsumerInfo } from '../../types/inspection.ts';
import { found, notAuthorised, notFound } from '../errors.ts';
import { list, one } from '../listing.ts';
import { findVhost } from '../lookup.ts';
import { type Call, NO_CONTENT, NODE, type Reply, route, type Site } from '../route.ts';
import { inScope } from '../scope.ts';

const nameOf = ({ id, name }: ConnectionInfo): string => name || `in-process-${id}`;

function endsOf({ name }: ConnectionInfo) {
  const [, peerHost, peerPort, host, port] = /^(.*):(\d+) -> (.*):(\d+)$/.exec(name) ?? [];
  return { peer_host: peerHost, peer_port: peerPort && Number(peerPort), host, port: port && Number(port) };
}

function describeConnection(connection: ConnectionInfo) {
  return {
    name: nameOf(connection),
    vhost: connection.vhost,
    user: connection.user,
    node: NODE,
    state: 'running',
    type: connection.name ? 'network' : 'direct',
    protocol: 'AMQP 0-9-1',
    channels: connection.channels,
    connected_at: connection.openedAt,
    client_properties: connection.clientProperties,
    user_provided_name: connection.clientProperties.connection_name,
    ...endsOf(connection),
  };
}

function channelDetails(connection: ConnectionInfo, number: number) {
  const [name, { peer_host, peer_port }] = [nameOf(connection), endsOf(connection)];
  return {
    name: `${name} (${number})`,
    number,
    node: NODE,
    user: connection.user,
    connection_name: name,
    peer_host,
    peer_port,
  };
}

function describeChannel(channel: ChannelInfo, connection: ConnectionInfo) {
  const { connection_name, peer_host, peer_port, ...details } = channelDetails(connection, channel.number);
  return {
    ...details,
    vhost: channel.vhost,
    state: 'running',
    connection_details: { name: connection_name, peer_host, peer_port },
    confirm: channel.confirm,
    transactional: channel.transactional,
    consumer_count: channel.consumers,
    prefetch_count: channel.prefetch,
    messages_unacknowledged: channel.unacked,
  };
}

const byId = (connections: ConnectionInfo[]) => new Map(connections.map((each) => [each.id, each]));

export function consumersOf({ broker }: Site, matches: (consumer: ConsumerInfo) => boolean) {
  const consumers = broker.inspect('consumers').filter(matches);
  const connections = byId(consumers.length > 0 ? broker.inspect('connections') : []);
  return consumers.map((consumer) => {
    // The broker's own consumers have none.
    const connection = connections.get(consumer.connection);
    return {
      consumer_tag: consumer.consumerTag,
      queue: { name: consumer.queue, vhost: consumer.vhost },
      channel_details: connection ? channelDetails(connection, consumer.channel) : {},
      ack_required: !consumer.noAck,
      exclusive: consumer.exclusive,
      prefetch_count: consumer.prefetch,
      active: consumer.active,
      activity_status: consumer.active ? 'up' : 'waiting',
      arguments: consumer.arguments,
    };
  });
}

function channelsOf({ broker }: Site, connections: ConnectionInfo[]) {
  const known = byId(connections);
  return broker.inspect('channels').flatMap((channel) => {
    const connection = known.get(channel.connection);
    return connection ? [describeChannel(channel, connection)] : [];
  });
}

function visible({ broker, user }: Call<object>): ConnectionInfo[] {
  return broker.inspect('connections').filter((each) => user.seesConnection(each));
}

function connectionNamed(call: Call<object>, name: string): ConnectionInfo {
  const connection = found(call.broker.inspect('connections').find((each) => nameOf(each) === name));
  if (!call.user.seesConnection(connection)) throw notAuthorised('User not authorised to access object');
  return connection;
}

function close(call: Call<object>, connections: ConnectionInfo[]): Reply {
  if (connections.some(({ user }) => user !== call.user.name)) call.user.require('administrator');
  const reason = String(call.headers['x-reason'] ?? 'Closed via management plugin');
  for (const { id } of connections) call.engine.call((core) => core.forceClose(id, reason));
  return NO_CONTENT;
}

const ofUser = (call: Call<{ user: string }>) => visible(call).filter(({ user }) => user === call.params.user);

export const CONNECTIONS = [
  route('GET', '/api/connections', 'management', (call) => list(call, visible(call).map(describeConnection))),
  route('GET', '/api/vhosts/:vhost/connections', 'management', (call) =>
    list(call, inScope(call, visible(call)).map(describeConnection)),
  ),
  route('GET', '/api/connections/username/:user', 'management', (call) =>
    list(call, ofUser(call).map(describeConnection)),
  ),
  route('DELETE', '/api/connections/username/:user', 'management', (call) => close(call, ofUser(call))),
  route('GET', '/api/connections/:name', 'management', (call) =>
    one(call, describeConnection(connectionNamed(call, call.params.name))),
  ),
  route('DELETE', '/api/connections/:name', 'management', (call) =>
    close(call, [connectionNamed(call, call.params.name)]),
  ),

  route('GET', '/api/channels', 'management', (call) => list(call, channelsOf(call, visible(call)))),
  route('GET', '/api/vhosts/:vhost/channels', 'management', (call) =>
    list(call, channelsOf(call, inScope(call, visible(call)))),
  ),
  route('GET', '/api/connections/:name/channels', 'management', (call) =>
    list(call, channelsOf(call, [connectionNamed(call, call.params.name)])),
  ),
  route('GET', '/api/channels/:name', 'management', (call) => {
    const connection = connectionNamed(call, call.params.name.replace(/ \(\d+\)$/, ''));
    const channel = found(channelsOf(call, [connection]).find(({ name }) => name === call.params.name));
    const consumers = consumersOf(call, (each) => each.connection === connection.id && each.channel === channel.number);
    return one(call, { ...channel, consumer_details: consumers });
  }),

  route('GET', '/api/consumers/:vhost?', 'management', (call) => {
    const { vhost } = call.params;
    if (vhost !== undefined && !findVhost(call, vhost)) throw notFound();
    return list(
      call,
      consumersOf(call, (each) => call.user.sees(each.vhost) && each.vhost === (vhost ?? each.vhost)),
    );
  }),
];
