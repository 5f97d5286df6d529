import type { TraceEvent } from '../trace.ts';

/** Something that the handler of a client in this process is still waiting for. */
export interface Unfinished {
  /** The `delivered` events of the messages that it may be for. A client gets several at once, so it is one of these. */
  readonly deliveries: readonly TraceEvent[];
  /** A timer or a request ends by itself. A promise may be waiting for the broker or the test. */
  readonly isPromise: boolean;
  /** Such as "a timer of 400 ms". */
  readonly what: string;
}

/** Sees into the handlers of clients in this process. Only Node can, so `intercept` and `listen` supply it. */
export interface HandlerWatch {
  /** It lasts until each function that this has returned has been called. */
  retain(): () => void;
  /** Runs `push`, which gives bytes to the connection of that name, and follows the work that they start. */
  deliver(connection: string, push: () => void): void;
  /** Runs `tell`, which tells a client that it has lost its connection, and follows what it does to come back. */
  disconnect(tell: () => void): void;
  /** Runs the broker's own code, so that it does not count as the work of the handler that called it. */
  outside<T>(action: () => T): T;
  /** Whoever calls `idle` is the test, and must not be waited for. */
  ignoreCaller(): void;
  /** Once a message is acked, a timer counts only if it is at most `horizon` milliseconds long. */
  unfinished(horizon: number): Unfinished[];
  /** Whether a socket, a request, or a timer that was set since the watch began could run code within `ms`. */
  mayWakeWithin(ms: number): boolean;
  /** Has the first timer that a disconnected client has set fire now. Resolves with whether there was one. */
  skipReconnectDelay(): Promise<boolean>;
  /** Clears all such timers. */
  cancelReconnects(): void;
  /** Has each interval that the application has set tick once now, since one may be what looks after its connection. */
  tickIntervals(): void;
}
