import { type BindingInfo, Broker, type Inspection, type JsonObject } from 'leveret';
import { type Design, isBuiltIn, isTable, parseDesign } from './schema.ts';
import { Topology } from './topology.ts';

/** Lends a broker for as long as `use` runs. A browser allows only so many at once. */
export function withBroker<Result>(use: (broker: Broker) => Result): Result {
  const broker = new Broker({ clock: 'manual' });
  try {
    return use(broker);
  } finally {
    broker.close();
  }
}

/** RabbitMQ's logs and events come from exchanges that an import can make, and a client cannot. */
const isFromPlugin = ({ source }: BindingInfo): boolean =>
  source.startsWith('amq.rabbitmq.') && source !== 'amq.rabbitmq.trace';

/** The topology of a `definitions.json`, as the broker reads it. Users and parameters are left behind. */
export function readDefinitions(file: ArrayBuffer): { design: Design; warnings: string[] } {
  return withBroker((broker) => {
    const { warnings } = broker.importDefinitions(file);
    const { policies, parameters } = broker.exportDefinitions();
    const operatorPolicies = parameters.flatMap(({ component, value, ...rest }): JsonObject[] =>
      component === 'operator_policy' && isTable(value) ? [{ ...rest, ...value, operator: true }] : [],
    );
    const all = [...policies, ...operatorPolicies].map((policy) => ({ ...policy, applyTo: policy['apply-to'] }));
    const inspection = broker.inspect();
    for (const { source, destination } of inspection.bindings.filter(isFromPlugin)) {
      warnings.push(`the binding from '${source}' to '${destination}': left out, as nothing publishes there`);
    }
    return { design: designOf(inspection, all), warnings };
  });
}

/** What RabbitMQ can import. The page's own `guest` and `/` stay behind, or they would replace theirs. */
export function writeDefinitions(design: Design): object {
  return withBroker((broker) => {
    new Topology(broker).follow(design);
    for (const { vhost, ...settings } of design.vhostSettings) broker.addVhost(vhost, settings);
    const { vhosts, ...rest } = broker.exportDefinitions();
    const hasOwnRoot = design.vhostSettings.some(({ vhost }) => vhost === '/');
    return { ...rest, vhosts: vhosts.filter(({ name }) => name !== '/' || hasOwnRoot), users: [], permissions: [] };
  });
}

export function designOf({ vhosts, exchanges, queues, bindings }: Inspection, policies: object[] = []): Design {
  // The page opens on the first vhost, so that is the fullest.
  const size = (name: string) => queues.filter((queue) => queue.vhost === name).length;
  return parseDesign({
    vhosts: vhosts.map(({ name }) => name).sort((one, other) => size(other) - size(one)),
    vhostSettings: vhosts
      .filter(({ defaultQueueType, description, tags }) => defaultQueueType !== 'classic' || description || tags.length)
      .map(({ name, ...settings }) => ({ vhost: name, ...settings })),
    exchanges: exchanges.filter(({ name }) => !isBuiltIn(name)),
    queues,
    bindings: bindings.filter((binding) => !isFromPlugin(binding)),
    policies,
  });
}
