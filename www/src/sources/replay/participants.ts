import type { BindingInfo } from 'leveret';
import type { NodeId } from '../../design/kinds.ts';
import { t } from '../../text/language.ts';
import { bareExchange, bareQueue, type ExchangeNode, type Node, type QueueNode } from '../nodes.ts';
import { SeenRoutes } from '../seen-routes.ts';
import type { TracedEvent } from '../source.ts';

const keyOf = ({ source, destinationType, destination, routingKey }: BindingInfo): string =>
  JSON.stringify([source, destinationType, destination, routingKey]);

/** All that takes part in a run: the topology that was saved, and whatever else its events show. */
export class Participants {
  readonly nodes: Map<NodeId, Node>;
  readonly bindings: BindingInfo[];
  readonly seenRoutes = new SeenRoutes();
  readonly #bound: Set<string>;

  constructor(nodes: Node[], bindings: BindingInfo[]) {
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    this.bindings = [...bindings];
    this.#bound = new Set(bindings.map(keyOf));
  }

  /** An event proves that a node existed, even one that the page's own broker could not declare. */
  #ensure<Found extends Node>(blank: Found): Found {
    const known = this.nodes.get(blank.id);
    if (!known || known.absence) this.nodes.set(blank.id, blank);
    return this.nodes.get(blank.id) as Found;
  }

  #exchange(name: string): ExchangeNode {
    return this.#ensure(bareExchange(name));
  }

  #queue(name: string): QueueNode {
    return this.#ensure(bareQueue(name));
  }

  add(event: TracedEvent): void {
    const { type, vhost, queue, message, actor, connection = 0, consumerTag, hops = [] } = event;

    this.seenRoutes.note(event);
    if (actor && consumerTag !== undefined) {
      this.#ensure({ kind: 'consumer', id: actor, name: consumerTag, queue: queue ?? null, holding: 0, done: 0 });
    } else if (actor) {
      this.#ensure({ kind: 'producer', id: actor, name: t().connection(connection), sent: 0 });
    }
    // A dead letter that is unroutable in its queue found no exchange at all.
    if (['published', 'delayed', 'unroutable'].includes(type) && queue === undefined) this.#exchange(message.exchange);
    if (queue !== undefined) this.#queue(queue);
    if (queue !== undefined && type === 'dead-lettered') this.#queue(queue).deadLetter = message.exchange;
    for (const { exchange, via, bindingKey = '', destination, destinationType } of hops) {
      const source = this.#exchange(exchange);
      if (destinationType === 'queue') this.#queue(destination);
      else this.#exchange(destination);
      if (via === 'alternate') source.alternate = destination;
      const binding = { vhost, source: exchange, destination, destinationType, routingKey: bindingKey, arguments: {} };
      if (via !== 'binding' || this.#bound.has(keyOf(binding))) continue;
      this.#bound.add(keyOf(binding));
      this.bindings.push(binding);
    }
  }
}
