import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { toJson } from '../codec/json.ts';
import { PropertyWriter } from '../codec/properties.ts';
import { Writer } from '../codec/writer.ts';
import { encoder } from '../utf8.ts';
import type { Core } from './core.ts';

/** What fits in one frame at RabbitMQ's `frame_max`, as a message's properties must. */
const MAX_TABLE = 131_072 - 20;
/** For a larger body, the core is asked for room. */
const MAX_SMALL_BODY = 8192;
const NOWHERE = -1;

/** The buffer in wasm's memory where a publish, or a table, is written for the core to read. */
export class Inbox {
  readonly #core: Core;
  readonly #memory: WebAssembly.Memory;
  readonly #scratch: number;
  readonly #size: number;
  #out!: Writer;
  #queueOut!: Writer;
  #properties!: PropertyWriter;
  /** The names that the buffer starts with, which the next publish is likely to share. */
  #exchange: unknown = '';
  #routingKey: unknown = '';
  #queue: unknown;
  /** Where the last message's properties are, unless they have been written over. */
  #propertiesStart = NOWHERE;
  #bodyStart = 0;
  #isWriting = false;

  /** The lengths of the parts of the last message written, and of the whole. */
  exchangeLength = 0;
  routingKeyLength = 0;
  propertiesLength = 0;
  /** The notes say which headers to turn back into dates and the like. Wire clients never get them. */
  notesLength = 0;
  length = 0;
  isMandatory = false;
  /** Changes whenever the properties do, so that the core need not check the same ones again. */
  edition = 0;

  constructor(core: Core, memory: WebAssembly.Memory) {
    this.#core = core;
    this.#memory = memory;
    this.#size = core.inboxSize();
    this.#scratch = core.scratchOffset();
    this.#attach();
  }

  #attach(): void {
    const address = this.#core.inboxAddress();
    this.#out = new Writer(this.#memory.buffer, address, this.#size);
    this.#queueOut = new Writer(this.#memory.buffer, address + this.#size, check.MAX_NAME);
    this.#properties = new PropertyWriter(this.#out);
    this.#queue = Number.NaN;
    this.#propertiesStart = NOWHERE;
  }

  /** Growing the memory empties every view of it. */
  #reattach(): void {
    if (this.#out.bytes[0] === undefined) this.#attach();
  }

  #writerAt(position: number): Writer {
    this.#out.begin(position, MAX_TABLE);
    this.#properties.fields.takeOriginals();
    this.#propertiesStart = NOWHERE;
    return this.#out;
  }

  /** Returns the table's length. */
  writeTable(table: unknown, what: string): number {
    if (table === undefined) return 0;
    if (this.#isWriting) throw reentered();
    this.#reattach();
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
      this.#reattach();
      this.#queue = Number.NaN;
      this.#queueOut.position = 0;
      this.#queueOut.name(name, 'queue');
      this.#queue = name;
    }
    return this.#queueOut.position;
  }

  writeMessage(exchange: unknown, routingKey: unknown, body: unknown, options: unknown): void {
    // A `toJSON` may itself publish, so it runs before anything is written.
    const content = typeof body === 'string' ? body : asBytes(body);
    const payload = content ?? toJson(body);
    if (this.#isWriting) throw reentered();
    this.#reattach();
    if (exchange !== this.#exchange || routingKey !== this.#routingKey) this.#writeNames(exchange, routingKey);
    this.#writeProperties(options, content === undefined);
    if (typeof payload === 'string') this.#writeText(payload);
    else this.#writeBytes(payload);
  }

  #writeNames(exchange: unknown, routingKey: unknown): void {
    const out = this.#out;
    const isSameExchange = exchange === this.#exchange;
    const propertiesStart = this.#propertiesStart;
    // If either name is refused, the buffer no longer holds what these say.
    this.#exchange = this.#routingKey = Number.NaN;
    this.#propertiesStart = NOWHERE;
    out.position = isSameExchange ? this.exchangeLength : 0;
    if (!isSameExchange) out.name(exchange, 'exchange');
    this.exchangeLength = out.position;
    out.name(routingKey, 'routingKey');
    this.routingKeyLength = out.position - this.exchangeLength;
    this.#exchange = exchange;
    this.#routingKey = routingKey;
    if (out.position === propertiesStart) this.#propertiesStart = propertiesStart;
  }

  #writeProperties(options: unknown, isJson: boolean): void {
    const isIntact = this.#propertiesStart !== NOWHERE;
    const start = this.exchangeLength + this.routingKeyLength;
    this.#propertiesStart = NOWHERE;
    this.#isWriting = true;
    try {
      if (!this.#properties.gather(options, isJson) || !isIntact) this.#encode(start);
    } finally {
      this.#isWriting = false;
    }
    this.#propertiesStart = start;
    this.isMandatory = this.#properties.isMandatory;
  }

  #encode(start: number): void {
    const out = this.#writerAt(start);
    const { fields } = this.#properties;
    this.edition = (this.edition + 1) & 0x3fff_ffff;
    this.#properties.write();
    this.propertiesLength = out.position - start;
    const originals = fields.takeOriginals();
    if (originals) fields.write(originals, 'headers');
    this.notesLength = out.position - start - this.propertiesLength;
    this.#bodyStart = out.position;
  }

  #writeText(body: string): void {
    const out = this.#out;
    out.position = this.#bodyStart;
    if (body.length <= MAX_SMALL_BODY && out.text(body)) this.length = out.position;
    else this.#writeBytes(encoder.encode(body));
  }

  #writeBytes(body: Uint8Array): void {
    const { length } = body;
    this.length = this.#bodyStart + length;
    if (length <= MAX_SMALL_BODY) {
      this.#out.bytes.set(body, this.#bodyStart);
    } else {
      const address = this.#core.reserveBody(this.#bodyStart, length);
      if (address !== 0) new Uint8Array(this.#memory.buffer).set(body, address >>> 0);
    }
  }
}

const reentered = (): Error => new TypeError('a getter in options, headers or arguments must not use the broker');
