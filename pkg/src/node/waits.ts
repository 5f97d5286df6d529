// What a client's work can wait for, and how to tell that each kind of wait is over.
import type { ClientRequest } from 'node:http';
import type { CallStack } from './call-stack.ts';

/** What started the work. It is told of each thing that the work waits for. */
export interface Cause {
  readonly waits: Set<Wait>;
  /** If not, only its timers and requests are noted, which saves looking at call stacks. */
  readonly hasHandlers: boolean;
  /** False once nobody cares what comes of it. */
  isFollowed(): boolean;
  /** A wait has been added to an empty set. */
  onBusy(): void;
  onWaitOver(): void;
}

export interface Scope {
  readonly cause: Cause;
  /**
   * A `handler` was called for the bytes, so it is at work for as long as it awaits anything. The others were woken
   * by them, and may go back to awaiting the next message, so only their timers and requests count. Such code is
   * `woken` until it is seen to be the `application`'s and not a library's read loop, which calls handlers.
   */
  kind: 'handler' | 'woken' | 'application';
  /** It has turned out to be the test itself, or a loop that has gone on to its next message. */
  isIgnored: boolean;
}

/** Node has no public way to ask when a timer is due, what it will call, or whether it has been cleared. */
export interface Timer extends NodeJS.Timeout {
  readonly _destroyed: boolean;
  readonly _repeat: number | null;
  /** When it was set, in milliseconds since the process started. */
  readonly _idleStart: number;
  readonly _idleTimeout: number;
  readonly _onTimeout: (...args: unknown[]) => void;
  readonly _timerArgs: unknown[] | undefined;
}

export interface Wait {
  readonly scope: Scope;
  /** Counts up in the order that waits are made. */
  readonly serial: number;
  readonly kind: 'promise' | 'timer' | 'request';
  readonly what: string;
  readonly stack: CallStack | undefined;
  /** The async id of a timer or a request. */
  readonly id?: number;
  readonly timer?: Timer;
  /** Whether it has ended without calling back, as a cleared timer has. */
  isOver(): boolean;
}

/** The types of async resource that call back once and are then done. */
const REQUESTS = new Map([
  ['FSREQCALLBACK', 'a file'],
  ['FSREQPROMISE', 'a file'],
  ['FILEHANDLECLOSEREQ', 'a file'],
  ['GETADDRINFOREQWRAP', 'a DNS look-up'],
  ['GETNAMEINFOREQWRAP', 'a DNS look-up'],
  ['QUERYWRAP', 'a DNS look-up'],
  ['TCPCONNECTWRAP', 'a connection'],
  ['PIPECONNECTWRAP', 'a connection'],
]);

/**
 * Returns nothing for a resource that need never end, such as a socket or a handler's interval. An interval that a
 * disconnected client sets is its delay before it dials again, as in MQTT.js.
 */
export function describeResource(
  type: string,
  resource: object,
  { hasHandlers }: Cause,
): Pick<Wait, 'kind' | 'what' | 'timer' | 'isOver'> | undefined {
  if (type === 'Timeout' || type === 'Immediate') {
    const timer = resource as Timer;
    const isOver = (): boolean => timer._destroyed;
    if (type === 'Immediate') return { kind: 'request', what: 'a setImmediate', isOver };
    if (timer._repeat && hasHandlers) return undefined;
    return { kind: 'timer', what: `a timer of ${timer._idleTimeout} ms`, timer, isOver };
  }
  if (type === 'HTTPCLIENTREQUEST') {
    const { req } = resource as { req?: ClientRequest };
    return req && { kind: 'request', what: 'an HTTP response', isOver: () => req.destroyed };
  }
  // The jobs of `node:crypto`. One that ran synchronously has no `ondone`.
  if (type.endsWith('REQUEST') && !type.startsWith('HTTP')) {
    return { kind: 'request', what: 'node:crypto', isOver: () => !('ondone' in resource) };
  }
  const what = REQUESTS.get(type);
  return what === undefined ? undefined : { kind: 'request', what, isOver: () => false };
}
