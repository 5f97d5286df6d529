import type { AuditRule, Finding } from '../audit.ts';
import type { TraceEvent, TraceEventType } from '../trace.ts';
import type { Properties } from '../types/message.ts';

export type PropertiesPattern = { [Name in keyof Properties | 'persistent']?: unknown };

/**
 * What a message must have. Objects match by the fields that they name, and arrays item by item.
 * Any value may be a regular expression, or an asymmetric matcher such as `expect.any(String)`.
 */
export interface MessagePattern {
  exchange?: unknown;
  routingKey?: unknown;
  /** A string matches the text, bytes match the bytes, and any other value matches the JSON. */
  body?: unknown;
  headers?: object;
  /** Such as `{ persistent: true }`. */
  properties?: PropertiesPattern;
}

export interface Scope {
  /** The default is every vhost. */
  vhost?: string;
}

export interface Occurrences extends Scope {
  /** Exactly so many. The default is at least one. */
  times?: number;
}

export interface PublishedPattern extends MessagePattern, Occurrences {
  /** A queue that it was routed to. */
  queue?: string;
}

/** The exchange, key and headers are those that the message has after it is dead-lettered. */
export interface DeadLetteredPattern extends MessagePattern, Occurrences {
  /** The queue that it left. */
  queue?: string;
  reason?: 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';
}

export interface EventPattern extends MessagePattern, Occurrences {
  /** The default is `'published'`. */
  type?: TraceEventType;
  /** The queue that it happened in, or that the message was routed to. */
  queue?: string;
  reason?: TraceEvent['reason'];
}

/** Fits the findings that have all that it names. */
export type FindingPattern = Partial<Pick<Finding, 'rule' | 'vhost' | 'queue' | 'exchange'>>;

export interface AuditOptions {
  /** `'advice'` fails on advice too. The default is `'error'`. */
  level?: Finding['level'];
  /** The findings to let pass: whole rules, or those that fit a pattern. */
  ignore?: readonly (AuditRule | FindingPattern)[];
}

export type FaultKind = 'duplicate' | 'reorder' | 'nack' | 'disconnect' | 'restart';

/** What `expect(broker)` can do after `expect.extend(matchers)`. */
export interface BrokerMatchers<Result> {
  /** Such a message was published. It needs `{ history: true }`. */
  toHavePublished(pattern?: PublishedPattern): Result;
  /** The queue's ready messages are exactly these, in this order, or are so many. */
  toHaveQueued(queue: string, messages: readonly MessagePattern[] | number, scope?: Scope): Result;
  /** Such a message was dead-lettered. It needs `{ history: true }`. */
  toHaveDeadLettered(pattern?: DeadLetteredPattern): Result;
  /** Every delivery has been acknowledged or given back. */
  toHaveNoUnacked(scope?: Scope): Result;
  /** `audit` finds no error. */
  toPassAudit(options?: AuditOptions): Result;
}
