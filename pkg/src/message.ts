import { readProperties } from './codec/properties.ts';
import { type Originals, readTable } from './codec/read-fields.ts';
import { i32At, Reader } from './codec/reader.ts';
import { decodeName, decoder } from './codec/text.ts';
import type { JsonObject } from './types/inspection.ts';
import type { Properties } from './types/message.ts';

/** A message as the core writes it starts with the lengths of its parts, at these offsets. The parts follow. */
const EXCHANGE = 0;
const ROUTING_KEY = 1;
const PROPERTIES = 2;
const NOTES = 6;
const ALL = 10;
export const HEAD_SIZE = 14;

export const partsSize = (bytes: Uint8Array, head: number): number => i32At(bytes, head + ALL);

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
  readonly #bytes: Uint8Array;
  readonly #head: number;
  readonly #recipient: Recipient;
  #properties: Properties | undefined;

  /** @internal */
  constructor(
    bytes: Uint8Array,
    buffer: ArrayBufferLike,
    head: number,
    tag: number,
    redelivered: boolean,
    recipient: Recipient,
  ) {
    this.#bytes = bytes;
    this.#head = head;
    this.#recipient = recipient;
    const start = this.#propertiesStart + i32At(bytes, head + PROPERTIES) + i32At(bytes, head + NOTES);
    this.body = new Uint8Array(buffer, start, head + HEAD_SIZE + partsSize(bytes, head) - start);
    this.deliveryTag = tag;
    this.redelivered = redelivered;
    this.consumerTag = recipient.consumerTag;
  }

  /** @internal The channel that `value` was delivered on, or `false` if it is not a message. */
  static channelOf(value: unknown): object | undefined | false {
    return typeof value === 'object' && value !== null && #recipient in value && value.#recipient.channel;
  }

  get #keyStart(): number {
    return this.#head + HEAD_SIZE + (this.#bytes[this.#head + EXCHANGE] as number);
  }

  get #propertiesStart(): number {
    return this.#keyStart + (this.#bytes[this.#head + ROUTING_KEY] as number);
  }

  /** The exchange that it was published, or last dead-lettered, to. */
  get exchange(): string {
    return decodeName(this.#bytes, this.#head + HEAD_SIZE, this.#keyStart);
  }

  get routingKey(): string {
    return decodeName(this.#bytes, this.#keyStart, this.#propertiesStart);
  }

  get properties(): Properties {
    this.#properties ??= this.#readProperties();
    return this.#properties;
  }

  #readProperties(): Properties {
    const start = this.#propertiesStart;
    const end = start + i32At(this.#bytes, this.#head + PROPERTIES);
    const notes = i32At(this.#bytes, this.#head + NOTES);
    const originals =
      notes > 0 ? (readTable(new Reader(this.#bytes, end, end + notes), notes) as Originals) : undefined;
    return readProperties(new Reader(this.#bytes, start, end), originals);
  }

  /** The body as UTF-8. */
  text(): string {
    return decoder.decode(this.body);
  }

  /** The body as JSON. */
  json<T = unknown>(): T {
    return JSON.parse(this.text().replace(/^\uFEFF/, ''));
  }

  /** Plain data. A body that is not text is in Base64, and `encoding` says so. */
  toJSON(): JsonObject {
    const text = this.text();
    const body: JsonObject = text.includes('\uFFFD')
      ? { body: toBase64(this.body), encoding: 'base64' }
      : { body: text };
    return { ...this.#envelope(), properties: JSON.parse(JSON.stringify(this.properties, plainly)), ...body };
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    const text = this.text();
    return { ...this.#envelope(), properties: this.properties, body: text.includes('\uFFFD') ? this.body : text };
  }

  #envelope(): JsonObject {
    const { exchange, routingKey, deliveryTag, redelivered, consumerTag } = this;
    return {
      exchange,
      routingKey,
      ...(deliveryTag > 0 && { deliveryTag }),
      redelivered,
      ...(consumerTag && { consumerTag }),
    };
  }
}

function plainly(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  return value instanceof Uint8Array ? toBase64(value) : value;
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
