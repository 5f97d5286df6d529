import { type NodeId, nodeId } from '../../design/kinds.ts';
import type { Node } from '../nodes.ts';
import type { MessageData, TracedEvent } from '../source.ts';

function bump(counts: Map<NodeId, number>, node: NodeId | undefined, by: number): void {
  if (node) counts.set(node, (counts.get(node) ?? 0) + by);
}

/** A message in one queue. Those that come of one publish share its id, and dead-lettering can bring them together. */
interface Copy {
  message: MessageData;
  /** Where it stands in its queue, even after a requeue. */
  place: number;
  /** The consumer that it was last delivered to. */
  holder?: NodeId;
}

/** The ready or the unacknowledged messages of one queue. */
class Pile {
  size = 0;
  readonly copies = new Map<number, Copy[]>();

  add(id: number, copy: Copy): void {
    this.copies.set(id, [...(this.copies.get(id) ?? []), copy]);
    this.size++;
  }

  /** A history keeps only its last events, so it may take away what it never shows arriving. */
  take(id: number, holder?: NodeId): Copy | undefined {
    const copies = this.copies.get(id) ?? [];
    const copy = copies.find((each) => each.holder === holder) ?? copies[0];
    if (!copy) return undefined;
    copies.splice(copies.indexOf(copy), 1);
    if (copies.length === 0) this.copies.delete(id);
    this.size--;
    return copy;
  }
}

type Piles = Record<'ready' | 'unacked', Pile>;

/** The pile that an event takes its message from. */
function originOf({ type, reason, queue }: TracedEvent): keyof Piles | undefined {
  if (type === 'delivered' || type === 'expired') return 'ready';
  if (type === 'acked' || type === 'rejected' || type === 'requeued') return 'unacked';
  // A rejection and an expiry each have an event of their own, which has taken the message already.
  if (reason === undefined || reason === 'rejected' || reason === 'expired') return undefined;
  return reason === 'delivery_limit' || (reason === 'deleted' && queue === undefined) ? 'unacked' : 'ready';
}

/** The counts that a run's events add up to, so far. */
export class Counts {
  published = 0;
  acked = 0;
  readonly #streams: Set<string>;
  readonly #queues = new Map<string, Piles>();
  /** What each producer has sent, each exchange has been sent, and each consumer has acknowledged. */
  readonly #handled = new Map<NodeId, number>();
  /** What each consumer has unacknowledged. */
  readonly #held = new Map<NodeId, number>();
  #arrivals = 0;

  constructor(streams: Set<string>) {
    this.#streams = streams;
  }

  #pilesOf(queue: string): Piles {
    const piles = this.#queues.get(queue) ?? { ready: new Pile(), unacked: new Pile() };
    this.#queues.set(queue, piles);
    return piles;
  }

  /** In the order that they came in. */
  waiting(queue: string): MessageData[] {
    return [...this.#pilesOf(queue).ready.copies]
      .flatMap(([traceId, copies]) => copies.map((copy) => ({ ...copy, traceId })))
      .sort((one, other) => one.place - other.place)
      .map(({ message, traceId }) => ({ ...message, traceId }));
  }

  /** An event names no queue if that was deleted while the message was out. */
  #queueOf({ id, queue }: TracedEvent): string | undefined {
    return queue ?? [...this.#queues].find(([, { unacked }]) => unacked.copies.has(id))?.[0];
  }

  add(event: TracedEvent): void {
    const { type, id, message, actor, queues = [] } = event;
    if (type === 'published' || type === 'acked') {
      this[type]++;
      bump(this.#handled, actor, 1);
    }
    if (type === 'published') bump(this.#handled, nodeId('exchange', message.exchange), 1);
    for (const reached of queues) this.#pilesOf(reached).ready.add(id, { message, place: this.#arrivals++ });

    const origin = originOf(event);
    const queue = origin && (origin === 'unacked' ? this.#queueOf(event) : event.queue);
    if (!origin || queue === undefined) return;
    const piles = this.#pilesOf(queue);
    const staysPut = type === 'delivered' && this.#streams.has(queue);
    const copy = staysPut ? undefined : piles[origin].take(id, actor);
    const place = copy?.place ?? -1;
    if (origin === 'unacked') bump(this.#held, copy?.holder, -1);
    if (type === 'requeued') piles.ready.add(id, { message, place });
    if (type === 'delivered') {
      piles.unacked.add(id, { message, place, holder: actor });
      bump(this.#held, actor, 1);
    }
  }

  fill(node: Node): Node {
    const [handled, held] = [this.#handled.get(node.id) ?? 0, this.#held.get(node.id) ?? 0];
    switch (node.kind) {
      case 'producer':
        return { ...node, sent: handled };
      case 'exchange':
        return { ...node, published: handled };
      case 'queue': {
        const { ready, unacked } = this.#pilesOf(node.name);
        return { ...node, ready: ready.size, unacked: unacked.size };
      }
      case 'consumer':
        return { ...node, done: handled, holding: held };
    }
  }
}
