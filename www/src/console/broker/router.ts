// Where a running broker would route a message, by asking one in the page that has the same exchanges and bindings.
import { Broker, type Inspection } from 'leveret';
import { ALTERNATE } from '../../design/edits.ts';
import { isPluginExchange } from '../../design/import.ts';
import { toFields } from '../../design/json.ts';
import { type Design, isBuiltIn, parseDesign } from '../../design/schema.ts';
import { Topology } from '../../design/topology.ts';
import type { Explained, Outgoing } from '../../sources/source.ts';

/** Only a broker may give a queue a name that starts with `amq.`, so those have stand-ins. */
const standInFor = (queue: string): string => (queue.startsWith('amq.') ? `~${queue}` : queue);

/** It is not checked as a design is, since a broker may have more than a design can. */
function routingOf(vhost: string, { exchanges, queues, bindings }: Inspection): Design {
  const bare = { vhost, durable: true, autoDelete: false, exclusive: false, arguments: {} };
  const alternates = exchanges.flatMap(({ name, alternateExchange: to }) => (to === null ? [] : [{ name, to }]));
  const alternateOf = new Map(alternates.map(({ name, to }) => [name, { [ALTERNATE]: to }]));
  return {
    ...parseDesign({ vhosts: [vhost] }),
    exchanges: exchanges
      .filter(({ name }) => !isBuiltIn(name))
      .map((each) => ({ ...each, arguments: { ...each.arguments, ...alternateOf.get(each.name) } })),
    // A built-in exchange can get its alternate only from a policy.
    policies: [...alternateOf]
      .filter(([name]) => name !== '' && isBuiltIn(name))
      .map(([name, definition]) => {
        return { vhost, name, pattern: `^${name}$`, definition, applyTo: 'exchanges', priority: 0, operator: false };
      }),
    // A queue's settings have no say in routing, and the page's release might refuse them.
    queues: queues.map(({ name }) => ({ ...bare, name: standInFor(name) })),
    bindings: bindings
      .filter(({ source }) => !isPluginExchange(source))
      .map((each) =>
        each.destinationType === 'queue' ? { ...each, destination: standInFor(each.destination) } : each,
      ),
  };
}

/** A copy of one state's routes. It is slow to make, and a picture may ask it about every queue's dead letters. */
export class Router {
  readonly #broker = new Broker({ clock: 'manual' });
  readonly #vhost: string;
  /** By their stand-ins. */
  readonly #queues: Map<string, string>;

  constructor(vhost: string, inspection: Inspection) {
    this.#vhost = vhost;
    this.#queues = new Map(inspection.queues.map(({ name }) => [standInFor(name), name]));
    try {
      new Topology(this.#broker).follow(routingOf(vhost, inspection));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  explain({ exchange, routingKey, headers }: Outgoing): Explained {
    const real = (name: string) => this.#queues.get(name) ?? name;
    const key = exchange === '' && this.#queues.has(standInFor(routingKey)) ? standInFor(routingKey) : routingKey;
    const { queues, steps } = this.#broker.vhost(this.#vhost).explain(exchange, key, { headers: toFields(headers) });
    return {
      queues: queues.map(real),
      steps: steps.map((step) => ({ ...step, destination: step.destination && real(step.destination) })),
    };
  }

  close(): void {
    this.#broker.close();
  }
}
