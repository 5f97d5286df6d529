import { isOfMessage, type MessageData, type SourceEvent, type TracedEvent } from '../sources/source.ts';
import type { Graph } from '../state/graph.ts';
import { nameOf, timestamp } from '../text/format.ts';
import { t } from '../text/language.ts';
import { distinct } from '../text/names.ts';

/** A word that a newer Leveret wrote into a file stands as it is. */
const translate = (words: Record<string, string>, key: string): string =>
  (Object.hasOwn(words, key) && words[key]) || key;

export const wordFor = (event: SourceEvent): string =>
  t().events[isOfMessage(event) && event.returned ? 'returned' : event.type];

function pathOf(event: TracedEvent, { nodes }: Graph): string {
  const { type, queue, queues = [], message, reason, redelivered } = event;
  const [exchange, here] = [nameOf(message.exchange), queue && nameOf(queue)];
  const actor = nodes.get(event.actor ?? '')?.name ?? event.consumerTag;
  const path = {
    published: [actor, exchange],
    routed: [exchange, queues.map(nameOf).join(', ')],
    unroutable: [here, exchange],
    delayed: [exchange],
    delivered: [here, actor],
    acked: [actor ?? here],
    requeued: [actor, here],
    rejected: [actor ?? here],
    expired: [here],
    'dead-lettered': [here, exchange],
    dropped: [here ?? exchange],
  }[type];
  const note = reason
    ? translate(t().causes, reason)
    : (redelivered && t().redelivered) || (type === 'unroutable' && here && t().absences.missing);
  return path.filter(Boolean).join(' → ') + (note ? ` (${note})` : '');
}

/** Where an event happened, such as `jobs → worker`. */
export function placeOf(event: SourceEvent, graph: Graph): string {
  if (event.type === 'gone') return `${nameOf(event.name)} (${t().absences[event.absence]})`;
  if (event.type !== 'fault') return pathOf(event, graph);
  const { kind, lost, queue, connection } = event;
  const details = [
    lost && translate(t().faults.lost, lost),
    queue && nameOf(queue),
    connection && t().connection(connection),
  ].filter(Boolean);
  return translate(t().faults.kinds, kind) + (details.length > 0 ? ` (${details.join(', ')})` : '');
}

/** A message's exchange, key and properties, for `Facts`. Its headers are shown apart. */
export function factsOf({ exchange, routingKey, properties }: MessageData): [string, unknown][] {
  const { headers: _, timestamp: seconds, ...others } = properties;
  return [
    [t().kinds.exchange, nameOf(exchange)],
    [t().fields.routingKey, distinct(routingKey)],
    ...Object.entries(others),
    ['timestamp', typeof seconds === 'number' ? timestamp(seconds) : seconds],
  ];
}
