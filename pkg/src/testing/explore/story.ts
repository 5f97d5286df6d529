// Tells what a fault did, in words.
import type { Step, Strike } from '../../strikes.ts';
import type { TraceEvent } from '../../trace.ts';
import type { RecordedFault } from '../recording.ts';
import { kindOf } from './plan.ts';

const LOST: Partial<Record<Step, RecordedFault['lost']>> = { publish: 'publish', settle: 'ack' };

/** A fault, with what its story needs and the history does not have. */
export interface Incident extends Strike {
  /** That of the connection that it struck. */
  readonly protocol: string | undefined;
  /** The queues that a restart took, besides the temporary ones. */
  readonly lostQueues: string[];
}

/** `events` is the history of the whole run. */
export function recordFault(strike: Incident, events: TraceEvent[]): RecordedFault {
  const { step, struckBy, at, time, queue, connection } = strike;
  const isBefore = struckBy.endsWith('-before');
  const isAfter = struckBy.endsWith('-after');
  // A publish gets its id only once the broker has it.
  const id = strike.id ?? (isBefore ? undefined : events[at]?.id);
  const isAckLost = step === 'settle' && struckBy === 'duplicate';
  const lost = isBefore || isAckLost ? LOST[step] : isAfter && step === 'publish' ? 'confirm' : undefined;
  return {
    kind: kindOf(struckBy),
    at,
    time,
    text: tell(strike, id, events),
    ...(id !== undefined && { id }),
    ...(queue !== null && { queue }),
    ...(connection !== 0 && { connection }),
    ...(lost && { lost }),
  };
}

function tell(strike: Incident, id: number | undefined, events: TraceEvent[]): string {
  const { step, struckBy, queue, exchange, routingKey } = strike;
  const message = `message ${id} on '${queue}'`;
  const target = exchange === '' ? `to queue '${routingKey}'` : `to '${exchange}' with key '${routingKey}'`;
  if (struckBy === 'duplicate') {
    return step === 'settle'
      ? `the ack of ${message} was lost, so it was delivered again`
      : `${message} was delivered again before its first delivery was acked`;
  }
  if (struckBy === 'delay') return `${message} was slow to reach its consumer, so other deliveries came first`;
  if (struckBy === 'nack') {
    const unsaid = strike.protocol?.includes('MQTT 3')
      ? ', which only MQTT 5 can tell a client, so no PUBACK came'
      : '';
    return `the publish of message ${id} ${target} was refused${unsaid}`;
  }

  const isBefore = struckBy.endsWith('-before');
  const moments: Partial<Record<Step, string>> = {
    publish: isBefore
      ? `while a publish ${target} was on its way, so it was lost`
      : `just after message ${id} was published ${target}, before any confirm`,
    assign: `while ${message} was on its way to its consumer`,
    deliver: `just after ${message} was delivered`,
    settle: isBefore ? `while the ack or nack of ${message} was on its way` : `just after ${message} was settled`,
  };
  const when = moments[step];
  if (kindOf(struckBy) === 'disconnect') return `the connection was cut ${when}`;
  const dropped = events.slice(strike.at).filter(({ reason }) => reason === 'restart');
  const losses = [
    ...strike.lostQueues.map((name) => `, and queue '${name}' was not durable`),
    ...dropped.map((event) => `, and message ${event.id} on '${event.queue}' was not persistent`),
  ];
  return `the broker restarted ${when}${losses.slice(0, 3).join('')}`;
}
