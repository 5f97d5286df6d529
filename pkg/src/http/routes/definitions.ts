import { isRecord } from '../../check.ts';
import { asHttpError, badRequest, isRefusal } from '../errors.ts';
import { NO_CONTENT, ok, type Reply, route, type Site } from '../route.ts';
import { enter } from '../scope.ts';

/** The lists in the definitions of one vhost, whose entries name none. */
const OF_ONE_VHOST = ['parameters', 'policies', 'exchanges', 'queues', 'bindings'] as const;

function withoutVhost(entry: unknown): unknown {
  return isRecord(entry) ? { ...entry, vhost: undefined } : entry;
}

function load({ broker }: Site, definitions: object, vhost?: string): Reply {
  try {
    broker.importDefinitions(definitions, { vhost });
    return NO_CONTENT;
  } catch (error) {
    // Whatever its code, the fault is in the file, and not in the path or the login.
    throw isRefusal(error) ? badRequest(asHttpError(error).message) : error;
  }
}

export const DEFINITIONS = [
  route('GET', '/api/definitions', 'administrator', ({ broker }) => ok(broker.exportDefinitions())),

  route('POST', '/api/definitions', 'administrator', (call) => load(call, call.body.all)),

  route('GET', '/api/definitions/:vhost', 'administrator', (call) => {
    const [vhost, all] = [enter(call), call.broker.exportDefinitions()];
    const lists = OF_ONE_VHOST.map((name) => [
      name,
      all[name].filter((entry) => entry.vhost === vhost).map(withoutVhost),
    ]);
    return ok({
      rabbit_version: all.rabbitmq_version,
      rabbitmq_version: all.rabbitmq_version,
      ...Object.fromEntries(lists),
    });
  }),

  route('POST', '/api/definitions/:vhost', 'administrator', (call) => {
    const lists = OF_ONE_VHOST.map((name) => {
      const entries = call.body.all[name];
      return [name, Array.isArray(entries) ? entries.map(withoutVhost) : entries];
    });
    return load(call, Object.fromEntries(lists), enter(call));
  }),
];
