import { createHash } from 'node:crypto';
import type { BindingInfo } from '../../types/inspection.ts';
import { badRequest, found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { exchangeNamed } from '../lookup.ts';
import { type Call, NO_CONTENT, type Route, route } from '../route.ts';
import { enter, inScope } from '../scope.ts';

type Binding = ReturnType<typeof describe>;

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
  const entries = Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1));
  if (entries.length === 0) return key || '~';
  return `${key}~${createHash('sha256').update(JSON.stringify(entries)).digest('base64url').slice(0, 12)}`;
}

/** RabbitMQ lists the default exchange's binding to each queue, first. */
function bindingsOf(call: Call<{ vhost?: string }>, matches: (binding: BindingInfo) => boolean): Binding[] {
  const implicit = call.broker.inspect('queues').map(
    ({ vhost, name }): BindingInfo => ({
      vhost,
      source: '',
      destination: name,
      destinationType: 'queue',
      routingKey: name,
      arguments: {},
    }),
  );
  return inScope(call, [...implicit, ...call.broker.inspect('bindings')])
    .filter(matches)
    .map(describe);
}

function routesTo(kind: 'q' | 'e'): Route[] {
  const path = `/api/bindings/:vhost/e/:source/${kind}/:destination` as '/:vhost/:source/:destination';
  const type = kind === 'q' ? 'queue' : 'exchange';
  type Ends = Call<Record<'vhost' | 'source' | 'destination', string>>;
  const ends = ({ params }: Ends): [destination: string, source: string] => [
    kind === 'q' ? params.destination : exchangeNamed(params.destination),
    exchangeNamed(params.source),
  ];
  const between = (call: Ends): Binding[] => {
    const [destination, source] = ends(call);
    return bindingsOf(
      call,
      (each) => each.source === source && each.destination === destination && each.destinationType === type,
    );
  };
  const keyed = (call: Ends, key: string): Binding[] => {
    // Scripts also give a plain routing key, such as `a.#`.
    const wanted = /[%+~]/.test(key) ? key : propertiesKey(key, {});
    return between(call).filter((each) => each.properties_key === wanted);
  };

  return [
    route('GET', path, 'management', (call) => list(call, between(call))),

    route('POST', path, 'management', (call) => {
      const [key, table] = [call.body.text('routing_key', ''), call.body.table('arguments', {})];
      call.user.onChannel(enter(call), (channel) =>
        channel[kind === 'q' ? 'bindQueue' : 'bindExchange'](...ends(call), key, table),
      );
      return {
        status: 201,
        location: [call.params.destination, propertiesKey(key, table)].map(encodeURIComponent).join('/'),
      };
    }),

    route('GET', `${path}/:key`, 'management', (call) => one(call, found(keyed(call, call.params.key)[0]))),

    route('DELETE', `${path}/:key`, 'management', (call) => {
      const before = keyed(call, call.params.key);
      const binding = found(before[0]);
      call.user.onChannel(binding.vhost, (channel) =>
        channel[kind === 'q' ? 'unbindQueue' : 'unbindExchange'](...ends(call), binding.routing_key, binding.arguments),
      );
      if (keyed(call, call.params.key).length === before.length) {
        throw badRequest("the binding's arguments have types that JSON cannot give, so unbind it over AMQP");
      }
      return NO_CONTENT;
    }),
  ];
}

export const BINDINGS = [
  route('GET', '/api/bindings/:vhost?', 'management', (call) =>
    list(
      call,
      bindingsOf(call, () => true),
    ),
  ),

  route('GET', '/api/queues/:vhost/:name/bindings', 'management', (call) =>
    list(
      call,
      bindingsOf(call, (each) => each.destinationType === 'queue' && each.destination === call.params.name),
    ),
  ),

  route('GET', '/api/exchanges/:vhost/:name/bindings/source', 'management', (call) =>
    list(
      call,
      bindingsOf(call, (each) => each.source === exchangeNamed(call.params.name)),
    ),
  ),

  route('GET', '/api/exchanges/:vhost/:name/bindings/destination', 'management', (call) =>
    list(
      call,
      bindingsOf(call, (each) => each.destinationType === 'exchange' && each.destination === call.params.name),
    ),
  ),

  ...routesTo('q'),
  ...routesTo('e'),
];
