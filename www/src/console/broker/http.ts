// One request to the HTTP API of the broker that serves the page.
import type { Reason } from 'leveret';
import { toJson } from '../../design/json.ts';
import { describeReason, TranslatedError } from '../../text/errors.ts';
import { w } from '../text/words.ts';

export interface Request {
  method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  query?: Record<string, string | number | boolean>;
  body?: unknown;
  signal?: AbortSignal;
  /** The milliseconds that the answer may take to begin. */
  patience?: number;
}

/** The broker answered, and said no. */
export class Refused extends TranslatedError {
  readonly status: number;
  /** It was the login that failed, as opposed to a permission. */
  readonly isOfLogin: boolean;
  /** The password was right, but no tag lets the user in here. */
  readonly lacksTag: boolean;

  constructor(status: number, { error, reason, detail }: { error?: string; reason?: string; detail?: Reason }) {
    super(() => (detail ? describeReason(detail) : (w().statuses[status] ?? describeReason(undefined))), reason);
    this.status = status;
    this.lacksTag = reason === 'Not management user';
    this.isOfLogin = error === 'not_authorized' || this.lacksTag;
  }
}

const PATIENCE = 10_000;

/** A browser resolves `.` and `..` however they are encoded, so the broker also takes them after a `$`. */
const segmentOf = (name: string): string => (/^\.\.?$/.test(name) ? `$${name}` : encodeURIComponent(name));

/** The default exchange has no name, so paths and permissions give it one. */
export const exchangeIn = (name: string): string => name || 'amq.default';

export const basic = (user: string, password: string): string =>
  `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;

export async function send(authorization: string, path: string[], request: Request = {}): Promise<Response> {
  const { method = 'GET', query = {}, body, signal, patience = PATIENCE } = request;
  const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), patience);
  try {
    const response = await fetch(`api/${path.map(segmentOf).join('/')}${search.size > 0 ? `?${search}` : ''}`, {
      method,
      body: body === undefined ? undefined : toJson(body),
      signal: AbortSignal.any(signal ? [signal, impatience.signal] : [impatience.signal]),
      // With credentials, a 401 would open the browser's own login box.
      credentials: 'omit',
      cache: 'no-store',
      headers: { authorization, 'content-type': 'application/json' },
    });
    // What is not JSON is a proxy's answer, and counts as none.
    if (!response.ok) throw new Refused(response.status, await response.json());
    return response;
  } catch (error) {
    if (error instanceof Refused) throw error;
    throw new TranslatedError(() => (method === 'GET' || path[0] === 'login' ? w().noAnswer : w().noAnswerToChange));
  } finally {
    clearTimeout(timer);
  }
}
