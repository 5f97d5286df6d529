// The graph on show: a source's nodes, with an edge for each route between them.
import type { JsonObject } from 'leveret';
import { type NodeId, nodeId } from '../design/kinds.ts';
import { isBuiltIn } from '../design/schema.ts';
import { type ExchangeNode, edgeId, type Link, type Node } from '../sources/nodes.ts';
import type { Snapshot } from '../sources/source.ts';

/** All the bindings between two nodes share one edge. */
export interface Edge extends Link {
  id: string;
  labels: string[];
}

export interface Graph {
  nodes: Map<NodeId, Node>;
  edges: Map<string, Edge>;
}

function describeArguments({ 'x-match': match = 'all', ...headers }: JsonObject): string[] {
  const pairs = Object.entries(headers).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return pairs.length > 0 ? [`x-match: ${match}`, ...pairs] : [];
}

export function buildGraph(snapshot: Snapshot): Graph {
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
