import { releaseOf } from '../../release.ts';
import { expiryOf } from '../certificates.ts';
import { badRequest, notFound } from '../errors.ts';
import { statusOf } from '../lookup.ts';
import { type Call, NODE, ok, type Reply, route, type Site, timeText } from '../route.ts';
import { vhostOf } from '../scope.ts';
import { alarmOf, checkNode } from './nodes.ts';

type Check = (call: Call) => Reply;

const DAY = 86_400_000;
const DAYS_IN = new Map(Object.entries({ days: 1, weeks: 7, months: 365.25 / 12, years: 365.25 }));

/** The other names that RabbitMQ knows each listener by. There is no AMQP 1.0 here, so its names find none. */
const ALIASES: [RegExp, string][] = [
  [/^amqp0[._-]?9[._-]?1$/, 'amqp'],
  [/^mqtt3[._]?1([._]?1)?$/, 'mqtt'],
  [/^stomp1[._]?[012]$/, 'stomp'],
  [/^(amqp|mqtt|stomp)(s|\+tls|\+ssl)$/, '$1/ssl'],
  [/^(http1|http1\.1|http_api|management|management_ui|ui)$/, 'http'],
  [/^web[_-]?(mqtt|stomp)$/, 'http/web-$1'],
  [/^web-?(mqtt|stomp)[/+](tls|ssl)$/, 'https/web-$1'],
];

const passed = (details?: object): Reply => ok({ status: 'ok', ...details });
const failed = (reason: string, details?: object): Reply => ({
  status: 503,
  json: { status: 'failed', reason, ...details },
});

function alarms(site: Site): Reply {
  const resource = alarmOf(site);
  if (resource === null) return passed();
  return failed(`publishers are blocked: ${statusOf(site).blockedBy}`, { alarms: [{ node: NODE, resource }] });
}

function serving({ engine }: Site): Reply {
  return engine.call((core) => core.refusesConnections()) ? failed('the broker is refusing connections') : passed();
}

function connectionLimit({ engine }: Site): Reply | undefined {
  return engine.call((core) => core.isAtConnectionLimit()) ? failed('node connection limit is reached') : undefined;
}

function portListener({ endpoints, params }: Call): Reply {
  if (!/^\d+$/.test(params.port ?? '')) throw badRequest('Invalid port');
  const [port, ports] = [Number(params.port), endpoints.map((each) => each.port)];
  return ports.includes(port) ? passed({ port }) : failed('No active listener', { missing: port, ports });
}

function protocolListener({ engine, endpoints, params }: Call): Reply {
  const protocols = [...new Set(endpoints.map(({ protocol }) => protocol))];
  const usualName = (name: string) => ALIASES.reduce((text, [alias, usual]) => text.replace(alias, usual), name);
  const wanted = (params.names ?? '').toLowerCase().split(',').map(usualName);
  const missing = wanted.filter((name) => !protocols.includes(name));
  const takesSeveral = releaseOf(engine).readinessEndpoints;
  if (missing.length === 0) return passed(takesSeveral ? { protocols } : { protocol: wanted[0] });
  return failed('No active listener', { missing: takesSeveral ? missing : missing[0], protocols });
}

function certificateExpiration({ engine, params }: Call): Reply {
  const days = DAYS_IN.get(params.unit?.toLowerCase() ?? '');
  if (!/^-?\d+$/.test(params.within ?? '')) throw badRequest('Invalid expiration value.');
  if (!days) throw badRequest('Time unit not recognised. Supported units: days, weeks, months, years.');
  // Clients judge a certificate by the real time, whatever the broker's clock says.
  const deadline = Date.now() + Number(params.within) * days * DAY;
  const expired = [...engine.endpoints].flatMap((endpoint) => {
    const [{ protocol, host, port }, expiry] = [endpoint, expiryOf(endpoint)];
    if (!expiry || expiry.getTime() >= deadline) return [];

    return [{ node: NODE, protocol, interface: host, port, certfile_expires_on: [timeText(expiry)] }];
  });
  return expired.length === 0 ? passed() : failed('Certificates expiring', { expired });
}

/** For what can go wrong only in a cluster. */
const alone: Check = () => passed();
const singleNode: Check = () => passed({ reason: 'single node cluster' });

const OF_EVERY_RELEASE: Record<string, Check> = {
  alarms,
  'local-alarms': alarms,
  'virtual-hosts': serving,
  'port-listener/:port': portListener,
  'protocol-listener/:names': protocolListener,
  'certificate-expiration/:within/:unit': certificateExpiration,
  'node-is-quorum-critical': singleNode,
};

const NEWER: Record<string, Check> = {
  'is-in-service': serving,
  'ready-to-serve-clients': (call) => connectionLimit(call) ?? serving(call),
  'below-node-connection-limit': (call) => connectionLimit(call) ?? passed(),
  'metadata-store/initialized': alone,
  'metadata-store/initialized/with-data': alone,
  'reached-target-cluster-size': alone,
  'quorum-queues-without-elected-leaders/all-vhosts': alone,
  'quorum-queues-without-elected-leaders/all-vhosts/pattern/:pattern': alone,
  'quorum-queues-without-elected-leaders/vhost/:vhost': alone,
  'quorum-queues-without-elected-leaders/vhost/:vhost/pattern/:pattern': alone,
};

const OLDER: Record<string, Check> = { 'node-is-mirror-sync-critical': singleNode };

function routesOf(checks: Record<string, Check>, isThere: (hasNewer: boolean) => boolean) {
  return Object.entries(checks).map(([path, check]) =>
    route('GET', `/api/health/checks/${path}`, 'management', (call) => {
      if (!isThere(releaseOf(call.engine).readinessEndpoints)) throw notFound();
      return check(call);
    }),
  );
}

export const HEALTH = [
  ...routesOf(OF_EVERY_RELEASE, () => true),
  ...routesOf(NEWER, (hasNewer) => hasNewer),
  ...routesOf(OLDER, (hasNewer) => !hasNewer),

  route('GET', '/api/healthchecks/node/:node?', 'management', (call) => {
    checkNode(call);
    return serving(call);
  }),

  // It publishes nothing, so that it neither shows in the traffic nor uses up a fault that a test has set.
  route('GET', '/api/aliveness-test/:vhost', 'management', (call) =>
    call.user.onChannel(vhostOf(call), () => alarms(call)),
  ),
];
