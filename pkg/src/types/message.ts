/** A value with its AMQP type spelt out, as in amqplib. Timestamps and decimals from the wire arrive in this form. */
export type TypedValue =
  | { '!': IntegerType | 'timestamp'; value: number | bigint }
  | { '!': 'float' | 'double' | 'float64'; value: number }
  | { '!': 'decimal'; value: { places: number; digits: number } };

type IntegerType = `${'' | 'unsigned'}${'byte' | 'short' | 'int'}` | 'long' | `${'' | 'u'}int${8 | 16 | 32}` | 'int64';

/** What a header or an argument can be. A field that is `undefined` is left out. */
export type FieldValue =
  | string
  | number
  | bigint
  | boolean
  | null
  | undefined
  | Date
  | Uint8Array
  | TypedValue
  | readonly FieldValue[]
  | FieldTable;

export interface FieldTable {
  [key: string]: FieldValue;
}

export type DeathReason = 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';

/** The times that a message was dead-lettered from one queue for one reason. */
export type Death = {
  count: number;
  reason: DeathReason;
  queue: string;
  /** Of the first time, in seconds since 1970. */
  time: { '!': 'timestamp'; value: number };
  /** Where it had been published to. */
  exchange: string;
  'routing-keys': string[];
  'original-expiration'?: string;
};

/** A message's headers, with the types of those that the broker adds. */
export interface MessageHeaders extends FieldTable {
  /** The latest first. */
  'x-death'?: Death[];
  'x-first-death-exchange'?: string;
  'x-first-death-queue'?: string;
  'x-first-death-reason'?: DeathReason;
  'x-last-death-exchange'?: string;
  'x-last-death-queue'?: string;
  'x-last-death-reason'?: DeathReason;
  /** How often a quorum queue has delivered it before. */
  'x-delivery-count'?: number;
  /** Its place in a stream. */
  'x-stream-offset'?: number;
}

/** AMQP's basic properties. */
export interface Properties {
  contentType?: string;
  contentEncoding?: string;
  /** Empty if the message has none. */
  headers: MessageHeaders;
  /** 2 for a persistent message. */
  deliveryMode?: number;
  priority?: number;
  correlationId?: string;
  replyTo?: string;
  /** The time to live, in milliseconds. */
  expiration?: string;
  messageId?: string;
  /** In seconds since 1970. */
  timestamp?: number;
  type?: string;
  /** On a connection's channel, it must be the user who logged in. */
  userId?: string;
  appId?: string;
  clusterId?: string;
}

/** Bytes, a string (sent as UTF-8), or any other JSON value (sent as `application/json`). */
export type Body = ArrayBufferView | ArrayBuffer | string | number | boolean | object | null;

export interface PublishOptions extends Partial<Omit<Properties, 'deliveryMode' | 'expiration' | 'headers'>> {
  headers?: FieldTable;
  deliveryMode?: number | boolean;
  /** The time to live, in milliseconds. */
  expiration?: string | number;
  /** Whether it survives a restart, in a durable queue. The default is true on a broker with storage. */
  persistent?: boolean;
  /** Throws 312 if no queue is reached, where otherwise the message is dropped. */
  mandatory?: boolean;
  /** More routing keys. */
  CC?: string | readonly string[];
  /** More routing keys, which consumers do not see. */
  BCC?: string | readonly string[];
}

export interface RequestOptions extends Omit<PublishOptions, 'replyTo'> {
  /** How long to wait for the reply, in milliseconds on the broker's clock. The default is 30,000. */
  timeout?: number;
}
