import { asBytes } from '../codec/bytes.ts';
import { kindOf } from '../errors.ts';
import { CloseCode, chooseSubprotocol, needsSubprotocol, protocolOffered } from '../net/web-messages.ts';
import { asText, encoder } from '../utf8.ts';
import { Link, type Outgoing } from './link.ts';
import { protocolAt, readUrl } from './url.ts';

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 } as const;
const { CONNECTING, OPEN, CLOSING, CLOSED } = STATES;
const EVENT_TYPES = ['open', 'message', 'error', 'close'];
const MAX_REASON = 123;
/** A token, as HTTP defines one. */
const SUBPROTOCOL = /^[\w!#$%&'*+.^`|~-]+$/;

// Taken together, because an `EventTarget` of jsdom's refuses an `Event` of Node's.
const { Event, EventTarget, MessageEvent } = globalThis;
/** Node has none before version 23. */
const CloseEvent =
  globalThis.CloseEvent ??
  class extends Event {
    constructor(type: string, details: CloseEventInit) {
      super(type);
      Object.assign(this, details);
    }
  };

export interface SocketOptions {
  /** With none, it is refused. */
  readonly broker: object | undefined;
  readonly grace?: number;
}

/** A `WebSocket`, as the WHATWG standard describes one, whose server is a broker in the page. */
export class PageSocket extends EventTarget {
  readonly #url: URL;
  readonly #link: Link;
  readonly #handlers = new Map<string, EventListener>();
  #state: number = CONNECTING;
  #hasOpened = false;
  #subprotocol = '';
  #binaryType: BinaryType = 'blob';
  #sentTooLate = 0;

  static {
    for (const holder of [PageSocket, PageSocket.prototype]) Object.assign(holder, STATES);
    Object.defineProperty(PageSocket.prototype, Symbol.toStringTag, { value: 'WebSocket' });
    for (const type of EVENT_TYPES) {
      Object.defineProperty(PageSocket.prototype, `on${type}`, {
        configurable: true,
        get(this: PageSocket) {
          return this.#handlers.get(type) ?? null;
        },
        set(this: PageSocket, handler: unknown) {
          this.#setHandler(type, handler);
        },
      });
    }
  }

  constructor(given: unknown, protocols: string | Iterable<string> | undefined, { broker, grace }: SocketOptions) {
    super();
    const url = readUrl(given);
    if (!url) throw new DOMException(`'${given}' is not a WebSocket's URL`, 'SyntaxError');
    this.#url = url;
    const offered = readSubprotocols(protocols);
    const protocol = protocolAt(url) ?? protocolOffered(offered);
    const chosen = protocol && chooseSubprotocol(protocol, offered);
    // A browser gives up on a server that takes none of its offers.
    const isAgreed = chosen || (offered.length === 0 && !(protocol && needsSubprotocol(protocol)));
    this.#link = new Link(
      { broker: isAgreed ? broker : undefined, url, protocol, grace },
      {
        onOpen: () => this.#onOpen(chosen ?? ''),
        onMessage: (bytes, mayBeText) => this.#onMessage(bytes, mayBeText),
        onClose: (code, reason) => this.#onClose(code, reason),
      },
    );
  }

  get url(): string {
    return this.#url.href;
  }

  get readyState(): number {
    return this.#state;
  }

  get protocol(): string {
    return this.#subprotocol;
  }

  get extensions(): string {
    return '';
  }

  get bufferedAmount(): number {
    return this.#link.unsent + this.#sentTooLate;
  }

  get binaryType(): BinaryType {
    return this.#binaryType;
  }

  set binaryType(type: BinaryType) {
    if (type === 'blob' || type === 'arraybuffer') this.#binaryType = type;
  }

  send(data: unknown): void {
    if (this.#state === CONNECTING) throw new DOMException('the WebSocket is still connecting', 'InvalidStateError');
    const message = outgoing(data);
    if (this.#state === OPEN) this.#link.send(message);
    else this.#sentTooLate += message.size;
  }

  close(givenCode?: unknown, givenReason: unknown = ''): void {
    const [code, reason] = [givenCode === undefined ? undefined : Math.round(Number(givenCode)), String(givenReason)];
    if (code !== undefined && code !== CloseCode.normal && !(code >= 3000 && code <= 4999)) {
      throw new DOMException(`a close code must be 1000, or from 3000 to 4999, not ${code}`, 'InvalidAccessError');
    }
    if (encoder.encode(reason).length > MAX_REASON) {
      throw new DOMException(`a close reason must be at most ${MAX_REASON} bytes`, 'SyntaxError');
    }
    if (this.#state >= CLOSING) return;
    this.#state = CLOSING;
    if (this.#hasOpened) this.#link.close(code ?? (reason ? CloseCode.normal : CloseCode.noStatus), reason);
    else this.#link.abort();
  }

  #onOpen(subprotocol: string): void {
    if (this.#state !== CONNECTING) return;
    this.#state = OPEN;
    this.#hasOpened = true;
    this.#subprotocol = subprotocol;
    this.dispatchEvent(new Event('open'));
  }

  #onMessage(bytes: Uint8Array, mayBeText: boolean): void {
    if (this.#state !== OPEN) return;
    const data = (mayBeText ? asText(bytes) : undefined) ?? this.#asBinary(bytes);
    this.dispatchEvent(new MessageEvent('message', { data, origin: this.#url.origin }));
  }

  #asBinary(bytes: Uint8Array): Blob | ArrayBuffer {
    // Clients test it with `instanceof`, and under jsdom the global `ArrayBuffer` may not be that of a typed array.
    const buffer = new ArrayBuffer(bytes.length);
    new Uint8Array(buffer).set(bytes);
    return this.#binaryType === 'blob' ? new Blob([buffer]) : buffer;
  }

  #onClose(code: number, reason: string): void {
    this.#state = CLOSED;
    if (!this.#hasOpened) this.dispatchEvent(new Event('error'));
    const wasClean = this.#hasOpened && code !== CloseCode.abnormal;
    this.dispatchEvent(new CloseEvent('close', { code: wasClean ? code : CloseCode.abnormal, reason, wasClean }));
  }

  /** A handler keeps its place among the listeners for as long as there is one. */
  #setHandler(type: string, handler: unknown): void {
    if (typeof handler === 'function') {
      this.#handlers.set(type, handler as EventListener);
      this.addEventListener(type, this.#callHandler);
    } else {
      this.#handlers.delete(type);
      this.removeEventListener(type, this.#callHandler);
    }
  }

  readonly #callHandler = (event: Event): void => this.#handlers.get(event.type)?.call(this, event);
}

function readSubprotocols(given: string | Iterable<string> = []): string[] {
  const offered =
    Symbol.iterator in Object(given) && typeof given !== 'string' ? Array.from(given, String) : [`${given}`];
  const wrong = offered.find((each, index) => !SUBPROTOCOL.test(each) || offered.indexOf(each) < index);
  if (wrong !== undefined) throw new DOMException(`the subprotocol '${wrong}' is invalid or repeated`, 'SyntaxError');
  return offered;
}

function outgoing(data: unknown): Outgoing {
  if (['Blob', 'File'].includes(kindOf(data))) {
    return {
      bytes: readBlob(data as Blob).then((buffer) => new Uint8Array(buffer)),
      size: (data as Blob).size,
      isText: false,
    };
  }
  const binary = asBytes(data);
  // A copy, since the caller may use its buffer again at once.
  const bytes = binary ? new Uint8Array(binary) : encoder.encode(String(data));
  return { bytes, size: bytes.length, isText: !binary };
}

async function readBlob(blob: Blob): Promise<ArrayBuffer> {
  if (blob.arrayBuffer) return blob.arrayBuffer();
  // jsdom's can be read in no other way.
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as ArrayBuffer);
    reader.onerror = () => reject(reader.error);
    reader.readAsArrayBuffer(blob);
  });
}
