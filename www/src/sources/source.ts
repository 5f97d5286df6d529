// The graph, the charts, the log and the inspector know a broker only as a `Source`.
import type { BindingInfo, Explanation, JsonObject, TraceEvent } from 'leveret';
import type { Finding } from 'leveret/testing';
import type { NodeId } from '../design/kinds.ts';
import type { Link, Node } from './nodes.ts';

/** What `Message.toJSON` gives. */
export interface MessageData {
  exchange: string;
  routingKey: string;
  properties: JsonObject;
  body: string;
  encoding?: 'base64';
  truncated?: boolean;
  /** Of a peeked message: the `id` of its events. */
  traceId?: number;
}

/** A trace event as plain data. */
export interface TracedEvent extends Omit<TraceEvent, 'message' | 'reason'> {
  message: MessageData;
  reason?: string;
  /** The producer or the consumer that took part. */
  actor?: NodeId;
  /** Of `unroutable`: whether it is known to have gone back to its producer. */
  returned?: boolean;
}

/** A queue or an exchange has deleted itself. */
export interface Deletion {
  type: 'gone';
  time: number;
  name: string;
  absence: 'expired' | 'auto-deleted';
}

/** Something that `explore` made go wrong. */
export interface Fault {
  type: 'fault';
  time: number;
  kind: string;
  /** The test kit's own account, in English. */
  text?: string;
  id?: number;
  queue?: string;
  connection?: number;
  lost?: string;
}

export type SourceEvent = TracedEvent | Deletion | Fault;

export const isOfMessage = <Given extends SourceEvent>(event: Given): event is Given & TracedEvent =>
  'message' in event;

const ROUTINE = ['published', 'routed', 'delayed', 'delivered', 'acked'];

export const isTrouble = ({ type }: SourceEvent): boolean => !ROUTINE.includes(type);

export interface Totals {
  published: number;
  acked: number;
  ready: number;
  unacked: number;
}

/** One vhost at one moment. */
export interface Snapshot {
  /** Milliseconds since the source started. */
  elapsed: number;
  nodes: Node[];
  bindings: BindingInfo[];
  /** Routes that no declaration shows, such as those through the default exchange. */
  links: Link[];
  totals: Totals;
  /** One message in this many is traced. */
  every: number;
  /** How many of a recording's events have been played. */
  played?: number;
}

export interface Outgoing {
  exchange: string;
  routingKey: string;
  headers: JsonObject;
}

export type Explained = Pick<Explanation, 'queues' | 'steps'>;

/** Times are in milliseconds. A wait is undefined if nothing is to come. */
export interface Clock {
  readonly elapsed: number;
  /** It may stop short, rather than hold up the page. */
  advance(ms: number): Promise<void>;
  untilNextEvent(): number | undefined;
  untilNextExpiry(): number | undefined;
}

/** A run whose events are all known beforehand. */
export interface Recording {
  readonly timeline: SourceEvent[];
  /** Why the test failed. */
  readonly failure?: string;
  /** Goes to where this many events have been played. The listener hears only the last of them. */
  seek(played: number): void;
}

/** A name or a binding key that a search can find. */
export interface Term {
  vhost: string;
  text: string;
}

export interface Source {
  readonly kind: 'simulation' | 'replay' | 'live';
  readonly vhosts: string[];
  readonly vhost: string;
  /** The time of events from which the log counts. */
  readonly start: number;
  /** A source without one goes at its own pace. */
  readonly clock?: Clock;
  readonly recording?: Recording;
  listener: (event: SourceEvent) => void;
  read(): Snapshot;
  peek?(queue: string, limit: number): MessageData[];
  /** Of every vhost. */
  terms?(): Term[];
  /** Of every vhost. */
  audit?(): Finding[];
  explain?(message: Outgoing): Explained;
  publish?(message: Outgoing, body: string): void;
  purge?(queue: string): void;
  close(): void;
}
