import HTTP from '#packed/http';
import { isRecord } from '../../check.ts';
import { withPart } from '../../engine/core.ts';
import { asHttpError, badRequest, isRefusal } from '../errors.ts';
import { JSON_TYPE, NO_CONTENT, type Reply, route, type Site, streamed } from '../route.ts';
import { withListings } from '../rows.ts';
import { vhostOf } from '../scope.ts';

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

const emptyDefinitions = ({ engine }: Site): Record<string, unknown> =>
  engine.call((core) => withPart(core, HTTP).emptyDefinitions());

/** Writes `outline`, with each of its lists filled in. */
function exported({ engine }: Site, outline: Record<string, unknown>, vhost?: string): Reply {
  const describe = vhost === undefined ? undefined : withoutVhost;
  const work = withListings(engine, function* (open) {
    // All are opened first, so that no binding is listed without its queue.
    const fields = Object.entries(outline).map(([section, value]) => ({
      section,
      value,
      entries: Array.isArray(value) ? open({ part: 'definitions', section, vhost }) : undefined,
    }));
    for (const [index, { section, value, entries }] of fields.entries()) {
      yield `${index === 0 ? '{' : ','}"${section}":`;
      if (entries) yield* entries.toJson(describe);
      else yield JSON.stringify(value);
    }
    yield '}';
  });
  return streamed(JSON_TYPE, work);
}

export const DEFINITIONS = [
  route('GET', '/api/definitions', 'administrator', (call) => exported(call, emptyDefinitions(call))),

  route('POST', '/api/definitions', 'administrator', (call) => load(call, call.body.all)),

  route('GET', '/api/definitions/:vhost', 'administrator', (call) => {
    const { rabbit_version, rabbitmq_version } = emptyDefinitions(call);
    const lists = Object.fromEntries(OF_ONE_VHOST.map((section) => [section, []]));
    return exported(call, { rabbit_version, rabbitmq_version, ...lists }, vhostOf(call));
  }),

  route('POST', '/api/definitions/:vhost', 'administrator', (call) => {
    const lists = OF_ONE_VHOST.map((name) => {
      const entries = call.body.all[name];
      return [name, Array.isArray(entries) ? entries.map(withoutVhost) : entries];
    });
    return load(call, Object.fromEntries(lists), vhostOf(call));
  }),
];
