// The graph, the charts, the log and the inspector know a broker only as a `Source`.
import type { BindingInfo, ConnectionInfo, Explanation, JsonObject, QueueInfo, TraceEvent } from 'leveret';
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
}

/** A trace event as plain data. */
export interface Happening extends Omit<TraceEvent, 'message' | 'reason'> {
  message: MessageData;
  reason?: string;
  /** The producer or the consumer that took part. */
  actor?: NodeId;
  /** Of `unroutable`: whether it is known to have gone back to its producer. */
  returned?: boolean;
}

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
  connections?: ConnectionInfo[];
  /** How much of a recording has been played, from 0 to 1. */
  progress?: number;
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

export interface Source {
  readonly kind: 'simulation' | 'replay' | 'live';
  readonly vhosts: string[];
  readonly vhost: string;
  /** The time of events from which the log counts. */
  readonly start: number;
  /** A source without one goes at its own pace. */
  readonly clock?: Clock;
  listener: (event: Happening) => void;
  read(): Snapshot;
  peek(queue: string, limit: number): Promise<MessageData[]>;
  explain?(message: Outgoing): Explained;
  publish?(message: Outgoing, body: string): Promise<void>;
  purge?(queue: string): Promise<void>;
  close(): void;
}

export function totalsOf(queues: QueueInfo[], published: number): Totals {
  const sum = (count: (queue: QueueInfo) => number) => queues.reduce((total, queue) => total + count(queue), 0);
  return {
    published,
    acked: sum((queue) => queue.counters.acked),
    ready: sum((queue) => queue.ready),
    unacked: sum((queue) => queue.unacked),
  };
}
