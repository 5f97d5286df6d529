import type { BindingInfo, ExchangeInfo, Hop, JsonObject, QueueInfo, Step } from 'leveret';
import { isBuiltIn } from '../design/schema.ts';

export const KINDS = ['producer', 'exchange', 'queue', 'consumer'] as const;
export type Kind = (typeof KINDS)[number];
export type NodeId = string;

interface Named {
  id: NodeId;
  name: string;
  /** What the broker last refused it. */
  problem?: string;
}

// What is optional here is what some source cannot know.
export interface ProducerNode extends Named {
  kind: 'producer';
  sent: number;
  isEstimate?: boolean;
  rate?: number;
}

export interface ExchangeNode extends Named {
  kind: 'exchange';
  published: number;
  alternate: string | null;
  info?: ExchangeInfo;
}

export interface QueueNode extends Named {
  kind: 'queue';
  ready: number;
  unacked: number;
  deadLetter: string | null;
  info?: QueueInfo;
}

export interface ConsumerNode extends Named {
  kind: 'consumer';
  queue: string | null;
  holding: number;
  prefetch?: number;
  done?: number;
  workTime?: number;
  status?: 'away' | 'crashed' | 'standby';
}

export type Node = ProducerNode | ExchangeNode | QueueNode | ConsumerNode;

export interface Link {
  kind: 'publish' | 'binding' | 'default' | 'alternate' | 'dead-letter' | 'consume';
  from: NodeId;
  to: NodeId;
}

/** All the bindings between two nodes share one edge. */
export interface Edge extends Link {
  id: string;
  labels: string[];
}

export interface Graph {
  nodes: Map<NodeId, Node>;
  edges: Map<string, Edge>;
}

/** Escaped, because Svelte Flow puts ids in selectors. */
export const nodeId = (kind: Kind, name: string): NodeId => `${kind}:${encodeURIComponent(name.toWellFormed())}`;

export const edgeId = ({ kind, from, to }: Link): string => `${kind}/${from}/${to}`;

/** The edge that a hop of a trace, or a step of an explanation, goes along. */
export function linkOf({ exchange, via, destination, destinationType }: Hop | Step): Link | undefined {
  if (destination === null || destinationType === null || via === 'delay' || via === 'none') return undefined;
  return { kind: via, from: nodeId('exchange', exchange), to: nodeId(destinationType, destination) };
}

export function exchangeNode(info: ExchangeInfo): ExchangeNode {
  const { name, published, alternateExchange } = info;
  return { kind: 'exchange', id: nodeId('exchange', name), name, published, alternate: alternateExchange, info };
}

export function queueNode(info: QueueInfo): QueueNode {
  const { name, ready, unacked, deadLetterExchange } = info;
  return { kind: 'queue', id: nodeId('queue', name), name, ready, unacked, deadLetter: deadLetterExchange, info };
}

function describeArguments({ 'x-match': match = 'all', ...headers }: JsonObject): string[] {
  const pairs = Object.entries(headers).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return pairs.length > 0 ? [`x-match: ${match}`, ...pairs] : [];
}

export function buildGraph(snapshot: { nodes: Node[]; bindings: BindingInfo[]; links: Link[] }): Graph {
  const nodes = new Map(snapshot.nodes.map((node) => [node.id, node]));
  const edges = new Map<string, Edge>();
  const add = (link: Link, labels: string[] = []): void => {
    if (!nodes.has(link.from) || !nodes.has(link.to)) return;
    const id = edgeId(link);
    const edge = edges.get(id) ?? { ...link, id, labels: [] };
    edge.labels.push(...labels);
    edges.set(id, edge);
  };

  for (const link of snapshot.links) add(link);
  for (const { source, destination, destinationType, routingKey, arguments: table } of snapshot.bindings) {
    const from = nodeId('exchange', source);
    const type = (nodes.get(from) as ExchangeNode | undefined)?.info?.type;
    const key = routingKey || (type === 'direct' || type === 'topic' ? '""' : '');
    const labels = type === 'headers' ? describeArguments(table) : key ? [key] : [];
    add({ kind: 'binding', from, to: nodeId(destinationType, destination) }, labels);
  }
  for (const node of snapshot.nodes) {
    if (node.kind === 'consumer' && node.queue !== null) {
      add({ kind: 'consume', from: nodeId('queue', node.queue), to: node.id });
    } else if (node.kind === 'exchange' && node.alternate !== null) {
      add({ kind: 'alternate', from: node.id, to: nodeId('exchange', node.alternate) });
    } else if (node.kind === 'queue' && node.deadLetter !== null) {
      const key = node.info?.deadLetterRoutingKey;
      add({ kind: 'dead-letter', from: node.id, to: nodeId('exchange', node.deadLetter) }, key ? [key] : []);
      if (node.deadLetter === '' && key)
        add({ kind: 'default', from: nodeId('exchange', ''), to: nodeId('queue', key) });
    }
  }

  const used = new Set([...edges.values()].flatMap(({ from, to }) => [from, to]));
  for (const { id, kind, name } of snapshot.nodes)
    if (kind === 'exchange' && isBuiltIn(name) && !used.has(id)) nodes.delete(id);
  return { nodes, edges };
}

/** The nodes whose names, or binding keys, contain `text`, with their neighbours. */
export function search(graph: Graph, text: string): Graph {
  const wanted = text.trim().toLowerCase();
  if (wanted === '') return graph;
  const has = (name = '') => name.toLowerCase().includes(wanted);
  const edges = [...graph.edges].filter(
    ([, { from, to, labels }]) =>
      has(graph.nodes.get(from)?.name) || has(graph.nodes.get(to)?.name) || labels.some(has),
  );
  const near = new Set(edges.flatMap(([, { from, to }]) => [from, to]));
  return {
    nodes: new Map([...graph.nodes].filter(([id, { name }]) => near.has(id) || has(name))),
    edges: new Map(edges),
  };
}

/** Equal for two graphs that are drawn the same, whatever their counts. */
export function shapeOf({ nodes, edges }: Graph): string {
  return JSON.stringify([
    [...nodes.values()].map(({ id, name }) => [id, name]),
    [...edges.values()].map(({ id, labels }) => [id, labels]),
  ]);
}
