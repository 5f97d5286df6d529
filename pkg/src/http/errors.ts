import type { BrokerError, Reason } from '../errors.ts';

/** A refusal, as the management API words it: a status, and `{ error, reason }`. */
export class HttpError extends Error {
  readonly status: number;
  readonly error: string;
  readonly headers: Record<string, string>;
  /** The broker's reason as data, if it was the broker that refused. */
  readonly detail?: Reason | undefined;

  constructor(status: number, error: string, reason: string, headers: Record<string, string> = {}) {
    super(reason);
    this.status = status;
    this.error = error;
    this.headers = headers;
  }
}

export const badRequest = (reason: string): HttpError => new HttpError(400, 'bad_request', reason);
export const notAuthorised = (reason: string): HttpError => new HttpError(401, 'not_authorised', reason);
export const notFound = (): HttpError => new HttpError(404, 'Object Not Found', 'Not Found');

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw notFound();
  return value;
}

/** By name, since the broker may be from the package's other build, with its own classes. */
export const isRefusal = (error: unknown): error is BrokerError => Object(error).name === 'BrokerError';

export function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  const { name, message } = error as Error;
  if (isRefusal(error)) return Object.assign(fromRefusal(error), { detail: error.reason });
  // These are what the broker's methods throw for a wrong argument.
  if (name === 'TypeError' || name === 'RangeError' || name === 'URIError') return badRequest(message);
  return new HttpError(500, 'internal_server_error', message);
}

function fromRefusal({ code, message, reason: cause }: BrokerError): HttpError {
  // The API shows the reply text without the name of its code.
  const reason = message.replace(/^[A-Z_]+ - /, '');
  if (code === 403 || code === 530) return notAuthorised(reason);
  if (code === 404) return new HttpError(404, 'not_found', reason);
  // A deprecated feature has the code of a broker's failure, though it is the request that is at fault.
  if ((cause?.kind === 'InEntry' ? cause.refusal : cause)?.kind === 'DeprecatedFeature') return badRequest(reason);
  const isUnavailable = code === 320 || code === 504 || code === 541 || cause?.kind === 'TooManyListings';
  if (isUnavailable) return new HttpError(503, 'service_unavailable', reason);
  return badRequest(reason);
}
