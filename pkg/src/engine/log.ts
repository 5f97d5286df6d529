import { printable, withoutPasswords } from '../log/text.ts';
import { WORDING } from '../log/wording.ts';
import type { LogDetails, LogEvent, LogLevel } from '../types/log.ts';
import type { Boundary } from './boundary.ts';
import type { ErrorRoute, Listener } from './error-route.ts';

type Entry = LogDetails & { event: keyof typeof WORDING };

/** A reason can quote a client's header. */
const MAX_REASON = 512;
/** How RabbitMQ's refusals quote a frame that they cannot read, which may hold a password or a body. */
const QUOTED_BYTES = /(?<=octets = |cannot decode (?=<<)|interpret command ).*/s;

/** Gives the core's log entries, and the host's own, to those who listen. With no listener, nothing is kept. */
export class Log {
  readonly #boundary: Boundary;
  readonly #errors: ErrorRoute;
  readonly #listeners = new Set<Listener<LogEvent>>();
  #hasFailed = false;

  constructor(boundary: Boundary, errors: ErrorRoute) {
    this.#boundary = boundary;
    this.#errors = errors;
  }

  add(listener: Listener<LogEvent>): void {
    this.#boundary.call((core) => core.keepLog(true));
    this.#listeners.add(listener);
  }

  remove(listener: Listener<LogEvent>): void {
    this.#listeners.delete(listener);
    this.#boundary.inBackground(() => this.#boundary.wasm.core.keepLog(this.#listeners.size > 0));
  }

  /** Logs something that the core does not see. */
  write(level: LogLevel, event: string, message: string, details?: LogDetails): void {
    if (this.#listeners.size === 0) return;
    this.flush();
    const time = this.#boundary.isOpen ? this.#boundary.call((core) => core.now()) : Date.now();
    this.#tell(level, message, { time, event, ...details });
  }

  /** Logs one of the core's kinds of entry, for a client that the core has not seen. */
  writeEntry({ reason, ...rest }: Entry): void {
    const entry = { ...rest, reason: reason?.slice(0, MAX_REASON) };
    const [level, message] = WORDING[entry.event](entry);
    this.write(level, entry.event, message, entry);
  }

  /** Logs why the broker cannot go on. What fails after that is only a consequence. */
  writeFailure(event: 'storage-failed' | 'broker-failed', { message }: Error): void {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.write('error', event, message, { reason: message });
  }

  /** Gives out all that the core has. */
  flush(): void {
    this.#boundary.inBackground(() => this.announce(Infinity));
  }

  /** Gives out up to `most` of the core's entries. */
  announce(most: number): void {
    for (let count = 0; count < most && this.#listeners.size > 0 && this.#boundary.isOpen; count++) {
      const fields: Record<string, unknown> | null = this.#boundary.wasm.core.nextLogEntry();
      if (!fields) return;
      const entry = Object.fromEntries(Object.entries(fields).filter(([key, value]) => isKnown(key, value))) as Entry;
      if (entry.reason) entry.reason = entry.reason.replace(QUOTED_BYTES, '…');
      this.#tell(...WORDING[entry.event](entry), entry);
    }
  }

  #tell(level: LogLevel, message: string, details: LogDetails): void {
    const event = { level, message: printable(withoutPasswords(message)), ...details } as LogEvent;
    if (event.reason) event.reason = withoutPasswords(event.reason);
    for (const listener of [...this.#listeners]) this.#errors.guard(listener, event);
  }
}

/** The core has no id for a shovel's connection, and no peer for one in this process. */
const isKnown = (key: string, value: unknown): boolean =>
  key === 'connection' || key === 'peer' ? Boolean(value) : value !== null;
