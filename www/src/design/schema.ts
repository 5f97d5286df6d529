// What the user builds. It is all that is saved or shared, so it has no place for users, passwords or URIs.
import type { JsonObject } from 'leveret';
import * as v from 'valibot';

const MAX_RATE = 10_000;
export const MAX_BYTES = 20_000_000;
export const BEHAVIOURS = ['ack', 'fail', 'reject', 'hold', 'crash', 'reply', 'noAck'] as const;
/** How long a consumer that crashes stays away, in milliseconds. */
export const RESTART_TIME = 2000;

export const isTable = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const table = v.pipe(
  v.optional(v.custom<object>(isTable, 'Expected an object'), () => ({})),
  v.transform((value) => value as JsonObject),
);
const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const range = (max: number, fallback: number) =>
  v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(max)), fallback);
const list = <Item extends v.GenericSchema>(item: Item, max: number) =>
  v.optional(v.pipe(v.array(item), v.maxLength(max)), []);
const vhost = v.optional(v.string(), '/');
const named = { vhost, name: v.pipe(v.string(), v.nonEmpty('A name is needed')) };
const declared = { ...named, durable: flag(true), autoDelete: flag(false), arguments: table };

const VhostSettings = v.object({
  vhost,
  defaultQueueType: v.picklist(['classic', 'quorum', 'stream']),
  description: v.string(),
  tags: v.array(v.string()),
});

const Exchange = v.object({ ...declared, type: v.optional(v.string(), 'direct'), internal: flag(false) });
const Queue = v.object({ ...declared, exclusive: flag(false) });

const Binding = v.object({
  vhost,
  source: v.string(),
  destination: v.string(),
  destinationType: v.optional(v.picklist(['queue', 'exchange']), 'queue'),
  routingKey: v.optional(v.string(), ''),
  arguments: table,
});

const Policy = v.object({
  ...named,
  pattern: v.string(),
  definition: table,
  applyTo: v.optional(v.picklist(['all', 'exchanges', 'queues', 'classic_queues', 'quorum_queues', 'streams']), 'all'),
  priority: v.optional(v.number(), 0),
  operator: flag(false),
});

const Producer = v.object({
  ...named,
  exchange: v.nullish(v.string(), null),
  /** Used in turn. */
  keys: v.optional(v.pipe(v.array(v.string()), v.nonEmpty(), v.maxLength(1000)), ['']),
  /** Messages a second. */
  rate: range(MAX_RATE, 1),
  /** `{n}` is the message's number, here and in properties. */
  body: v.optional(v.pipe(v.string(), v.maxLength(100_000)), 'message {n}'),
  headers: table,
  properties: table,
  mandatory: flag(false),
});

const Consumer = v.object({
  ...named,
  queue: v.nullish(v.string(), null),
  workTime: range(3_600_000, 500),
  prefetch: range(65_535, 1),
  behaviour: v.optional(v.picklist(BEHAVIOURS), 'ack'),
  /** The percentage of messages on which it fails or crashes. */
  failures: range(100, 25),
  requeue: flag(false),
  /** How long it waits before it subscribes, in milliseconds. */
  joinsAfter: range(3_600_000, 0),
  arguments: table,
});

const coordinate = v.pipe(v.number(), v.minValue(-1e7), v.maxValue(1e7));

const Design = v.object({
  vhosts: v.optional(v.pipe(v.array(v.string()), v.nonEmpty(), v.maxLength(1000)), ['/']),
  /** Those that are not the defaults. They are kept only to be exported, since an import into RabbitMQ resets them. */
  vhostSettings: list(VhostSettings, 1000),
  exchanges: list(Exchange, 10_000),
  queues: list(Queue, 10_000),
  bindings: list(Binding, 50_000),
  policies: list(Policy, 1000),
  producers: list(Producer, 200),
  consumers: list(Consumer, 200),
  /** Where nodes are, once one has been dragged. */
  pins: list(v.object({ vhost, id: v.string(), x: coordinate, y: coordinate }), 20_000),
});

export type Design = v.InferOutput<typeof Design>;
export type Draft = v.InferInput<typeof Design>;
export type ExchangeSpec = Design['exchanges'][number];
export type QueueSpec = Design['queues'][number];
export type BindingSpec = Design['bindings'][number];
export type ProducerSpec = Design['producers'][number];
export type ConsumerSpec = Design['consumers'][number];

/** Like Valibot's `parse`, with an error that says where the fault is. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new TypeError([v.getDotPath(issue), issue.message.slice(0, 200)].filter(Boolean).join(': '));
}

/** Checks a design, and fills in what it leaves out. */
export function parseDesign(input: unknown): Design {
  const design = parse(Design, input);
  for (const parts of [design.exchanges, design.queues, design.producers, design.consumers]) {
    const seen = new Set<string>();
    for (const part of parts) {
      if (seen.has(keyOf(part))) throw new TypeError(`The name '${part.name}' is taken`);
      seen.add(keyOf(part));
    }
  }
  return design;
}

export const keyOf = (part: { vhost: string; name: string }): string => JSON.stringify([part.vhost, part.name]);

/** The exchanges that every vhost has. */
export const isBuiltIn = (exchange: string): boolean => exchange === '' || exchange.startsWith('amq.');
