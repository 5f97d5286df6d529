// The graph of a vhost: a source's nodes, with an edge for each route between them.
import type { BindingInfo, JsonObject } from 'leveret';
import { routingOf } from '../design/edits.ts';
import { toJson } from '../design/json.ts';
import { type NodeId, nodeId } from '../design/kinds.ts';
import { isBuiltIn } from '../design/schema.ts';
import { bareExchange, type ExchangeNode, edgeId, type Link, type Node, nameIn } from '../sources/nodes.ts';
import type { Snapshot } from '../sources/source.ts';
import { en } from '../text/en.ts';
import { distinct } from '../text/names.ts';

/** All the bindings between two nodes share one edge. */
export interface Edge extends Link {
  id: string;
  labels: string[];
}

export interface Graph {
  nodes: Map<NodeId, Node>;
  edges: Map<string, Edge>;
}

type Words = typeof en.matches;

/** Values are written as JSON, since the number 1 does not match the text "1". */
function describeHeaders({ 'x-match': match = 'all', ...headers }: JsonObject, words: Words): string[] {
  const pairs = Object.entries(headers).map(([key, value]) => `${distinct(key)}=${toJson(value)}`);
  const isAny = String(match).startsWith('any');
  const counts = (key: string) => String(match).endsWith('-with-x') || !key.startsWith('x-');
  const verdict = Object.keys(headers).some(counts) ? [] : [isAny ? words.nothing : words.everything];
  return [`x-match: ${match}`, ...pairs, ...verdict];
}

function labelsOf({ routingKey, arguments: table }: BindingInfo, source: ExchangeNode | undefined, words: Words) {
  const type = source?.info && routingOf(source.info);
  if (type === 'headers') return describeHeaders(table, words);
  return routingKey || type === 'direct' || type === 'topic' ? [distinct(routingKey)] : [];
}

export function buildGraph(snapshot: Snapshot, words: Words = en.matches): Graph {
  const nodes = new Map(snapshot.nodes.map((node) => [node.id, node]));
  const edges = new Map<string, Edge>();
  const add = (link: Link, labels: string[] = []): void => {
    if (!nodes.has(link.from) || !nodes.has(link.to)) return;
    const id = edgeId(link);
    const edge = edges.get(id) ?? { ...link, id, labels: [] };
    edge.labels.push(...labels);
    edges.set(id, edge);
  };
  /** A route to an exchange that is not there loses messages, so it is drawn. */
  const aim = (kind: Link['kind'], from: NodeId, exchange: string, labels?: string[]): void => {
    const to = nodeId('exchange', exchange);
    if (!nodes.has(to)) nodes.set(to, bareExchange(exchange, exchange === '' ? undefined : 'missing'));
    add({ kind, from, to }, labels);
  };

  for (const link of snapshot.links) {
    if (link.kind === 'publish') aim(link.kind, link.from, nameIn(link.to));
    else add(link);
  }
  for (const binding of snapshot.bindings) {
    const [from, to] = [nodeId('exchange', binding.source), nodeId(binding.destinationType, binding.destination)];
    add({ kind: 'binding', from, to }, labelsOf(binding, nodes.get(from) as ExchangeNode | undefined, words));
  }
  for (const node of snapshot.nodes) {
    if (node.kind === 'consumer' && node.queue !== null) {
      add({ kind: 'consume', from: nodeId('queue', node.queue), to: node.id });
    } else if (node.kind === 'exchange' && node.alternate !== null) {
      aim('alternate', node.id, node.alternate);
    } else if (node.kind === 'queue' && node.deadLetter !== null) {
      const key = node.info?.deadLetterRoutingKey;
      aim('dead-letter', node.id, node.deadLetter, typeof key === 'string' ? [distinct(key)] : []);
      if (node.deadLetter === '' && key)
        add({ kind: 'default', from: nodeId('exchange', ''), to: nodeId('queue', key) });
    }
  }

  const used = new Set([...edges.values()].flatMap(({ from, to }) => [from, to]));
  for (const { id, kind, name } of snapshot.nodes)
    if (kind === 'exchange' && isBuiltIn(name) && !used.has(id)) nodes.delete(id);
  return { nodes, edges };
}

/** Equal for two graphs that are drawn the same, whatever their counts. */
export function shapeOf({ nodes, edges }: Graph): string {
  return JSON.stringify([
    [...nodes.values()].map((node) => [
      node.id,
      node.name,
      node.absence,
      'info' in node && node.info?.arguments,
      node.kind === 'queue' && node.info?.policyDefinition,
    ]),
    [...edges.values()].map(({ id, labels }) => [id, labels]),
  ]);
}
