import { type Message, NOBODY } from '../message.ts';
import { EVENT_TYPES, type Hop, type TraceEvent, type TraceEventType } from '../trace.ts';
import type { Batch } from './batch.ts';
import type { Boundary } from './boundary.ts';
import { Presence } from './core.ts';
import type { ErrorRoute, Listener } from './error-route.ts';

/** Gives trace events to those who listen for them. */
export class Tracing {
  readonly #boundary: Boundary;
  readonly #errors: ErrorRoute;
  /** Each hears of one message in `every`. The list is replaced, never changed, since a listener may remove itself. */
  #listeners: readonly { listener: Listener<TraceEvent>; every: number; isBrief: boolean }[] = [];
  #isBrief = false;

  constructor(boundary: Boundary, errors: ErrorRoute) {
    this.#boundary = boundary;
    this.#errors = errors;
  }

  /** With `isBrief` it may not hear of publishes and routes, or get the whole of a body, which saves copying them. */
  add(listener: Listener<TraceEvent>, every = 1, isBrief = false): void {
    this.#listeners = [...this.#without(listener), { listener, every, isBrief }];
    this.#setSampling();
  }

  remove(listener: Listener<TraceEvent>): void {
    this.#listeners = this.#without(listener);
    if (this.#boundary.isOpen) this.#setSampling();
  }

  #without(listener: Listener<TraceEvent>) {
    return this.#listeners.filter((each) => each.listener !== listener);
  }

  /** Has the core report as few messages as still give every listener its share. */
  #setSampling(): void {
    const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
    const sampling = this.#listeners.reduce((divisor, { every }) => gcd(divisor, every), 0);
    this.#isBrief = this.#listeners.every(({ isBrief }) => isBrief);
    this.#boundary.flushAcks();
    this.#boundary.wasm.core.listen(sampling);
  }

  /** Gives out the next batch of events. Returns whether there was one. */
  announce(): boolean {
    const { core, batches } = this.#boundary.wasm;
    const length = core.nextEvents(this.#isBrief);
    if (length > 0) readEvents(batches.copy(length), this.#onEvent);
    return length > 0;
  }

  readonly #onEvent = (event: TraceEvent): void => {
    for (const { listener, every } of this.#listeners) {
      if (every === 1 || event.id % every === 0) this.#errors.guard(listener, event);
    }
  };

  /** The events that the core has kept, oldest first. */
  history(matches: (event: TraceEvent) => boolean): TraceEvent[] {
    const events: TraceEvent[] = [];
    const batch = this.#boundary.call((core) => this.#boundary.wasm.batches.copy(core.history()));
    readEvents(batch, (event) => matches(event) && events.push(event));
    return events;
  }
}

interface Route {
  readonly queues: readonly string[];
  readonly hops: readonly Hop[];
}

/** Reads what `src/wasm/events.rs` writes. An event leaves out the message, the names and the route that repeat. */
function readEvents(batch: Batch, visit: (event: TraceEvent) => void): void {
  let message!: Message;
  let route!: Route;
  const names = ['', '', ''];
  const readName = (which: number): string => {
    const presence = batch.u8();
    if (presence === Presence.Follows) names[which] = batch.shortText();
    return presence === Presence.Absent ? '' : (names[which] as string);
  };
  while (!batch.isDone()) {
    const type = EVENT_TYPES[batch.u8()] as TraceEventType;
    if (batch.u8() === Presence.Follows) message = batch.message(0, NOBODY);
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
      if (batch.u8() === Presence.Follows) route = readRoute(batch);
      event.queues = route.queues;
      event.hops = route.hops;
    } else if (type === 'dead-lettered' || type === 'dropped') {
      event.reason = batch.shortText() as TraceEvent['reason'];
    }
    visit(event);
  }
}

function readRoute(batch: Batch): Route {
  const hops = Array.from({ length: batch.u32() }, (): Hop => {
    const [exchange, destination] = [batch.shortText(), batch.shortText()];
    const [toQueue, isBinding, bindingKey] = [batch.u8(), batch.u8(), batch.shortText()];
    const destinationType = toQueue ? 'queue' : 'exchange';
    if (isBinding) return { exchange, via: 'binding', bindingKey, destination, destinationType };
    return { exchange, via: toQueue ? 'default' : 'alternate', destination, destinationType };
  });
  const queues = hops.filter((hop) => hop.destinationType === 'queue').map((hop) => hop.destination);
  return { queues: queues.length > 1 ? [...new Set(queues)] : queues, hops };
}
