import { BrokerError, type Reason } from '../errors.ts';

const TEXTS = {
  OUTCOME_UNKNOWN: 'the tab that held the store did not answer, so this call may or may not have taken effect',
  NO_HOLDER: 'no tab could open the store, so this call was not made',
  STALE_DELIVERY: 'this message came before a takeover, and is back in its queue',
};

/** A call on a shared broker was interrupted by a change of holder. The broker did not refuse it. */
export class TakeoverError extends Error {
  override readonly name = 'TakeoverError';
  /** With `'OUTCOME_UNKNOWN'` the call may have taken effect. With the others it has not. */
  readonly code: keyof typeof TEXTS;

  constructor(code: keyof typeof TEXTS) {
    super(TEXTS[code]);
    this.code = code;
  }
}

/** An error as it goes between tabs. A structured clone would drop its `code` and its `reason`. */
export interface PackedError {
  readonly name: string;
  readonly message: string;
  readonly code?: unknown;
  readonly reason?: Reason | undefined;
}

export function packError(error: unknown): PackedError {
  const { name, message, code, reason } = error as PackedError;
  return { name, message, code, reason };
}

export function unpackError({ name, message, code, reason }: PackedError): Error {
  if (typeof code === 'number') return new BrokerError(code, message, { reason });
  if (name === 'TypeError') return new TypeError(message);
  if (name === 'RangeError') return new RangeError(message);
  return Object.assign(new Error(message), { name });
}
