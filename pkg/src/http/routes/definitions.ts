import { isRecord } from '../../check.ts';
import { enter, NO_CONTENT, ok, route } from '../route.ts';

/** The lists in the definitions of one vhost, whose entries name none. */
const OF_ONE_VHOST = ['parameters', 'policies', 'exchanges', 'queues', 'bindings'] as const;

function withoutVhost(entry: unknown): unknown {
  return isRecord(entry) ? { ...entry, vhost: undefined } : entry;
}

export const DEFINITIONS = [
  route('GET', '/api/definitions', 'administrator', ({ broker }) => ok(broker.exportDefinitions())),

  route('POST', '/api/definitions', 'administrator', ({ broker, body }) => {
    broker.importDefinitions(body.all);
    return NO_CONTENT;
  }),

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
    call.broker.importDefinitions(Object.fromEntries(lists), { vhost: enter(call) });
    return NO_CONTENT;
  }),
];
