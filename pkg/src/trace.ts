import { EventType } from '../generated/core.js';
import * as check from './check.ts';
import type { Message } from './message.ts';

export type TraceEventType =
  | 'published'
  | 'routed'
  | 'unroutable'
  | 'delayed'
  | 'delivered'
  | 'acked'
  | 'requeued'
  | 'rejected'
  | 'expired'
  | 'dead-lettered'
  | 'dropped';

/** By the core's code for each. Its `DeadLettered` is `'dead-lettered'` here. */
export const EVENT_TYPES = Object.values(EventType)
  .filter((name) => typeof name === 'string')
  .map((name) => name.replace(/\B[A-Z]/g, '-$&').toLowerCase() as TraceEventType);

/** One step of the route that a message took. */
export interface Hop {
  exchange: string;
  via: 'binding' | 'default' | 'alternate';
  bindingKey?: string;
  destination: string;
  destinationType: 'queue' | 'exchange';
}

/** One thing that happened to one message. */
export interface TraceEvent {
  type: TraceEventType;
  /** The broker's time, in milliseconds since 1970. */
  time: number;
  /** The same for all that comes of one publish, in every queue and through dead-lettering. */
  id: number;
  vhost: string;
  /** As it was at the time. In a `dead-lettered` event it has its new exchange, key and `x-death`. */
  message: Message;
  /** Where it happened. */
  queue?: string;
  /** The `id` of the connection that published or was delivered to, unless that was the broker itself. */
  connection?: number;
  consumerTag?: string;
  /** Of `delivered`. */
  redelivered?: boolean;
  /** Of `dead-lettered` and `dropped`. */
  reason?:
    | 'rejected'
    | 'expired'
    | 'maxlen'
    | 'delivery_limit'
    | 'refused'
    | 'cycle'
    | 'purged'
    | 'deleted'
    | 'restart';
  /** Of `routed`: the queues reached. */
  queues?: readonly string[];
  /** Of `routed`: how. */
  hops?: readonly Hop[];
}

/** An event must match all that is given. */
export interface HistoryFilter {
  type?: TraceEventType | readonly TraceEventType[];
  id?: number;
  vhost?: string;
  /** What happened in this queue, or was routed to it. */
  queue?: string;
  exchange?: string;
  routingKey?: string;
}

export function matcherFor(filter: HistoryFilter | undefined): (event: TraceEvent) => boolean {
  const types = check.listOf(check.oneOf(...EVENT_TYPES));
  const { type, id, vhost, queue, exchange, routingKey } = check.options(filter, {
    type: (value, what) => types([value].flat(), what),
    id: check.count,
    vhost: check.name,
    queue: check.name,
    exchange: check.name,
    routingKey: check.name,
  });
  return (event) =>
    (type === undefined || type.includes(event.type)) &&
    (id === undefined || event.id === id) &&
    (vhost === undefined || event.vhost === vhost) &&
    (queue === undefined || event.queue === queue || event.queues?.includes(queue) === true) &&
    (exchange === undefined || event.message.exchange === exchange) &&
    (routingKey === undefined || event.message.routingKey === routingKey);
}
