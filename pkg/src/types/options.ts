import type { FieldTable } from './message.ts';

export type ExchangeType =
  | 'direct'
  | 'fanout'
  | 'topic'
  | 'headers'
  | 'x-delayed-message'
  | 'x-consistent-hash'
  | 'x-local-random'
  | 'x-modulus-hash';
export type QueueType = 'classic' | 'quorum' | 'stream';

export type AuthMechanism = 'PLAIN' | 'AMQPLAIN' | 'ANONYMOUS';

export type RabbitMQRelease = '3.13' | '4.2' | '4.3';

/** RabbitMQ's `deprecated_features.permit.*` switches. One that is left out is as the release has it. */
export interface PermitDeprecated {
  /** Queues that are neither durable nor exclusive. 4.3 denies them. */
  transient_nonexcl_queues?: boolean;
  /** A prefetch for a whole channel. 4.3 takes it as one for each consumer. */
  global_qos?: boolean;
  /** `x-queue-master-locator` and its policy key. 4.3 denies them, and 3.13 has no such switch. */
  queue_master_locator?: boolean;
  /** The `ha-` keys of policies, which only 3.13 has. */
  classic_queue_mirroring?: boolean;
}

/** RabbitMQ's `mqtt.*` settings, with the same defaults. */
export interface MqttOptions {
  /** Whether a client may connect with no login, as the broker's `anonymousLogin`. The default is true. */
  allowAnonymous?: boolean;
  /** With false, a publish or a subscription that is not permitted fails, and the connection goes on. */
  disconnectOnUnauthorized?: boolean;
  /** For a client whose user name is not `vhost:user`. The default is `/`. */
  vhost?: string;
  /** The topic exchange that everything goes through. The default is `amq.topic`. */
  exchange?: string;
  /** How many QoS 1 messages a client may have to acknowledge at a time. The default is 10. */
  prefetch?: number;
  /** The longest that a session outlives its connection, in seconds, or `Infinity`. The default is a day. */
  maxSessionExpiry?: number;
  /** The most bytes in a CONNECT. The default is 64 KiB. */
  maxConnectSize?: number;
  /** The most bytes in any other packet. The default is 16 MiB. */
  maxPacketSize?: number;
  /** How many topic aliases a client may set. The default is 16. */
  topicAliasMaximum?: number;
  /** For the QoS 1 subscriptions of sessions that outlive their connections. The default is `'classic'`. */
  durableQueueType?: 'classic' | 'quorum';
}

export interface BrokerOptions {
  /** The release of RabbitMQ to behave as. The default is `'4.2'`. */
  rabbitmq?: RabbitMQRelease;
  /** Turns RabbitMQ's deprecated features on or off. */
  permitDeprecated?: PermitDeprecated;
  /** RabbitMQ's `definitions.json` to start from, as an object, text or bytes. */
  definitions?: object | string;
  /** `'system'`, the default, follows a test runner's fake timers. `'manual'` moves only by `advance`. */
  clock?: 'system' | 'manual';
  /** Keeps what happens to messages, for `history()`: the last 10,000 events, or as many as given. */
  history?: boolean | number;
  /** Makes generated names repeatable, and starts a manual clock at 2025-01-01. */
  seed?: number;
  /** The bytes that messages may take before publishers are blocked. The default is 1 GiB, and the most is 2 GiB. */
  memoryLimit?: number;
  /** What declaring a queue or an exchange again with other settings does: 406, the default, or nothing. */
  redeclare?: 'refuse' | 'ignore';
  /** The most bytes in a message's body, up to 512 MiB. The default is 16 MiB, or 128 MiB as RabbitMQ 3.13. */
  maxMessageSize?: number;
  /** How long a connection's consumer may hold a delivery, in milliseconds. The default is 30 minutes. */
  consumerTimeout?: number;
  /** The heartbeat interval that AMQP clients are offered, in seconds. The default is 60, and zero offers none. */
  heartbeat?: number;
  /** The most bytes in an AMQP frame. The default is 128 KiB. */
  frameMax?: number;
  /** The most channels on one connection. The default is 2,047. */
  channelMax?: number;
  /** The most connections of clients. The default, and the most, is 65,536. */
  maxConnections?: number;
  /** For queues declared without a type, in vhosts that have no default of their own. The default is `'classic'`. */
  defaultQueueType?: QueueType;
  /** The users that log in from this machine only. The default is `['guest']`. */
  loopbackUsers?: readonly string[];
  /** Who a client that gives no login is. The default is `guest`, and `false` keeps such clients out. */
  anonymousLogin?: { username: string; password: string } | false;
  /** How AMQP clients may log in. The default is all three ways. */
  authMechanisms?: readonly AuthMechanism[];
  /** The rules for MQTT clients. */
  mqtt?: MqttOptions;
  stomp?: StompOptions;
}

/** RabbitMQ's `stomp.*` settings. */
export interface StompOptions {
  /** For a CONNECT with no `login`. The default is `guest`. */
  defaultUser?: string;
  /** For a CONNECT with no `passcode`. The default is `guest`. */
  defaultPass?: string;
  /** For a CONNECT with no `host`. The default is `/`. */
  defaultVhost?: string;
  /** The exchange behind `/topic` destinations. The default is `amq.topic`. */
  defaultTopicExchange?: string;
  /** For a NACK with no `requeue` header. The default is `true`. */
  defaultNackRequeue?: boolean;
  /** Whether a client may leave out CONNECT, and be the default user. The default is `false`. */
  implicitConnect?: boolean;
  /** Whether CONNECTED leaves out its `server` header. The default is `false`. */
  hideServerInfo?: boolean;
  /** The most bytes in a client's frame. The default is 4 MiB. */
  maxFrameSize?: number;
}

export interface ConnectOptions {
  /** The default is `/`. */
  vhost?: string;
  /** The default is `guest`. */
  username?: string;
  /** The default is `guest`. */
  password?: string;
}

export interface ExchangeOptions {
  /** Whether it survives a restart. The default is true. */
  durable?: boolean;
  /** Deletes it when its last binding goes. */
  autoDelete?: boolean;
  /** Only other exchanges can send to it. */
  internal?: boolean;
  /** Gets the messages that match none of its bindings. */
  alternateExchange?: string;
  arguments?: FieldTable;
}

export interface QueueOptions {
  /** Whether it survives a restart. The default is true. */
  durable?: boolean;
  /** Only this connection can use it, and it goes with the connection. */
  exclusive?: boolean;
  /** Deletes it when its last consumer goes. */
  autoDelete?: boolean;
  /** The default is the vhost's, which is `'classic'` unless set. */
  type?: QueueType;
  /** How long a message may wait, in milliseconds. */
  messageTtl?: number;
  /** Deletes the queue when it has been unused for this many milliseconds. */
  expires?: number;
  /** Gets the messages that are rejected, expire or overflow. */
  deadLetterExchange?: string;
  /** Replaces the routing key of those messages. */
  deadLetterRoutingKey?: string;
  /** The most ready messages. */
  maxLength?: number;
  /** The most bytes in the bodies of ready messages. */
  maxLengthBytes?: number;
  /** What happens at a limit. The default is `'drop-head'`. */
  overflow?: 'drop-head' | 'reject-publish' | 'reject-publish-dlx';
  /** Makes a classic queue a priority queue, with levels from 0 to this. */
  maxPriority?: number;
  /** How often a quorum queue redelivers a message before it gives up. Since 4.0 the default is 20, and -1 is no limit. */
  deliveryLimit?: number;
  /** RabbitMQ's `x-` arguments. The options above take the place of theirs. */
  arguments?: FieldTable;
}

export interface ConsumeOptions {
  /** Counts a message as acknowledged once it is delivered. */
  noAck?: boolean;
  /** The most unacknowledged messages, in place of the channel's `prefetch`. Zero is no limit; a stream needs one. */
  prefetch?: number;
  /** Refuses every other consumer of the queue. */
  exclusive?: boolean;
  /** Consumers of a lower priority get messages only while this one has no room. */
  priority?: number;
  consumerTag?: string;
  /** Where to start in a stream. The default is `'next'`. */
  offset?: 'first' | 'last' | 'next' | number | Date;
  arguments?: FieldTable;
  /** Called if the broker ends the consumer, as when its queue is deleted. */
  onCancel?: () => unknown;
}

export interface VhostOptions {
  /** For queues declared without a type. The default is the broker's. */
  defaultQueueType?: QueueType;
  description?: string;
  tags?: readonly string[];
}

/** Regular expressions for the names that a user may use in each way. `'.*'` is all, and `''` is none. */
export interface Permissions {
  configure: string;
  write: string;
  read: string;
}

/**
 * Regular expressions for the routing keys that a user may publish with and bind with, on one topic exchange. In them
 * `{username}`, `{vhost}` and an MQTT client's `{client_id}` stand for those.
 */
export interface TopicPermissions {
  exchange: string;
  write: string;
  read: string;
}

export interface Policy {
  /** A regular expression for the names that it applies to. */
  pattern: string;
  /** Such as `{ 'max-length': 1000 }`. */
  definition: FieldTable;
  /** The default is `'all'`. */
  applyTo?: 'all' | 'exchanges' | 'queues' | 'classic_queues' | 'quorum_queues' | 'streams';
  /** Of the policies that match a name, only the highest applies. The default is 0. */
  priority?: number;
  /** An operator policy caps what arguments and ordinary policies ask for. */
  operator?: boolean;
  /** The default is `/`. */
  vhost?: string;
}
