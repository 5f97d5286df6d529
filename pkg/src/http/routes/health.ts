import { releaseOf } from '../../release.ts';
import { notFound } from '../errors.ts';
import { statusOf } from '../lookup.ts';
import { ok, type Reply, route, type Site } from '../route.ts';
import { enter } from '../scope.ts';

const passed = (details?: object): Reply => ok({ status: 'ok', ...details });
const failed = (reason: string, details?: object): Reply => ({
  status: 503,
  json: { status: 'failed', reason, ...details },
});

function alarms(site: Site): Reply {
  const { blockedBy } = statusOf(site);
  return blockedBy === null ? passed() : failed(`publishers are blocked: ${blockedBy}`);
}

function serving({ engine }: Site): Reply {
  return engine.call((core) => core.refusesConnections()) ? failed('the broker is refusing connections') : passed();
}

function ready(site: Site): Reply {
  if (!releaseOf(site.engine).readinessEndpoints) throw notFound();
  return serving(site);
}

const CHECKS = {
  alarms,
  'local-alarms': alarms,
  'virtual-hosts': serving,
  'is-in-service': ready,
  'ready-to-serve-clients': ready,
  'node-is-quorum-critical': () => passed({ reason: 'single node cluster' }),
};

export const HEALTH = [
  ...Object.entries(CHECKS).map(([name, run]) => route('GET', `/api/health/checks/${name}`, 'management', run)),
  route('GET', '/api/healthchecks/node', 'management', serving),

  route('GET', '/api/health/checks/port-listener/:port', 'management', ({ endpoints, params }) => {
    const [port, ports] = [Number(params.port), endpoints.map((each) => each.port)];
    return ports.includes(port) ? passed({ port }) : failed('No active listener', { missing: port, ports });
  }),

  route('GET', '/api/health/checks/protocol-listener/:names', 'management', ({ endpoints, params }) => {
    const protocols = endpoints.map(({ protocol }) => protocol);
    const wanted = params.names.toLowerCase().split(',');
    const missing = wanted.filter((name) => !protocols.includes(name === 'amqps' ? 'amqp/ssl' : name));
    return missing.length === 0 ? passed({ protocols }) : failed('No active listener', { missing, protocols });
  }),

  // It publishes nothing, so that it neither shows in the traffic nor uses up a fault that a test has set.
  route('GET', '/api/aliveness-test/:vhost', 'management', (call) =>
    call.user.onChannel(enter(call), () => alarms(call)),
  ),
];
