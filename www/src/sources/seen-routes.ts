import { type NodeId, nodeId } from '../design/kinds.ts';
import { edgeId, type Link, type Node } from './nodes.ts';
import type { TracedEvent } from './source.ts';

/** A broker has no record of who publishes where, or of what the default exchange is used for. Traffic shows both. */
export class SeenRoutes {
  readonly #links = new Map<string, Link>();

  add(link: Link): void {
    this.#links.set(edgeId(link), link);
  }

  note({ type, actor, message, hops = [] }: TracedEvent): void {
    if (type === 'published' && actor)
      this.add({ kind: 'publish', from: actor, to: nodeId('exchange', message.exchange) });
    for (const hop of hops) if (hop.via === 'default') this.addDefault(hop.destination);
  }

  addDefault(queue: string): void {
    this.add({ kind: 'default', from: nodeId('exchange', ''), to: nodeId('queue', queue) });
  }

  /** Forgets the routes of nodes that are gone. A producer may well aim at an exchange that is not there. */
  keep(nodes: Node[]): Link[] {
    const ids = new Set(nodes.map(({ id }) => id));
    for (const [id, { kind, from, to }] of this.#links) {
      if (!ids.has(from) || (kind !== 'publish' && !ids.has(to))) this.#links.delete(id);
    }
    return [...this.#links.values()];
  }
}

/** A consumer tag is unique only within its connection, and a producer is known only by its connection. */
export function actorOf({ type, connection = 0, consumerTag }: Partial<TracedEvent>): NodeId | undefined {
  if (consumerTag !== undefined) return nodeId('consumer', `${connection}/${consumerTag}`);
  return type === 'published' ? nodeId('producer', String(connection)) : undefined;
}
