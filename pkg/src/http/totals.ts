import type { QueueInfo } from '../types/inspection.ts';

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

export function depthOf(queues: readonly QueueInfo[]) {
  const [ready, unacked] = [sum(queues, (queue) => queue.ready), sum(queues, (queue) => queue.unacked)];
  return { messages: ready + unacked, messages_ready: ready, messages_unacknowledged: unacked };
}
