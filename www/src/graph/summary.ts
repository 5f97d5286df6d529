import type { Node, QueueNode } from '../sources/nodes.ts';
import { count, duration, roughly } from '../text/format.ts';
import { t } from '../text/language.ts';

/** A count this long needs the whole line. */
const LONG_COUNT = 100;

export function queueTraits({ info }: QueueNode): (string | false)[] {
  if (!info) return [];
  const setting = (name: string) => Number(info.settings[name]?.value);
  const [ttl, length, priority] = [setting('message-ttl'), setting('max-length'), setting('max-priority')];
  return [
    info.type !== 'classic' && info.type,
    ttl >= 0 && `TTL ${duration(ttl)}`,
    length >= 0 && t().traits.max(/^[1-9]0{3,}$/.test(String(length)) ? roughly(length) : count(length)),
    priority > 0 && t().traits.priority,
    setting('delayed-retry-min') > 0 && `${count(info.delayed)} ${t().events.delayed}`,
  ];
}

function traits(node: Node): (string | false | undefined)[] {
  if (node.absence) return [t().absences[node.absence]];
  switch (node.kind) {
    case 'producer':
      return [
        Boolean(node.rate) && (node.sent ?? 0) < LONG_COUNT && !node.refused && `${count(node.rate ?? 0)}/s`,
        node.sent !== undefined && `${count(node.sent)} ${t().sent}`,
        Boolean(node.refused) && `${count(node.refused ?? 0)} ${t().refused}`,
      ];
    case 'exchange':
      return [
        node.info?.type.replace(/^x-/, ''),
        Boolean(node.info?.delayed) && `${node.info?.delayed} ${t().events.delayed}`,
      ];
    case 'queue':
      return queueTraits(node);
    case 'consumer':
      return [
        node.workTime !== undefined && (node.done ?? 0) < LONG_COUNT && duration(node.workTime),
        node.done !== undefined && `${count(node.done)} ${t().done}`,
      ];
  }
}

/** The summary that a card must have room for, however its counts grow. */
export function widestSummaryOf(node: Node): string {
  if (node.kind === 'queue' && node.info) return summaryOf({ ...node, info: { ...node.info, delayed: LONG_COUNT } });
  return summaryOf(node.kind === 'consumer' && node.done !== undefined ? { ...node, done: LONG_COUNT - 1 } : node);
}

/** The line under a node's name. */
export const summaryOf = (node: Node): string =>
  traits(node).filter(Boolean).join(' · ') || t().kinds[node.kind].toLowerCase();
