import type { BindingInfo, ExchangeInfo, QueueInfo } from 'leveret';
import { Editor } from '../design/edits.ts';
import { type NodeId, nodeId } from '../design/kinds.ts';
import { type Design, isBuiltIn } from '../design/schema.ts';
import { type Absence, bareExchange, bareQueue, exchangeNode, type Node, queueNode } from './nodes.ts';
import type { Term } from './source.ts';

/** The topology of one vhost of a design, in the design's order, so that the picture holds still when it is edited. */
export class Outline {
  /** From the design, where large numbers have all their digits. */
  readonly bindings: BindingInfo[];
  readonly #exchanges: string[];
  readonly #queues: string[];

  constructor(design: Design, vhost: string) {
    const parts = new Editor(design, vhost);
    const namesIn = (list: 'exchanges' | 'queues') => [...new Set(parts.all(list).map(({ name }) => name))];
    this.bindings = parts.all('bindings').filter(({ source }) => source !== '');
    this.#exchanges = namesIn('exchanges').filter((name) => !isBuiltIn(name));
    this.#queues = namesIn('queues');
  }

  /** What the broker lacks is there too. Unless `absences` says why, the broker never had it. */
  nodes(exchanges: ExchangeInfo[], queues: QueueInfo[], absences = new Map<NodeId, Absence>()): Node[] {
    const present = new Map([...exchanges.map(exchangeNode), ...queues.map(queueNode)].map((node) => [node.id, node]));
    const nodeFor = (kind: 'exchange' | 'queue', name: string): Node => {
      const id = nodeId(kind, name);
      return present.get(id) ?? (kind === 'queue' ? bareQueue : bareExchange)(name, absences.get(id) ?? 'inert');
    };
    return [
      ...exchanges.filter(({ name }) => isBuiltIn(name)).map(exchangeNode),
      ...this.#exchanges.map((name) => nodeFor('exchange', name)),
      ...this.#queues.map((name) => nodeFor('queue', name)),
    ];
  }
}

export function termsOf({ producers, exchanges, queues, consumers, bindings }: Design): Term[] {
  return [
    ...[...producers, ...exchanges, ...queues, ...consumers].map(({ vhost, name }) => ({ vhost, text: name })),
    ...bindings.map(({ vhost, routingKey }) => ({ vhost, text: routingKey })),
  ];
}
