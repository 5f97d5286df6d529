import type { wasm_bindgen } from '../generated/core.js';

/** Why the broker refused, as data: a `kind`, and the names and values that it is about. */
export type Reason = wasm_bindgen.Cause;
/** What is wrong with the value of an argument. */
export type Complaint = wasm_bindgen.Complaint;

/** A refusal by the broker. Its `message` is RabbitMQ's reply text, such as `NOT_FOUND - no queue 'x' in vhost '/'`. */
export class BrokerError extends Error {
  override readonly name: string = 'BrokerError';
  /** The AMQP reply code, such as 404 or 406. */
  readonly code: number;
  /** The same as `message`, for a program to act on or to translate. */
  readonly reason: Reason | undefined;

  constructor(code: number, message: string, options?: ErrorOptions & { reason?: Reason }) {
    super(message, options);
    this.code = code;
    this.reason = options?.reason;
  }
}

/** The core throws a refusal as a list. */
export type Refusal = [code: number, text: string, reason: Reason];

export const refusalError = ([code, text, reason]: Refusal): BrokerError => new BrokerError(code, text, { reason });

export const CHANNEL_ERROR = 504;
export const INTERNAL_ERROR = 541;

/** The core has trapped, and the broker has closed. Every later call throws the same error. */
export class BrokerFailure extends BrokerError {
  override readonly name = 'BrokerFailure';

  constructor(why: string, cause: unknown) {
    super(INTERNAL_ERROR, `INTERNAL_ERROR - the broker has stopped: ${why}`, { cause });
  }
}

export function closedError(what: 'broker' | 'connection' | 'channel', cause?: Error): BrokerError {
  const text = `CHANNEL_ERROR - the ${what} is closed`;
  const reason: Reason = { kind: what === 'channel' ? 'ChannelClosed' : 'ConnectionClosed' };
  return new BrokerError(CHANNEL_ERROR, cause ? `${text}, by ${cause.message}` : text, {
    reason,
    ...(cause && { cause }),
  });
}

/** Throws what handlers have thrown, if anything. */
export function throwAll(errors: ReadonlySet<unknown>): void {
  if (errors.size === 0) return;
  const [first] = errors;
  if (errors.size === 1) throw first;
  throw new AggregateError(errors, `${errors.size} errors, of which the first is ${describe(first)}`);
}

/** A value, short enough for an error message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  const kind = kindOf(value);
  return kind === 'Error' ? String(value) : `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

/** Unlike `instanceof`, this is right for values from another realm, as a test runner's are. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}
