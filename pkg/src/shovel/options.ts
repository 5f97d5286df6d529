import * as check from '../check.ts';

/** Which broker an end of a shovel is on. With neither key it is the local broker's vhost `/`. */
export interface ShovelEnd {
  /** Another broker, such as `amqp://user:password@host:5672/vhost` or, in a browser, `wss://user:password@host/ws`. */
  url?: string;
  /** A vhost of the local broker. */
  vhost?: string;
}

export interface ShovelSource extends ShovelEnd {
  queue: string;
}

/** With no `queue` and no `exchange`, messages go to the queue that has the source's name. */
export interface ShovelTarget extends ShovelEnd {
  queue?: string;
  exchange?: string;
  /** With `exchange`. The default is each message's own. */
  routingKey?: string;
}

export interface CommonShovelOptions {
  from: ShovelSource;
  to: ShovelTarget;
  /** The most messages that are taken and not yet confirmed. The default is 1,000. */
  prefetch?: number;
  /** The wait after a failure, in milliseconds. It doubles with each failure in a row. The default is 100. */
  reconnectDelay?: number;
  /** The longest that the wait gets. The default is 5,000. */
  maxReconnectDelay?: number;
  /** Hears of each failure, after which the shovel tries again. By default the first of a run is a warning. */
  onError?: (error: Error) => unknown;
}

/** The URLs that a shovel can dial, with or without an `s` for TLS. */
type Scheme = 'amqp' | 'ws';

/** It is never quoted, as it may hold a password. */
function urlOf(scheme: Scheme): check.Check<string> {
  return (value, what) => {
    const text = check.secret(value, what);
    if (new RegExp(`^${scheme}s?://.`).test(text) && URL.canParse(text)) return text;
    throw new TypeError(`${what} must be ${scheme === 'ws' ? 'a' : 'an'} ${scheme}:// or ${scheme}s:// URL`);
  };
}

function end<End extends ShovelEnd>(
  value: End | undefined,
  what: string,
  scheme: Scheme,
  checks: check.Checks<Omit<End, keyof ShovelEnd>>,
): Partial<End> {
  if (typeof value !== 'object') throw new TypeError(`${what} must be an object, such as { url, queue }`);
  const checked = check.options<End>(value, { url: urlOf(scheme), vhost: check.name, ...checks } as check.Checks<End>);
  if (checked.url && checked.vhost !== undefined)
    throw new TypeError(`${what} has a url, so its vhost goes in the url`);
  return checked;
}

export const COMMON_CHECKS: check.Checks<CommonShovelOptions> = {
  from: check.anything,
  to: check.anything,
  prefetch: check.integer(1, 0xffff),
  reconnectDelay: check.integer(1, check.MAX_DELAY),
  maxReconnectDelay: check.integer(1, check.MAX_DELAY),
  onError: check.callback,
};

/** Checks the two ends, and fills in the defaults. */
export function settingsOf(
  {
    from: source,
    to: target,
    prefetch = 1000,
    reconnectDelay = 100,
    maxReconnectDelay = Math.max(reconnectDelay, 5000),
    onError,
  }: Partial<CommonShovelOptions>,
  scheme: Scheme = 'amqp',
) {
  const given = end(source, 'from', scheme, { queue: check.name });
  const from = { ...given, queue: check.name(given.queue, 'from.queue') };
  const to = end(target, 'to', scheme, { queue: check.name, exchange: check.name, routingKey: check.name });
  if (to.exchange === undefined) {
    if (to.routingKey !== undefined) throw new TypeError('to.routingKey needs to.exchange');
    to.queue ??= from.queue;
  } else if (to.queue !== undefined) {
    throw new TypeError('to takes a queue or an exchange, not both');
  }
  if (to.queue === from.queue && to.url === from.url && (to.vhost ?? '/') === (from.vhost ?? '/')) {
    throw new RangeError('from and to are the same queue');
  }
  return { from, to, prefetch, reconnectDelay, maxReconnectDelay, onError };
}

export type Settings = ReturnType<typeof settingsOf>;
