// The words of a failed assertion.
import { show } from '#test-platform';
import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/engine-of.ts';
import { indent, MAX_LISTED, section, showMessage } from '../show.ts';
import type { TraceEvent } from '../trace.ts';
import { showRefusals } from '../waiting/refusals.ts';

export function count(number: number, noun: string): string {
  return `${number === 0 ? 'no' : number} ${noun}${number === 1 ? '' : 's'}`;
}

/** With its vhost if there are several, since a test that publishes to the wrong one would have no other clue. */
export function showMessageOf(broker: Broker, { message, vhost }: TraceEvent): string {
  return showMessage(message) + (broker.inspect('vhosts').length > 1 ? ` in vhost '${vhost}'` : '');
}

/** Each message in `history` that `isShown` accepts an event of, and all that happened to it. */
export function showHistories(
  broker: Broker,
  history: TraceEvent[],
  isShown: (event: TraceEvent) => boolean = () => true,
): string {
  const byId = new Map<number, TraceEvent[]>();
  for (const event of history) if (isShown(event)) byId.set(event.id, []);
  for (const event of history) byId.get(event.id)?.push(event);
  return section('What happened', [...byId.values()], (events) => {
    const [first] = events as [TraceEvent];
    const steps = events
      .slice(-MAX_LISTED)
      .map((event) => `${showTime(event.time - first.time)}  ${showEvent(broker, event)}`);
    if (events.length > MAX_LISTED) steps.unshift(`… and ${count(events.length - MAX_LISTED, 'event')} before these`);
    return showMessageOf(broker, first) + indent(steps.join('\n'));
  });
}

function showEvent(broker: Broker, event: TraceEvent): string {
  const { type, queue, queues, reason } = event;
  if (queues) return `routed to ${queues.map(show).join(', ') || 'no queue'}`;
  if (type === 'unroutable') return `unroutable${indent(explain(broker, event))}`;
  const place =
    queue === undefined ? '' : ` ${type === 'delivered' || type === 'dead-lettered' ? 'from' : 'in'} '${queue}'`;
  return `${type}${place}${reason ? ` (${reason})` : ''}`;
}

function showTime(ms: number): string {
  const [size, unit] = ms >= 60_000 ? [60_000, 'min'] : ms >= 1000 ? [1000, 's'] : [1, 'ms'];
  return `+${Number((ms / size).toFixed(2))} ${unit}`;
}

/** Where the event's message would go now, and why. */
export function explain(broker: Broker, { vhost, message }: TraceEvent): string {
  try {
    const { headers } = message.properties;
    return String(broker.vhost(vhost).explain(message.exchange, message.routingKey, { headers }));
  } catch (error) {
    // The exchange has gone since, or is internal.
    return (error as Error).message;
  }
}

/** Empty for a broker that keeps none. */
export function historyOf(broker: Broker): TraceEvent[] {
  return engineOf(broker).tracing.history(() => true);
}

export function refusals(broker: Broker): string {
  return showRefusals(engineOf(broker));
}
