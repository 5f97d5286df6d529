// A `definitions.json` as a design. A broker judges the file, and the design keeps what the file says.
import { type Broker, BrokerError, type Inspection, type Json, type JsonObject, type Policy } from 'leveret';
import { BINDING, EXCHANGE, QUEUE, QUEUE_TYPE, toPart } from './entries.ts';
import { isTable, toJson } from './json.ts';
import { Mistake } from './mistake.ts';
import {
  type BindingSpec,
  DEFAULT_RELEASE,
  type Design,
  isBuiltIn,
  keyOf,
  type LeftOut,
  parseDesign,
  type QueueSpec,
  RELEASES,
  type Release,
} from './schema.ts';
import { withBroker } from './topology.ts';

/** Something in a file that is kept for export, and has no effect in the page. */
export type Caveat =
  | { kind: 'exchange'; name: string; type: string }
  | { kind: 'queue'; name: string }
  | { kind: 'binding'; source: string; destination: string }
  | { kind: 'policy'; name: string; keys: string[] };

const TOPOLOGY = ['exchanges', 'queues', 'bindings'] as const;
const ACCESS = ['users', 'permissions', 'topic_permissions'];
const OPERATOR_POLICY = 'operator_policy';
/** Any other parameter may hold a URI with a password, and a design is saved and shared. */
const SAFE_PARAMETERS = [OPERATOR_POLICY, 'vhost-limits', 'federation-upstream-set'];
const SAFE_GLOBALS = ['cluster_name', 'cluster_tags', 'internal_cluster_id', 'mqtt_port_to_vhost_mapping'];
const SAFE_SECTIONS = ['vhosts', 'policies', 'limits', 'metadata', 'tags'];

const entriesOf = (section: Json | undefined): JsonObject[] => (Array.isArray(section) ? section.filter(isTable) : []);

function isSafe(section: string, { component, name }: JsonObject): boolean {
  if (section === 'parameters') return SAFE_PARAMETERS.includes(String(component));
  return section === 'global_parameters' && SAFE_GLOBALS.includes(String(name));
}

/** Parts a file into what a design may keep, and an account of the rest. */
function withoutSecrets(file: JsonObject): { kept: JsonObject; leftOut: LeftOut[] } {
  const leftOut: LeftOut[] = [];
  const sections = Object.entries(file).flatMap(([section, value]): [string, Json][] => {
    const isPlain = typeof value !== 'object' || value === null;
    if (isPlain || [...TOPOLOGY, ...SAFE_SECTIONS].includes(section)) return [[section, value]];
    const entries = isTable(value) ? [value] : entriesOf(value);
    const dropped = entries.filter((entry) => !isSafe(section, entry));
    const names = dropped.map(({ component, name }) => [component, name].filter(Boolean).join(' '));
    if (dropped.length > 0) {
      leftOut.push({ section, count: dropped.length, names: ACCESS.includes(section) ? [] : names.filter(Boolean) });
    }
    return isTable(value) ? [] : [[section, entries.filter((entry) => isSafe(section, entry))]];
  });
  return { kept: Object.fromEntries(sections), leftOut };
}

/** The series that wrote a file, or the nearest that Leveret has. */
function releaseOf({ rabbitmq_version, rabbit_version }: JsonObject): Release {
  const written = /^\d+\.\d+/.exec(String(rabbitmq_version ?? rabbit_version))?.[0] ?? DEFAULT_RELEASE;
  const rank = (series: string) => series.split('.').reduce((sum, part) => sum * 100 + Number(part), 0);
  return RELEASES.find((series) => rank(series) >= rank(written)) ?? (RELEASES.at(-1) as Release);
}

/** Ordinary and operator policies, in one form. */
function policiesOf({ policies, parameters }: { policies?: Json; parameters?: Json }): JsonObject[] {
  const operators = entriesOf(parameters).flatMap(({ component, value, ...rest }): JsonObject[] =>
    component === OPERATOR_POLICY && isTable(value) ? [{ ...rest, ...value, operator: true }] : [],
  );
  return [...entriesOf(policies), ...operators].map((policy) => ({ ...policy, applyTo: policy['apply-to'] ?? 'all' }));
}

/** An import keeps the keys of plugins and of other releases. Setting the policy refuses them, and so names them. */
function whatAppliesOf(policy: JsonObject, broker: Broker): JsonObject[] {
  const { vhost, name, pattern, definition, applyTo, priority, operator } = policy;
  try {
    broker.setPolicy(String(name), { vhost, pattern, definition, applyTo, priority, operator } as unknown as Policy);
    return [policy];
  } catch (error) {
    const { reason } = error as BrokerError;
    if (reason?.kind !== 'UnknownPolicyKeys') throw error;
    const rest = Object.entries(definition as JsonObject).filter(([key]) => !reason.keys.includes(key));
    return rest.length > 0 ? [{ ...policy, definition: Object.fromEntries(rest) }] : [];
  }
}

function policyCaveats(given: JsonObject[], taken: JsonObject[]): Caveat[] {
  const idOf = ({ vhost = '/', name, operator }: JsonObject) => JSON.stringify([vhost, name, operator]);
  const definitions = new Map(taken.map((policy) => [idOf(policy), Object(policy.definition)]));
  return given.flatMap((policy): Caveat[] => {
    const keys = Object.keys(Object(policy.definition)).filter(
      (key) => !(key in (definitions.get(idOf(policy)) ?? {})),
    );
    return keys.length > 0 ? [{ kind: 'policy', name: String(policy.name), keys }] : [];
  });
}

/** RabbitMQ's logs and events come from exchanges that an import can make, and a client cannot. */
export const isPluginExchange = (name: string): boolean =>
  name.startsWith('amq.rabbitmq.') && name !== 'amq.rabbitmq.trace';

/** Marks the parts that the broker did not take, and those that repeat an earlier one. */
function markInert<Part extends { vhost: string; name: string }>(
  parts: Part[],
  taken: { vhost: string; name: string }[],
) {
  const unclaimed = new Set(taken.filter(({ name }) => !isBuiltIn(name)).map(keyOf));
  return parts.map((part) => ({ ...part, ...(!unclaimed.delete(keyOf(part)) && { isInert: true }) }));
}

function readTopology(file: JsonObject, inspection: Inspection): Pick<Design, (typeof TOPOLOGY)[number]> {
  const types = new Map(inspection.queues.map((queue) => [keyOf(queue), queue.type]));
  const withType = (queue: QueueSpec): QueueSpec => {
    const type = types.get(keyOf(queue));
    if (type === undefined || QUEUE_TYPE in queue.arguments) return queue;
    const table = type === 'classic' ? queue.arguments : { ...queue.arguments, [QUEUE_TYPE]: type };
    return { ...queue, arguments: table, impliedType: type };
  };
  const exchanges = new Set(inspection.exchanges.filter(({ name }) => name && !isPluginExchange(name)).map(keyOf));
  const hasEnds = ({ vhost, source, destination, destinationType }: BindingSpec): boolean =>
    exchanges.has(keyOf({ vhost, name: source })) &&
    (destinationType === 'queue' ? types : exchanges).has(keyOf({ vhost, name: destination }));
  return {
    exchanges: markInert(
      entriesOf(file.exchanges).map((entry) => toPart(EXCHANGE, entry)),
      inspection.exchanges,
    ),
    queues: markInert(
      entriesOf(file.queues).map((entry) => withType(toPart(QUEUE, entry))),
      inspection.queues,
    ),
    bindings: entriesOf(file.bindings)
      .map((entry) => toPart(BINDING, entry))
      .map((binding) => (hasEnds(binding) ? binding : { ...binding, isInert: true })),
  };
}

function topologyCaveats({ exchanges, queues, bindings }: Design, inspection: Inspection): Caveat[] {
  const missing = <Part extends { vhost: string; name: string }>(
    parts: Part[],
    taken: { vhost: string; name: string }[],
  ) => {
    const keys = new Set(taken.map(keyOf));
    return parts.filter((part) => !keys.has(keyOf(part)));
  };
  return [
    ...missing(exchanges, inspection.exchanges).map(({ name, type }): Caveat => ({ kind: 'exchange', name, type })),
    ...missing(queues, inspection.queues).map(({ name }): Caveat => ({ kind: 'queue', name })),
    ...bindings
      .filter(({ isInert, source }) => isInert && source !== '')
      .map(({ source, destination }): Caveat => ({ kind: 'binding', source, destination })),
  ];
}

/** The vhosts, with the fullest first, since the page opens on that. */
function readVhosts({ vhosts, queues }: Inspection): Pick<Design, 'vhosts' | 'vhostSettings'> {
  const sizes = Map.groupBy(queues, ({ vhost }) => vhost);
  const size = (name: string) => sizes.get(name)?.length ?? 0;
  return {
    vhosts: vhosts.map(({ name }) => name).sort((one, other) => size(other) - size(one)),
    vhostSettings: vhosts
      .filter(({ defaultQueueType, description, tags }) => defaultQueueType !== 'classic' || description || tags.length)
      .map(({ name, ...settings }) => ({ vhost: name, ...settings })),
  };
}

function readAs(rabbitmq: Release, file: JsonObject): { design: Design; caveats: Caveat[] } {
  const { kept, leftOut } = withoutSecrets(file);
  return withBroker(rabbitmq, (broker) => {
    broker.importDefinitions(toJson(kept));
    const inspection = broker.inspect();
    const policies = policiesOf(broker.exportDefinitions()).flatMap((policy) => whatAppliesOf(policy, broker));
    const rest = { ...kept, ...Object.fromEntries(TOPOLOGY.filter((key) => key in kept).map((key) => [key, []])) };
    const design = parseDesign({
      rabbitmq,
      ...readVhosts(inspection),
      ...readTopology(kept, inspection),
      policies,
      file: { rest, leftOut },
    });
    return { design, caveats: [...topologyCaveats(design, inspection), ...policyCaveats(policiesOf(kept), policies)] };
  });
}

export function readDefinitions(file: JsonObject, rabbitmq = releaseOf(file)): ReturnType<typeof readAs> {
  try {
    return readAs(rabbitmq, file);
  } catch (error) {
    // A cluster's own configuration or plugins may permit what its release alone refuses.
    if (!(error instanceof BrokerError) || rabbitmq === DEFAULT_RELEASE) throw error;
    return readAs(DEFAULT_RELEASE, file);
  }
}

/** What changes in a design with its release: each takes different keys of a file's policies. */
export function underRelease({ file, policies }: Design, rabbitmq: Release): Pick<Design, 'rabbitmq' | 'policies'> {
  return { rabbitmq, policies: file ? readAs(rabbitmq, file.rest).design.policies : policies };
}

/** Refuses a file that would open as an empty page. */
export function checkHasTopology(file: Json): asserts file is JsonObject {
  const isEmpty = (section: Json | undefined) => section === undefined || section === null || String(section) === '';
  if (!isTable(file) || TOPOLOGY.every((section) => isEmpty(file[section]))) throw new Mistake({ kind: 'no-topology' });
}
