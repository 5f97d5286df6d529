// The file of a saved run: either `broker.history()` alone, or an object that has the topology and the faults too.
import type { Json, TraceEventType } from 'leveret';
import * as v from 'valibot';
import { readDefinitions } from '../../design/import.ts';
import { isTable } from '../../design/json.ts';
import { Mistake } from '../../design/mistake.ts';
import { choice, parse, record, table } from '../../design/parse.ts';
import { type Design, RELEASES } from '../../design/schema.ts';
import { EVENT_TYPES } from '../../text/en.ts';
import type { Fault, SourceEvent, TracedEvent } from '../source.ts';

export interface Run {
  /** Faults are among the events, where they struck. */
  timeline: SourceEvent[];
  design?: Design;
  failure?: string;
}

const text = v.optional(v.string());
const number = v.optional(v.number());

const Event = v.object({
  type: v.string(),
  time: v.number(),
  id: v.number(),
  vhost: v.string(),
  message: v.object({
    exchange: v.string(),
    routingKey: v.string(),
    properties: table,
    body: v.string(),
    encoding: v.optional(v.literal('base64')),
  }),
  queue: text,
  connection: number,
  consumerTag: text,
  redelivered: v.optional(v.boolean()),
  reason: text,
  queues: v.optional(v.array(v.string())),
  hops: v.optional(
    v.array(
      v.object({
        exchange: v.string(),
        via: choice(['binding', 'default', 'alternate']),
        bindingKey: text,
        destination: v.string(),
        destinationType: choice(['queue', 'exchange']),
      }),
    ),
  ),
});

const RecordedFault = v.object({
  kind: v.string(),
  /** The index of the first event after it. */
  at: v.number(),
  time: v.number(),
  text,
  id: number,
  queue: text,
  connection: number,
  lost: text,
});

const File = v.object({
  rabbitmq: v.optional(choice(RELEASES)),
  definitions: v.optional(record),
  events: v.array(Event),
  faults: v.optional(v.array(RecordedFault), []),

  error: text,
});

export const isRun = (file: Json): boolean => Array.isArray(file) || (isTable(file) && 'events' in file);

/** A newer Leveret may have more types of event. */
const isKnown = (event: { type: string }): event is TracedEvent => EVENT_TYPES.includes(event.type as TraceEventType);

export function parseRun(file: Json): Run {
  const { rabbitmq, definitions, events, faults, error } = parse(File, Array.isArray(file) ? { events: file } : file);
  const struck = Map.groupBy(faults, ({ at }) => Math.min(at, events.length));
  const faultsAt = (index: number) => (struck.get(index) ?? []).map((fault): Fault => ({ ...fault, type: 'fault' }));
  const timeline = [
    ...events.flatMap((event, index): SourceEvent[] => [...faultsAt(index), ...(isKnown(event) ? [event] : [])]),
    ...faultsAt(events.length),
  ];
  if (timeline.length === 0) throw new Mistake({ kind: 'no-events' });
  return {
    timeline,
    design: definitions && readDefinitions(definitions, rabbitmq).design,
    failure: error,
  };
}
