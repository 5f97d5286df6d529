import type { Happening } from '../sources/source.ts';
import type { Graph } from '../state/graph.ts';
import { nameOf } from '../text/format.ts';
import { t } from '../text/language.ts';

const TROUBLE = new Set(['unroutable', 'requeued', 'rejected', 'expired', 'dead-lettered', 'dropped']);

export const isTrouble = ({ type }: Happening): boolean => TROUBLE.has(type);

export const wordFor = ({ type, returned }: Happening): string => t().events[returned ? 'returned' : type];

/** Where an event happened, such as `jobs → worker`. */
export function placeOf(event: Happening, { nodes }: Graph): string {
  const { type, queue, queues = [], message, reason, redelivered } = event;
  const exchange = nameOf(message.exchange);
  const actor = nodes.get(event.actor ?? '')?.name ?? event.consumerTag;
  const path = {
    published: [actor, exchange],
    routed: [exchange, queues.join(', ')],
    unroutable: [exchange],
    delayed: [exchange],
    delivered: [queue, actor],
    acked: [actor ?? queue],
    requeued: [actor, queue],
    rejected: [actor ?? queue],
    expired: [queue],
    'dead-lettered': [queue, exchange],
    dropped: [queue],
  }[type];
  const note = reason ?? (redelivered ? t().redelivered : undefined);
  return path.filter(Boolean).join(' → ') + (note ? ` (${note})` : '');
}
