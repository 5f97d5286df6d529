// The entries of a `definitions.json` as parts of a design, and back. An entry changes only where its part has.
import type { Json, JsonObject } from 'leveret';
import { isSame, isTable } from './json.ts';
import type { BindingSpec, Design, ExchangeSpec, QueueSpec } from './schema.ts';

export const QUEUE_TYPE = 'x-queue-type';

export interface Format<Part> {
  /** For an entry that a broker has accepted. */
  read(entry: JsonObject): Part;
  /** With the keys in RabbitMQ's order. */
  write(part: Part): JsonObject;
}

const text = (value: Json | undefined, fallback = ''): string => (typeof value === 'string' ? value : fallback);
const flag = (value: Json | undefined, fallback: boolean): boolean => String(value ?? fallback) === 'true';
const tableOf = (value: Json | undefined): JsonObject => (isTable(value) ? value : {});

const readDeclared = (entry: JsonObject) => ({
  vhost: text(entry.vhost, '/'),
  name: text(entry.name),
  durable: flag(entry.durable, true),
  autoDelete: flag(entry.auto_delete, false),
  arguments: tableOf(entry.arguments),
});

export const EXCHANGE: Format<ExchangeSpec> = {
  read: (entry) => ({
    ...readDeclared(entry),
    type: text(entry.type, 'direct'),
    internal: flag(entry.internal, false),
  }),
  write: ({ name, vhost, type, durable, autoDelete, internal, arguments: table }) => ({
    name,
    vhost,
    type,
    durable,
    auto_delete: autoDelete,
    internal,
    arguments: table,
  }),
};

export const QUEUE: Format<QueueSpec> = {
  read: (entry) => ({ ...readDeclared(entry), exclusive: false }),
  write: ({ name, vhost, durable, autoDelete, arguments: table }) => ({
    name,
    vhost,
    durable,
    auto_delete: autoDelete,
    arguments: table,
  }),
};

export const BINDING: Format<BindingSpec> = {
  read: (entry) => ({
    vhost: text(entry.vhost, '/'),
    source: text(entry.source),
    destination: text(entry.destination),
    destinationType: entry.destination_type === 'exchange' ? 'exchange' : 'queue',
    routingKey: text(entry.routing_key),
    arguments: tableOf(entry.arguments),
  }),
  write: ({ source, vhost, destination, destinationType, routingKey, arguments: table }) => ({
    source,
    vhost,
    destination,
    destination_type: destinationType,
    routing_key: routingKey,
    arguments: table,
  }),
};

export function toPart<Part>(format: Format<Part>, entry: JsonObject): Part {
  const part = format.read(entry);
  return isSame(format.write(part), entry) ? part : { ...part, written: entry };
}

export function toEntry<Part extends { written?: JsonObject }>(format: Format<Part>, part: Part): JsonObject {
  const [entry, written] = [format.write(part), part.written];
  if (!written) return entry;
  const before = format.write(format.read(written));
  const changes = Object.entries(entry).filter(([key, value]) => !isSame(value, before[key]));
  return { ...written, ...Object.fromEntries(changes) };
}

const typeOf = (queue: QueueSpec): string => text(queue.arguments[QUEUE_TYPE], 'classic');

/** A queue's arguments, with its type wherever its vhost would otherwise make it another. */
export function typedArguments(queue: QueueSpec, { vhostSettings }: Design): JsonObject {
  const usual = vhostSettings.find(({ vhost }) => vhost === queue.vhost)?.defaultQueueType ?? 'classic';
  return usual === 'classic' ? queue.arguments : { ...queue.arguments, [QUEUE_TYPE]: typeOf(queue) };
}

export function toQueueEntry(queue: QueueSpec, design: Design): JsonObject {
  const type = typeOf(queue);
  if (type === queue.impliedType) {
    const { [QUEUE_TYPE]: _, ...untyped } = queue.arguments;
    return toEntry(QUEUE, { ...queue, arguments: untyped });
  }
  const entry = toEntry(QUEUE, { ...queue, arguments: typedArguments(queue, design) });
  // Newer exports repeat the type beside the arguments.
  const before = queue.impliedType ?? typeOf(QUEUE.read(queue.written ?? {}));
  return 'type' in entry && type !== before ? { ...entry, type } : entry;
}
