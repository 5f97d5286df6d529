import * as check from './check.ts';
import type { Batch } from './engine/batch.ts';
import { type Message, NOBODY } from './message.ts';

/** In the order of the codes that `src/wasm/events.rs` gives them. */
const TYPES = [
  'published',
  'routed',
  'unroutable',
  'delayed',
  'delivered',
  'acked',
  'requeued',
  'rejected',
  'expired',
  'dead-lettered',
  'dropped',
] as const;

/** How an event gives a name. Between these is "the same as the last". */
const ABSENT = 0;
const NEW = 2;

export type TraceEventType = (typeof TYPES)[number];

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

interface Route {
  readonly queues: readonly string[];
  readonly hops: readonly Hop[];
}

/** An event leaves out the message, the names and the route that it shares with those before it. */
export function readEvents(batch: Batch, visit: (event: TraceEvent) => void): void {
  let message!: Message;
  let route!: Route;
  const names = ['', '', ''];
  const readName = (which: number): string => {
    const presence = batch.u8();
    if (presence === NEW) names[which] = batch.shortText();
    return presence === ABSENT ? '' : (names[which] as string);
  };
  while (!batch.isDone()) {
    const type = TYPES[batch.u8()] as TraceEventType;
    if (batch.u8() !== 0) message = batch.message(0, NOBODY);
    const time = batch.f64();
    const id = batch.f64();
    const connection = batch.f64();
    const event: TraceEvent = { type, time, id, vhost: readName(0), message };
    const queue = readName(1);
    const consumerTag = readName(2);
    if (queue) event.queue = queue;
    if (connection) event.connection = connection;
    if (consumerTag) event.consumerTag = consumerTag;
    if (type === 'delivered') {
      event.redelivered = batch.u8() !== 0;
    } else if (type === 'routed') {
      route = readRoute(batch) ?? route;
      event.queues = route.queues;
      event.hops = route.hops;
    } else if (type === 'dead-lettered' || type === 'dropped') {
      event.reason = batch.shortText() as TraceEvent['reason'];
    }
    visit(event);
  }
}

function readRoute(batch: Batch): Route | undefined {
  const length = batch.u32();
  if (length === 0) return undefined;
  const hops = Array.from({ length }, (): Hop => {
    const [exchange, destination] = [batch.shortText(), batch.shortText()];
    const [toQueue, isBinding, bindingKey] = [batch.u8(), batch.u8(), batch.shortText()];
    const destinationType = toQueue ? 'queue' : 'exchange';
    if (isBinding) return { exchange, via: 'binding', bindingKey, destination, destinationType };
    return { exchange, via: toQueue ? 'default' : 'alternate', destination, destinationType };
  });
  const queues = hops.filter((hop) => hop.destinationType === 'queue').map((hop) => hop.destination);
  return { queues: queues.length > 1 ? [...new Set(queues)] : queues, hops };
}

export function matcherFor(filter: HistoryFilter | undefined): (event: TraceEvent) => boolean {
  const types = check.listOf(check.oneOf(...TYPES));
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
