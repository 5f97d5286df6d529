// A message's properties: sixteen flag bits, then each property whose bit is set.
import * as check from '../check.ts';
import type { Properties } from '../types/message.ts';
import { LastTable } from './last-table.ts';
import { type Originals, readTable } from './read-fields.ts';
import type { Reader } from './reader.ts';
import { FieldWriter } from './write-fields.ts';
import type { Writer } from './writer.ts';

/** In wire order. */
const PROPERTIES = [
  'contentType',
  'contentEncoding',
  'headers',
  'deliveryMode',
  'priority',
  'correlationId',
  'replyTo',
  'expiration',
  'messageId',
  'timestamp',
  'type',
  'userId',
  'appId',
  'clusterId',
] as const satisfies (keyof Properties)[];

/** An option's place is its index in a list of the properties, followed by the options that are not properties. */
const OPTIONS = [...PROPERTIES, 'persistent', 'mandatory', 'CC', 'BCC'] as const;

function placeOf(option: string): number {
  const place = (OPTIONS as readonly string[]).indexOf(option);
  if (place < 0) throw check.unknownOption(option, OPTIONS);
  return place;
}

const CONTENT_TYPE = placeOf('contentType');
const HEADERS = placeOf('headers');
const DELIVERY_MODE = placeOf('deliveryMode');
const PRIORITY = placeOf('priority');
const EXPIRATION = placeOf('expiration');
const TIMESTAMP = placeOf('timestamp');
const PERSISTENT = placeOf('persistent');
const MANDATORY = placeOf('mandatory');
const CC = placeOf('CC');
const BCC = placeOf('BCC');

/** The bit that stands for a place. Place 0 is the highest, so the top sixteen bits are the flags as AMQP sends them. */
const BITS = OPTIONS.length;
const bit = (place: number): number => 1 << (BITS - 1 - place);
const PROPERTY_BITS = -bit(PERSISTENT - 1);

const keys = check.listOf(check.name);

export class PropertyWriter {
  readonly #out: Writer;
  readonly fields: FieldWriter;
  /** Each option's value, by its place. Only those whose bit is set in `#given` are from this publish. */
  readonly #values: unknown[] = OPTIONS.map(() => undefined);
  #given = 0;
  #changes = 0;
  readonly #headers = new LastTable();
  /** The last options' keys and their places, in order. The next options are likely to have the same keys. */
  readonly #places = OPTIONS.map(() => 0);
  isMandatory = false;

  constructor(out: Writer) {
    this.#out = out;
    this.fields = new FieldWriter(out);
  }

  /** Takes in a publish's options, and returns whether they come to the same properties as the last. */
  gather(options: unknown, isJson: boolean): boolean {
    const before = this.#given;
    this.#given = this.#changes = 0;
    this.isMandatory = false;
    if (options !== undefined) this.#gather(check.record(options, 'options'));
    if (isJson && !this.#has(CONTENT_TYPE)) this.#set(CONTENT_TYPE, 'application/json');

    const isSame = this.#given === before && (this.#changes & ~bit(HEADERS)) === 0;
    if (!isSame) this.#headers.forget();
    return isSame && (!this.#has(HEADERS) || this.#headers.repeats(this.#values[HEADERS]));
  }

  /** Writes what was last gathered. */
  write(): void {
    // Code written for amqplib, which always sends a table, reads `properties.headers` without looking first.
    let remaining = (this.#given | bit(HEADERS)) & PROPERTY_BITS;
    this.#out.view.setUint16(this.#out.reserve(2), remaining >> (BITS - 16));
    while (remaining !== 0) {
      const place = Math.clz32(remaining) - (32 - BITS);
      remaining ^= bit(place);
      this.#property(place, this.#values[place]);
    }
  }

  #has(place: number): boolean {
    return (this.#given & bit(place)) !== 0;
  }

  #set(place: number, value: unknown): void {
    this.#given |= bit(place);
    if (this.#values[place] === value) return;
    this.#values[place] = value;
    this.#changes |= bit(place);
  }

  #gather(options: Record<string, unknown>): void {
    const places = this.#places;
    let index = 0;
    for (const key in options) {
      if (OPTIONS[places[index] as number] !== key) places[index] = placeOf(key);
      const place = places[index++] as number;
      const value = options[key];
      if (value !== undefined) this.#set(place, value);
    }
    if ((this.#given & ~PROPERTY_BITS) !== 0) this.#applyShorthands();
  }

  #applyShorthands(): void {
    if (this.#has(PERSISTENT)) this.#set(DELIVERY_MODE, check.flag(this.#values[PERSISTENT], 'persistent'));
    if (this.#has(MANDATORY)) this.isMandatory = check.flag(this.#values[MANDATORY], 'mandatory');
    if (this.#has(CC)) this.#addKeys('CC', this.#values[CC]);
    if (this.#has(BCC)) this.#addKeys('BCC', this.#values[BCC]);
  }

  #addKeys(header: string, value: unknown): void {
    const headers = this.#has(HEADERS) ? check.record(this.#values[HEADERS], 'headers') : {};
    this.#set(HEADERS, { ...headers, [header]: keys(typeof value === 'string' ? [value] : value, header) });
  }

  #property(place: number, value: unknown): void {
    const out = this.#out;
    const what = PROPERTIES[place] as string;
    if (place === HEADERS) {
      const start = out.beginLong();
      if (this.#has(HEADERS)) this.fields.write(value, what);
      out.endLong(start);
    } else if (place === DELIVERY_MODE && typeof value === 'boolean') {
      out.u8(value ? 2 : 1);
    } else if (place === DELIVERY_MODE || place === PRIORITY) {
      out.u8(check.octet(value, what));
    } else if (place === TIMESTAMP) {
      out.u64(check.count(value, what));
    } else {
      out.shortText(place === EXPIRATION && typeof value === 'number' ? String(check.count(value, what)) : value, what);
    }
  }
}

export function readProperties(reader: Reader, originals: Originals | undefined): Properties {
  // Each is named here, and not looked up in `PROPERTIES`, because a store by a computed key is several times slower.
  const flags = reader.u16();
  const properties = {} as Properties;
  if (flags & 0x8000) properties.contentType = reader.shortText();
  if (flags & 0x4000) properties.contentEncoding = reader.shortText();
  properties.headers = flags & 0x2000 ? readTable(reader, reader.u32(), originals) : {};
  if (flags & 0x1000) properties.deliveryMode = reader.u8();
  if (flags & 0x0800) properties.priority = reader.u8();
  if (flags & 0x0400) properties.correlationId = reader.shortText();
  if (flags & 0x0200) properties.replyTo = reader.shortText();
  if (flags & 0x0100) properties.expiration = reader.shortText();
  if (flags & 0x0080) properties.messageId = reader.shortText();
  if (flags & 0x0040) properties.timestamp = reader.u64();
  if (flags & 0x0020) properties.type = reader.shortText();
  if (flags & 0x0010) properties.userId = reader.shortText();
  if (flags & 0x0008) properties.appId = reader.shortText();
  if (flags & 0x0004) properties.clusterId = reader.shortText();
  return properties;
}
