import type { QueueType } from './options.ts';

export type Json = string | number | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** A plain-data view of a broker at one moment. */
export interface Inspection {
  totals: Totals;
  vhosts: VhostInfo[];
  exchanges: ExchangeInfo[];
  queues: QueueInfo[];
  bindings: BindingInfo[];
  connections: ConnectionInfo[];
  channels: ChannelInfo[];
  consumers: ConsumerInfo[];
  shovels: ShovelInfo[];
}

export interface Totals {
  /** The broker's time, in milliseconds since 1970. */
  now: number;
  published: number;
  unroutable: number;
  ready: number;
  unacked: number;
  memoryUsed: number;
  memoryLimit: number;
  /** Why publishers are blocked, if they are. */
  blockedBy: string | null;
  /** The same, for a program. `'fault'` is `faults.block()`. */
  alarm: 'memory' | 'disk' | 'fault' | null;
}

export interface VhostInfo {
  name: string;
  defaultQueueType: QueueType;
  description: string;
  tags: string[];
}

interface Declared {
  vhost: string;
  name: string;
  durable: boolean;
  autoDelete: boolean;
  arguments: JsonObject;
  policy: string | null;
}

export interface ExchangeInfo extends Declared {
  type: string;
  internal: boolean;
  /** From its arguments or its policy. */
  alternateExchange: string | null;
  published: number;
  /** How many messages a delayed-message exchange is holding. */
  delayed: number;
}

export interface QueueInfo extends Declared {
  type: QueueType;
  exclusive: boolean;
  operatorPolicy: string | null;
  /** What its policy and its operator policy say together. */
  policyDefinition: JsonObject;
  /** Each setting that is in effect, by its key in a policy, and where it comes from. */
  settings: Record<string, { value: Json; from: 'argument' | 'policy' | 'operator-policy' | 'default' }>;
  /** From its arguments or its policy. */
  deadLetterExchange: string | null;
  deadLetterRoutingKey: string | null;
  ready: number;
  readyBytes: number;
  unacked: number;
  /** Messages that wait for a delayed retry, and so are neither ready nor unacknowledged. */
  delayed: number;
  consumers: number;
  /** Since it was declared, or the broker started. */
  counters: Record<'published' | 'delivered' | 'acked' | 'requeued' | 'deadLettered' | 'dropped', number>;
}

export interface BindingInfo {
  vhost: string;
  source: string;
  destination: string;
  destinationType: 'queue' | 'exchange';
  routingKey: string;
  arguments: JsonObject;
}

export interface ConnectionInfo {
  id: number;
  /** `client -> server` for a socket. Empty for one made by `connect`. */
  name: string;
  /** Such as `AMQP 0-9-1`, `STOMP 1.2` or `Web MQTT 5.0`, which is over WebSocket. `Direct 0-9-1` for one made by `connect`. */
  protocol: string;
  vhost: string;
  user: string;
  openedAt: number;
  channels: number;
  clientProperties: JsonObject;
  /** Of all its channels, those that have closed included. */
  counters: ChannelInfo['counters'];
}

export interface ChannelInfo {
  connection: number;
  number: number;
  vhost: string;
  prefetch: number;
  globalPrefetch: number;
  consumers: number;
  unacked: number;
  /** Publishes whose confirm has yet to be sent. */
  unconfirmed: number;
  confirm: boolean;
  transactional: boolean;
  /** Since it was opened. */
  counters: Record<'published' | 'delivered' | 'acked', number>;
}

export interface ConsumerInfo {
  consumerTag: string;
  vhost: string;
  queue: string;
  /** Zero for the broker's own consumers. */
  connection: number;
  channel: number;
  prefetch: number;
  unacked: number;
  /** How long it may hold a message, in milliseconds, if there is a limit. */
  ackTimeout: number | null;
  /** When it got the oldest of those, in the broker's time. Null if that is not among its channel's oldest 1,000. */
  unackedSince: number | null;
  noAck: boolean;
  exclusive: boolean;
  /** False while it waits to be the single active consumer. */
  active: boolean;
  arguments: JsonObject;
}

/** A shovel that a parameter defines. */
export interface ShovelInfo {
  vhost: string;
  name: string;
  /** One that has `'terminated'` starts again after its `reconnect-delay`, if it can run at all. */
  state: 'starting' | 'running' | 'terminated';
  /** What keeps it from moving messages. */
  reason: string | null;
  /** When it came into its state, in milliseconds since 1970. */
  since: number;
  moved: number;
  /** Its URIs, with no login or options, unless its parameter cannot be read. */
  from: string | null;
  to: string | null;
}

/** RabbitMQ's `definitions.json`. */
export interface Definitions
  extends Record<
    | 'users'
    | 'vhosts'
    | 'permissions'
    | 'topic_permissions'
    | 'global_parameters'
    | 'parameters'
    | 'policies'
    | 'exchanges'
    | 'queues'
    | 'bindings',
    JsonObject[]
  > {
  rabbitmq_version: string;
}
