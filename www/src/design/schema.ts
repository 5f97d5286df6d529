// What the user builds. It is all that is saved or shared, so it has no place for users, passwords or URIs.
import type { RabbitMQRelease } from 'leveret';
import * as v from 'valibot';
import { Mistake } from './mistake.ts';
import { choice, list, longText, name, number, parse, record, shortText, table } from './parse.ts';

const MAX_RATE = 10_000;
const HOUR = 3_600_000;
/** RabbitMQ's longest time to live: ten years. */
const MAX_TTL = 315_360_000_000;
export const MAX_BYTES = 20_000_000;
export const BEHAVIOURS = ['ack', 'fail', 'reject', 'hold', 'crash', 'reply', 'noAck'] as const;
export const RELEASES = ['3.13', '4.2', '4.3'] as const satisfies RabbitMQRelease[];
export const DEFAULT_RELEASE = '4.2';
/** How long a consumer that crashes stays away, in milliseconds. */
export const RESTART_TIME = 2000;
/** What a consumer that replies puts before the body of the request. */
export const REPLY_PREFIX = 're: ';

const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const range = (max: number, fallback: number) => v.optional(number(0, max), fallback);
const parts = <Item extends v.GenericSchema>(item: Item, max: number) => v.optional(list(item, max), []);
const vhost = v.optional(v.string(), '/');
const named = { vhost, name: v.pipe(name, shortText) };

const fromFile = {
  /** Its entry in the file that was opened, if that is not just what the page would write. */
  written: v.optional(record),
  /** It cannot be declared here, as an exchange of a plugin's type cannot. It is kept to be exported. */
  isInert: v.optional(v.boolean()),
};
const declared = { ...named, durable: flag(true), autoDelete: flag(false), arguments: table, ...fromFile };

const VhostSettings = v.object({
  vhost,
  defaultQueueType: choice(['classic', 'quorum', 'stream']),
  description: v.string(),
  tags: v.array(v.string()),
});

const Exchange = v.object({
  ...declared,
  // A file may list the default exchange, which has no name.
  name: shortText,
  type: v.optional(shortText, 'direct'),
  internal: flag(false),
});

/** With no `x-queue-type` it is classic, whatever its vhost's default. */
const Queue = v.object({
  ...declared,
  exclusive: flag(false),
  /** The type that the file gave it without an `x-queue-type`. */
  impliedType: v.optional(v.string()),
});

const Binding = v.object({
  vhost,
  source: shortText,
  destination: shortText,
  destinationType: v.optional(choice(['queue', 'exchange']), 'queue'),
  routingKey: v.optional(shortText, ''),
  arguments: table,
  ...fromFile,
});

const Policy = v.object({
  ...named,
  pattern: v.string(),
  definition: table,
  applyTo: v.optional(choice(['all', 'exchanges', 'queues', 'classic_queues', 'quorum_queues', 'streams']), 'all'),
  priority: v.optional(v.number(), 0),
  operator: flag(false),
});

const TEXTS = ['contentType', 'contentEncoding', 'correlationId', 'replyTo', 'messageId', 'type', 'userId', 'appId'];
const octet = number(0, 255, true);
/** Text is checked once `{n}` has been filled in, by the broker. */
const expiration = v.lazy((value) => (typeof value === 'string' ? shortText : number(0, MAX_TTL, true)));

const Properties = v.partial(
  v.strictObject({
    ...v.entriesFromList([...TEXTS, 'clusterId'], v.nullable(shortText)),
    ...v.entriesFromList(['persistent', 'mandatory'], v.nullable(v.boolean())),
    ...v.entriesFromList(['CC', 'BCC'], v.nullable(v.union([shortText, v.array(shortText)]))),
    headers: v.nullable(record),
    deliveryMode: v.nullable(v.union([v.boolean(), octet])),
    priority: v.nullable(octet),
    expiration: v.nullable(expiration),
    timestamp: v.nullable(number(0, Number.MAX_SAFE_INTEGER, true)),
  }),
);

const Producer = v.object({
  vhost,
  name,
  exchange: v.nullish(shortText, null),
  /** Used in turn. */
  keys: v.optional(v.pipe(list(shortText, 1000), v.nonEmpty()), ['']),
  /** Messages a second. */
  rate: range(MAX_RATE, 1),
  /** `{n}` is the message's number, here and in properties. */
  body: v.optional(longText(100_000), 'message {n}'),
  headers: table,
  properties: table,
  mandatory: flag(false),
});

const Consumer = v.object({
  ...named,
  queue: v.nullish(shortText, null),
  workTime: range(HOUR, 500),
  prefetch: v.optional(number(0, 65_535, true), 1),
  behaviour: v.optional(choice(BEHAVIOURS), 'ack'),
  /** The percentage of messages on which it fails or crashes. */
  failures: range(100, 25),
  requeue: flag(false),
  /** How long it waits before it subscribes, in milliseconds. */
  joinsAfter: range(HOUR, 0),
  arguments: table,
});

/** What a definitions file had that the page does not edit. */
const File = v.object({
  /** The file without its exchanges, queues and bindings, or anything that may hold a secret. */
  rest: table,
  /** What was dropped for that reason. Users are counted, and never named. */
  leftOut: v.array(v.object({ section: v.string(), count: v.number(), names: v.array(v.string()) })),
});

const coordinate = number(-1e7, 1e7);

const Design = v.object({
  rabbitmq: v.optional(choice(RELEASES), DEFAULT_RELEASE),
  vhosts: v.optional(v.pipe(list(v.string(), 1000), v.nonEmpty()), ['/']),
  /** Those that are not the defaults. They are kept only to be exported, since an import into RabbitMQ resets them. */
  vhostSettings: parts(VhostSettings, 1000),
  exchanges: parts(Exchange, 10_000),
  queues: parts(Queue, 10_000),
  bindings: parts(Binding, 50_000),
  policies: parts(Policy, 1000),
  producers: parts(Producer, 200),
  consumers: parts(Consumer, 200),
  /** Where nodes are, once one has been dragged. */
  pins: parts(v.object({ vhost, id: v.string(), x: coordinate, y: coordinate }), 20_000),
  file: v.optional(File),
});

export type Design = v.InferOutput<typeof Design>;
export type Draft = v.InferInput<typeof Design>;
export type Release = Design['rabbitmq'];
export type ExchangeSpec = Design['exchanges'][number];
export type QueueSpec = Design['queues'][number];
export type BindingSpec = Design['bindings'][number];
export type ProducerSpec = Design['producers'][number];
export type ConsumerSpec = Design['consumers'][number];
export type LeftOut = v.InferOutput<typeof File>['leftOut'][number];

const WithProperties = v.object({ producers: v.array(v.object({ properties: Properties })) });

/** Checks a design, and fills in what it leaves out. */
export function parseDesign(input: unknown): Design {
  const design = parse(Design, input);
  // Checked apart, so that properties stay in the order that the user wrote them in.
  parse(WithProperties, design);
  for (const all of [design.exchanges, design.queues, design.producers, design.consumers]) {
    const seen = new Set<string>();
    for (const part of all) {
      if ('isInert' in part && part.isInert) continue;
      if (part.name === '') parse(name, part.name);
      if (seen.has(keyOf(part))) throw new Mistake({ kind: 'name-taken', name: part.name });
      seen.add(keyOf(part));
    }
  }
  return design;
}

export const keyOf = (part: { vhost: string; name: string }): string => JSON.stringify([part.vhost, part.name]);

/** The exchanges that every vhost has. */
export const isBuiltIn = (exchange: string): boolean => exchange === '' || exchange.startsWith('amq.');

/** The parts that the page's broker can have. */
export const active = <Part extends { isInert?: boolean }>(all: Part[]): Part[] =>
  all.filter(({ isInert }) => !isInert);
