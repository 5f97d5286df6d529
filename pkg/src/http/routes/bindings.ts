import { createHash } from 'node:crypto';
import { isRecord } from '../../check.ts';
import type { BindingInfo } from '../../types/inspection.ts';
import { found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { exchangeNamed } from '../lookup.ts';
import { type Call, NO_CONTENT, type Route, route } from '../route.ts';
import { findRows, type Selection } from '../rows.ts';
import { scopeOf, vhostOf } from '../scope.ts';

function describe(binding: BindingInfo) {
  return {
    source: binding.source,
    vhost: binding.vhost,
    destination: binding.destination,
    destination_type: binding.destinationType,
    routing_key: binding.routingKey,
    arguments: binding.arguments,
    properties_key: propertiesKey(binding.routingKey, binding.arguments),
  };
}

/** Tells apart the bindings between the same two ends. Without arguments it is RabbitMQ's, which scripts spell out. */
function propertiesKey(routingKey: string, table: object): string {
  const key = new URLSearchParams({ '': routingKey }).toString().slice(1).replaceAll('*', '%2A');
  if (Object.keys(table).length === 0) return key || '~';
  return `${key}~${createHash('sha256')
    .update(JSON.stringify(inOrder(table)))
    .digest('base64url')
    .slice(0, 12)}`;
}

/** Each table as its entries, sorted by key, since their order makes no difference to a binding. */
function inOrder(value: unknown): unknown {
  if (Array.isArray(value)) return { items: value.map(inOrder) };
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  return keys.map((key) => [key, inOrder(value[key])]);
}

function routingKeyIn(propertiesKey: string): string {
  return new URLSearchParams(`=${propertiesKey.split('~')[0]}`).get('') ?? '';
}

/** RabbitMQ lists the default exchange's binding to each queue too. */
function bindingsWhere(call: Call<{ vhost?: string }>, where?: Selection['where']): Selection<'all-bindings'> {
  return { part: 'all-bindings', ...scopeOf(call), where };
}

function routesTo(kind: 'q' | 'e'): Route[] {
  const path = `/api/bindings/:vhost/e/:source/${kind}/:destination` as '/:vhost/:source/:destination';
  const type = kind === 'q' ? 'queue' : 'exchange';
  type Ends = Call<Record<'vhost' | 'source' | 'destination', string>>;
  const ends = ({ params }: Ends): [destination: string, source: string] => [
    kind === 'q' ? params.destination : exchangeNamed(params.destination),
    exchangeNamed(params.source),
  ];
  const between = (call: Ends, more?: Selection['where']) => {
    const [destination, source] = ends(call);
    return bindingsWhere(call, { source, destination, destination_type: type, ...more });
  };
  async function keyed(call: Ends, key: string): Promise<BindingInfo> {
    // Scripts also give a plain routing key, such as `a.#`.
    const wanted = /[%+~]/.test(key) ? key : propertiesKey(key, {});
    const isWanted = (each: BindingInfo): boolean => propertiesKey(each.routingKey, each.arguments) === wanted;
    const selection = between(call, { routing_key: routingKeyIn(wanted) });
    return found((await call.finish(findRows(call.engine, selection, isWanted)))[0]);
  }

  return [
    route('GET', path, 'management', (call) => list(call, between(call), describe)),

    route('POST', path, 'management', (call) => {
      const [key, table] = [call.body.text('routing_key', ''), call.body.table('arguments', {})];
      call.user.onChannel(vhostOf(call), (channel) =>
        channel[kind === 'q' ? 'bindQueue' : 'bindExchange'](...ends(call), key, table),
      );
      return {
        status: 201,
        location: [call.params.destination, propertiesKey(key, table)].map(encodeURIComponent).join('/'),
      };
    }),

    route('GET', `${path}/:key`, 'management', async (call) => one(call, describe(await keyed(call, call.params.key)))),

    route('DELETE', `${path}/:key`, 'management', async (call) => {
      const binding = await keyed(call, call.params.key);
      call.user.onChannel(binding.vhost, (channel) =>
        channel[kind === 'q' ? 'unbindQueue' : 'unbindExchange'](...ends(call), binding.routingKey, binding.arguments),
      );
      return NO_CONTENT;
    }),
  ];
}

export const BINDINGS = [
  route('GET', '/api/bindings/:vhost?', 'management', (call) => list(call, bindingsWhere(call), describe)),

  route('GET', '/api/queues/:vhost/:name/bindings', 'management', (call) =>
    list(call, bindingsWhere(call, { destination_type: 'queue', destination: call.params.name }), describe),
  ),

  route('GET', '/api/exchanges/:vhost/:name/bindings/source', 'management', (call) =>
    list(call, bindingsWhere(call, { source: exchangeNamed(call.params.name) }), describe),
  ),

  route('GET', '/api/exchanges/:vhost/:name/bindings/destination', 'management', (call) =>
    list(call, bindingsWhere(call, { destination_type: 'exchange', destination: call.params.name }), describe),
  ),

  ...routesTo('q'),
  ...routesTo('e'),
];
