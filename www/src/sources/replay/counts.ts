import { type NodeId, nodeId } from '../../design/kinds.ts';
import type { Node } from '../nodes.ts';
import type { MessageData, TracedEvent } from '../source.ts';

const SETTLING = ['acked', 'rejected', 'requeued'];

/** The counts that a run's events add up to, so far. */
export class Counts {
  published = 0;
  acked = 0;
  readonly #streams: Set<string>;
  /** By queue, then by message. */
  readonly #ready = new Map<string, Map<number, MessageData>>();
  /** What each producer has sent, each exchange has been sent, and each consumer has acknowledged. */
  readonly #handled = new Map<NodeId, number>();
  /** What each queue and each consumer has unacknowledged. */
  readonly #held = new Map<NodeId, number>();

  constructor(streams: Set<string>) {
    this.#streams = streams;
  }

  waiting(queue: string): Map<number, MessageData> {
    const messages = this.#ready.get(queue) ?? new Map();
    this.#ready.set(queue, messages);
    return messages;
  }

  add({ type, id, message, actor, queue, queues = [] }: TracedEvent): void {
    // A history keeps only its last events, so it may settle what it never shows delivered.
    const bump = (counts: Map<NodeId, number>, node: NodeId | undefined, by: number) =>
      node && counts.set(node, Math.max((counts.get(node) ?? 0) + by, 0));
    if (type === 'published' || type === 'acked') {
      this[type]++;
      bump(this.#handled, actor, 1);
    }
    if (type === 'published') bump(this.#handled, nodeId('exchange', message.exchange), 1);
    for (const reached of queues) this.waiting(reached).set(id, message);
    if (queue === undefined) return;

    const staysPut = type === 'acked' || type === 'rejected' || (type === 'delivered' && this.#streams.has(queue));
    if (type === 'requeued') this.waiting(queue).set(id, message);
    else if (!staysPut) this.waiting(queue).delete(id);
    const change = type === 'delivered' ? 1 : SETTLING.includes(type) ? -1 : 0;
    bump(this.#held, nodeId('queue', queue), change);
    bump(this.#held, actor, change);
  }

  fill(node: Node): Node {
    const [handled, held] = [this.#handled.get(node.id) ?? 0, this.#held.get(node.id) ?? 0];
    switch (node.kind) {
      case 'producer':
        return { ...node, sent: handled };
      case 'exchange':
        return { ...node, published: handled };
      case 'queue':
        return { ...node, ready: this.waiting(node.name).size, unacked: held };
      case 'consumer':
        return { ...node, done: handled, holding: held };
    }
  }
}
