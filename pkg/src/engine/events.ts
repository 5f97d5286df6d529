// Reads the trace events that `src/wasm/events.rs` writes.
import { type Message, NOBODY } from '../message.ts';
import { EVENT_TYPES, type Hop, type TraceEvent, type TraceEventType } from '../trace.ts';
import type { Batch } from './batch.ts';

/** How an event gives a name. Between these is "the same as the last". */
const ABSENT = 0;
const NEW = 2;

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
    const type = EVENT_TYPES[batch.u8()] as TraceEventType;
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
