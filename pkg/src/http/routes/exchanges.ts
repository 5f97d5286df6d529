import type { ExchangeInfo } from '../../types/inspection.ts';
import { found } from '../errors.ts';
import { list, one, withStatistics } from '../listing.ts';
import { exchangeNamed, findExchange } from '../lookup.ts';
import { type Call, NO_CONTENT, route, stored } from '../route.ts';
import { scopeOf, vhostOf } from '../scope.ts';

function describe(exchange: ExchangeInfo) {
  return {
    name: exchange.name,
    vhost: exchange.vhost,
    type: exchange.type,
    durable: exchange.durable,
    auto_delete: exchange.autoDelete,
    internal: exchange.internal,
    arguments: exchange.arguments,
    policy: exchange.policy ?? undefined,
  };
}

/** The exchange that the path names. */
export function exchangeOf(call: Call<{ vhost: string; name: string }>): ExchangeInfo {
  return found(findExchange(call, vhostOf(call), exchangeNamed(call.params.name)));
}

export const EXCHANGES = [
  route('GET', '/api/exchanges/:vhost?', 'management', (call) =>
    list(call, { part: 'exchanges', ...scopeOf(call) }, describe),
  ),

  route('GET', '/api/exchanges/:vhost/:name', 'management', async (call) => {
    const exchange = exchangeOf(call);
    const { vhost, name } = exchange;
    return one(call, await withStatistics(call, describe(exchange), { part: 'exchanges', vhost, where: { name } }));
  }),

  route('PUT', '/api/exchanges/:vhost/:name', 'management', (call) => {
    const [vhost, name, { body }] = [vhostOf(call), exchangeNamed(call.params.name), call];
    const existing = findExchange(call, vhost, name);
    call.user.onChannel(vhost, (channel) =>
      channel.declareExchange(name, body.text('type', 'direct'), {
        durable: body.flag('durable'),
        autoDelete: body.flag('auto_delete'),
        internal: body.flag('internal'),
        arguments: body.table('arguments', {}),
      }),
    );
    return stored(existing);
  }),

  route('DELETE', '/api/exchanges/:vhost/:name', 'management', (call) => {
    const { vhost, name } = exchangeOf(call);
    const ifUnused = call.query.get('if-unused') === 'true';
    call.user.onChannel(vhost, (channel) => channel.deleteExchange(name, { ifUnused }));
    return NO_CONTENT;
  }),
];
