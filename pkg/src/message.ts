import type { Block } from './codec/block.ts';
import { exchangeAt, propertiesAt, routingKeyAt } from './codec/item.ts';
import type { JsonObject } from './types/inspection.ts';
import type { Properties } from './types/message.ts';
import { decoder, jsonDecoder } from './utf8.ts';

/** Who a message is delivered to. */
export interface Recipient {
  readonly consumerTag: string | undefined;
  /** The channel that it can be acknowledged on. */
  readonly channel: object | undefined;
}

export const NOBODY: Recipient = { consumerTag: undefined, channel: undefined };

/** A delivered message. Its names and properties are decoded when they are first read. */
export class Message {
  /** This delivery's own copy, which stays valid. Like a Node `Buffer`, it may be a view of a larger `ArrayBuffer`. */
  declare readonly body: Uint8Array;
  /** Its number on its channel. Zero for a message that was only looked at. */
  declare readonly deliveryTag: number;
  /** Whether it has been delivered before. */
  declare readonly redelivered: boolean;
  /** Undefined unless it came to a consumer. */
  declare readonly consumerTag: string | undefined;
  readonly #block: Block;
  readonly #head: number;
  readonly #recipient: Recipient;
  #properties: Properties | undefined;

  /** @internal */
  constructor(block: Block, head: number, body: Uint8Array, tag: number, redelivered: boolean, recipient: Recipient) {
    this.#block = block;
    this.#head = head;
    this.#recipient = recipient;
    this.body = body;
    this.deliveryTag = tag;
    this.redelivered = redelivered;
    this.consumerTag = recipient.consumerTag;
  }

  /** @internal The channel that `value` was delivered on, or `false` if it is not a message. */
  static channelOf(value: unknown): object | undefined | false {
    return typeof value === 'object' && value !== null && #recipient in value && value.#recipient.channel;
  }

  /** The exchange that it was published, or last dead-lettered, to. */
  get exchange(): string {
    return exchangeAt(this.#block, this.#head);
  }

  get routingKey(): string {
    return routingKeyAt(this.#block, this.#head);
  }

  get properties(): Properties {
    this.#properties ??= propertiesAt(this.#block, this.#head);
    return this.#properties;
  }

  /** The body as UTF-8. */
  text(): string {
    return decoder.decode(this.body);
  }

  /** The body as JSON. */
  json<T = unknown>(): T {
    return JSON.parse(jsonDecoder.decode(this.body));
  }

  /** Plain data. A body that is not text is in Base64, and `encoding` says so. */
  toJSON(): JsonObject {
    const text = this.text();
    const body: JsonObject = text.includes('\uFFFD')
      ? { body: toBase64(this.body), encoding: 'base64' }
      : { body: text };
    return { ...envelope(this), properties: JSON.parse(JSON.stringify(this.properties, plainly)), ...body };
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    const text = this.text();
    return { ...envelope(this), properties: this.properties, body: text.includes('\uFFFD') ? this.body : text };
  }
}

/** A message that is waiting in a queue. */
export interface PeekedMessage extends Message {
  /** The `id` of its trace events. */
  readonly traceId: number;
}

function envelope({ exchange, routingKey, deliveryTag, redelivered, consumerTag }: Message): JsonObject {
  return {
    exchange,
    routingKey,
    ...(deliveryTag > 0 && { deliveryTag }),
    redelivered,
    ...(consumerTag && { consumerTag }),
  };
}

function plainly(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  return value instanceof Uint8Array ? toBase64(value) : value;
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
