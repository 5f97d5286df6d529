import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { PropertyWriter } from '../codec/properties.ts';
import { Shadow } from '../codec/shadow.ts';
import { encoder } from '../codec/text.ts';
import { Writer } from '../codec/writer.ts';
import { describe } from '../errors.ts';
import type { Core, Instance } from './core.ts';

/** What fits in one frame at RabbitMQ's `frame_max`, as a message's properties must. */
const MAX_TABLE = 131_072 - 20;
/** For a larger body, the core is asked for room. */
const MAX_SMALL_BODY = 8192;

/** The buffer in wasm's memory where a publish, or a table, is written for the core to read. */
export class Inbox {
  readonly #core: Core;
  readonly #memory: WebAssembly.Memory;
  readonly #scratch: number;
  readonly #size: number;
  readonly #isPersistent: boolean;
  #out!: Writer;
  #properties!: PropertyWriter;
  /** The names that the buffer starts with, which the next publish is likely to share. */
  #exchange: unknown = '';
  #routingKey: unknown = '';
  #queue: unknown = '';
  #queueLength = 0;
  readonly #shadow = new Shadow();
  /** Whether the last message's body was JSON. Undefined if its properties are no longer in the buffer. */
  #wasJson: boolean | undefined;
  #bodyStart = 0;
  #isWriting = false;

  /** Of the last message written: the lengths of its two names, a byte each, and of its other parts. */
  names = 0;
  properties = 0;
  notes = 0;
  length = 0;
  isMandatory = false;

  /** `isPersistent` is the default for messages that do not say. */
  constructor({ core, memory }: Instance, isPersistent: boolean) {
    this.#isPersistent = isPersistent;
    this.#core = core;
    this.#memory = memory;
    this.#size = core.inboxSize();
    this.#scratch = core.scratchOffset();
    this.#attach();
  }

  #attach(): void {
    const address = this.#core.inboxAddress();
    this.#out = new Writer(this.#memory.buffer, address, this.#size + check.MAX_NAME);
    this.#properties = new PropertyWriter(this.#out);
  }

  #writerAt(position: number): Writer {
    this.#wasJson = undefined;
    // Growing the memory empties every view of it.
    if (this.#out.bytes.length === 0) this.#attach();
    this.#out.position = position;
    this.#out.limit = position + MAX_TABLE;
    this.#properties.fields.takeOriginals();
    return this.#out;
  }

  /** Returns the table's length. */
  writeTable(table: unknown, what: string): number {
    if (table === undefined) return 0;
    if (this.#isWriting) throw reentered();
    const out = this.#writerAt(this.#scratch);
    this.#isWriting = true;
    try {
      this.#properties.fields.write(table, what);
    } finally {
      this.#isWriting = false;
    }
    return out.position - this.#scratch;
  }

  /** For `get`, in a place of its own after the rest. Returns the name's length. */
  writeQueue(name: unknown): number {
    if (name !== this.#queue) {
      if (this.#isWriting) throw reentered();
      const out = this.#writerAt(this.#size);
      this.#queue = Number.NaN;
      out.name(name, 'queue');
      [this.#queue, this.#queueLength] = [name, out.position - this.#size];
    }
    return this.#queueLength;
  }

  writeMessage(exchange: unknown, routingKey: unknown, body: unknown, options: unknown): void {
    // A `toJSON` may itself publish, so it runs before anything is written.
    const content = typeof body === 'string' || body instanceof Uint8Array ? body : asBytes(body);
    const payload = content ?? toJson(body);
    const isJson = content === undefined;
    if (this.#isWriting) throw reentered();
    this.#isWriting = true;
    try {
      const isSame = this.#shadow.repeats(options) && isJson === this.#wasJson && this.#out.bytes.length > 0;
      const { names } = this;
      if (exchange !== this.#exchange || routingKey !== this.#routingKey) this.#writeNames(exchange, routingKey);
      // Names of the same lengths have left the properties after them as they were.
      if (!isSame || names !== this.names) this.#writeProperties(options, isJson);
      this.#wasJson = isJson;
    } finally {
      this.#isWriting = false;
    }
    this.#writeBody(payload);
  }

  #writeProperties(options: unknown, isJson: boolean): void {
    const start = (this.names & 0xff) + (this.names >> 8);
    const out = this.#writerAt(start);
    this.#properties.write(options, isJson, this.#isPersistent);
    this.isMandatory = this.#properties.isMandatory;
    this.properties = out.position - start;
    const originals = this.#properties.fields.takeOriginals();
    if (originals) this.#properties.fields.write(originals, 'headers');
    this.notes = out.position - start - this.properties;
    this.#bodyStart = out.position;
  }

  #writeNames(exchange: unknown, routingKey: unknown): void {
    const isSameExchange = exchange === this.#exchange;
    const out = this.#writerAt(isSameExchange ? this.names & 0xff : 0);
    // If either is refused, what the buffer holds is no longer what these say.
    this.#exchange = this.#routingKey = Number.NaN;
    if (!isSameExchange) out.name(exchange, 'exchange');
    const split = out.position;
    out.name(routingKey, 'routingKey');
    this.names = split | ((out.position - split) << 8);
    this.#exchange = exchange;
    this.#routingKey = routingKey;
  }

  #writeBody(body: string | Uint8Array): void {
    const out = this.#out;
    const start = this.#bodyStart;
    out.position = start;
    if (typeof body === 'string' && body.length <= MAX_SMALL_BODY && out.text(body, start + MAX_SMALL_BODY)) {
      this.length = out.position;
      return;
    }
    const bytes = typeof body === 'string' ? encoder.encode(body) : body;
    this.length = start + bytes.length;
    if (bytes.length <= MAX_SMALL_BODY) {
      out.bytes.set(bytes, start);
    } else {
      const address = this.#core.reserveBody(start, bytes.length);
      if (address !== 0) new Uint8Array(this.#memory.buffer).set(bytes, address);
    }
  }
}

const reentered = (): Error => new TypeError('a getter in options, headers or arguments must not use the broker');

/** Refuses what `JSON.stringify` would turn into nothing, `null` or `{}` without a word. */
function toJson(body: unknown): string {
  const isValue = body === null || typeof body === 'boolean' || Number.isFinite(body);
  const isStructure = check.isRecord(body) || Array.isArray(body) || typeof Object(body).toJSON === 'function';
  let json: string | undefined;
  try {
    json = isValue || isStructure ? JSON.stringify(body) : undefined;
  } catch (cause) {
    throw new TypeError(`body cannot be sent as JSON: ${describe(cause)}`, { cause });
  }
  if (json === undefined) throw check.wrongType('body', 'bytes, a string or a JSON value', body);
  return json;
}
