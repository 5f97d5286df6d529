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

export const partsSize = (view: DataView, head: number): number => view.getInt32(head + ALL);

/** The part of the bytes under `view` that is the body of the message at `head`. */
export function bodyAt(view: DataView, buffer: ArrayBufferLike, head: number): Uint8Array {
  const names = view.getUint8(head + EXCHANGE) + view.getUint8(head + ROUTING_KEY);
  const envelope = names + view.getInt32(head + PROPERTIES) + view.getInt32(head + NOTES);
  return new Uint8Array(buffer, head + HEAD_SIZE + envelope, partsSize(view, head) - envelope);
}

const keyStart = (bytes: Uint8Array, head: number): number => head + HEAD_SIZE + (bytes[head + EXCHANGE] as number);
const keyEnd = (bytes: Uint8Array, head: number): number =>
  keyStart(bytes, head) + (bytes[head + ROUTING_KEY] as number);

function propertiesAt(bytes: Uint8Array, head: number): Properties {
  const start = keyEnd(bytes, head);
  const end = start + i32At(bytes, head + PROPERTIES);
  const notes = i32At(bytes, head + NOTES);
  const originals = notes > 0 ? (readTable(new Reader(bytes, end, end + notes), notes) as Originals) : undefined;
  return readProperties(new Reader(bytes, start, end), originals);
}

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
    head: number,
    body: Uint8Array,
    tag: number,
    redelivered: boolean,
    recipient: Recipient,
  ) {
    this.#bytes = bytes;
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
    return decodeName(this.#bytes, this.#head + HEAD_SIZE, keyStart(this.#bytes, this.#head));
  }

  get routingKey(): string {
    return decodeName(this.#bytes, keyStart(this.#bytes, this.#head), keyEnd(this.#bytes, this.#head));
  }

  get properties(): Properties {
    this.#properties ??= propertiesAt(this.#bytes, this.#head);
    return this.#properties;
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
    return { ...envelope(this), properties: JSON.parse(JSON.stringify(this.properties, plainly)), ...body };
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    const text = this.text();
    return { ...envelope(this), properties: this.properties, body: text.includes('\uFFFD') ? this.body : text };
  }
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
