import HTTP from '#packed/http';
import { withPart } from '../../engine/core.ts';
import type { ShovelInfo } from '../../types/inspection.ts';
import { found } from '../errors.ts';
import { findDefinition } from '../lookup.ts';
import { type Call, NO_CONTENT, NODE, ok, route, type Site, timeText } from '../route.ts';
import { scopeOf, vhostOf } from '../scope.ts';

const ENDS = ['src-queue', 'src-exchange', 'src-exchange-key', 'dest-queue', 'dest-exchange', 'dest-exchange-key'];

function describe(site: Site, { vhost, name, state, reason, since, moved, from, to }: ShovelInfo) {
  const { value } = found(findDefinition(site, 'parameters', { vhost, component: 'shovel', name }));
  return {
    node: NODE,
    timestamp: timeText(since),
    name,
    vhost,
    type: 'dynamic',
    state,
    reason: reason ?? undefined,
    blocked_status: state === 'running' ? (reason ? 'blocked' : 'running') : undefined,
    forwarded: moved,
    src_uri: from ?? undefined,
    src_protocol: value?.['src-protocol'] ?? 'amqp091',
    dest_uri: to ?? undefined,
    dest_protocol: value?.['dest-protocol'] ?? 'amqp091',
    ...Object.fromEntries(ENDS.map((key) => [key.replaceAll('-', '_'), value?.[key]])),
  };
}

function find(call: Call<{ vhost: string; name: string }>) {
  return found(
    findDefinition(call, 'parameters', { vhost: vhostOf(call), component: 'shovel', name: call.params.name }),
  );
}

export const SHOVELS = [
  route('GET', '/api/shovels/:vhost?', 'monitoring', (call) => {
    const { vhost: only } = scopeOf(call);
    const isShown = (shovel: ShovelInfo): boolean => (only ? shovel.vhost === only : call.user.sees(shovel.vhost));
    const shovels = call.broker.inspect('shovels').filter(isShown);
    return ok(shovels.map((shovel) => describe(call, shovel)));
  }),

  // Its URIs may hold passwords, so unlike in RabbitMQ this and the next two are not for those who only monitor.
  route('GET', '/api/shovels/vhost/:vhost/:name', 'policymaker', (call) => ok(find(call))),

  route('DELETE', '/api/shovels/vhost/:vhost/:name', 'policymaker', (call) => {
    const { vhost, name } = find(call);
    call.broker.clearParameter('shovel', name, { vhost });
    return NO_CONTENT;
  }),

  route('DELETE', '/api/shovels/vhost/:vhost/:name/restart', 'policymaker', (call) => {
    const { vhost, name } = find(call);
    call.engine.define((core) => withPart(core, HTTP).restartShovel(vhost, name));
    return NO_CONTENT;
  }),
];
