// The parts of a graph that can be shown in place of all of it. No layout makes a real system readable whole.
import { type NodeId, nodeId } from '../design/kinds.ts';
import { edgeId, linkOf } from '../sources/nodes.ts';
import type { Explained, Source } from '../sources/source.ts';
import type { Edge, Graph } from './graph.ts';

export interface Focus {
  id: NodeId;
  /** Only its neighbours, rather than all the way to and from it. */
  isNear: boolean;
}

/** A graph with more nodes than this cannot be read on one screen. */
export const FEW_NODES = 16;
/** More queues than this, with long names, do not fit beside the exchanges that lead to them. */
const FEW_QUEUES = 4;
/** How many of the bindings that turned a message away are shown where it got no further. */
const MAX_MISSES = 6;

/** Those edges, with their ends and the nodes in `ids`, in the graph's own order. */
function part({ nodes, edges }: Graph, kept: Iterable<Edge>, ids: NodeId[]): Graph {
  const chosen = new Set(kept);
  const shown = new Set([...ids, ...[...chosen].flatMap(({ from, to }) => [from, to])]);
  return {
    nodes: new Map([...nodes].filter(([id]) => shown.has(id))),
    edges: new Map([...edges].filter(([, edge]) => chosen.has(edge))),
  };
}

export const finderOf = (query: string) => {
  const wanted = query.trim().toLowerCase();
  return (text = ''): boolean => text.toLowerCase().includes(wanted);
};

/** The nodes whose names, or binding keys, contain `query`, with their neighbours. */
export function search(graph: Graph, query: string): Graph {
  const has = finderOf(query);
  const found = new Set([...graph.nodes.values()].filter(({ name }) => has(name)).map(({ id }) => id));
  const edges = [...graph.edges.values()].filter(
    ({ from, to, labels }) => found.has(from) || found.has(to) || labels.some((label) => has(label)),
  );
  return part(graph, edges, [...found]);
}

/** `shown` and some more nodes of `whole`, with the edges that those have. */
export function including(shown: Graph, whole: Graph, ids: NodeId[]): Graph {
  if (ids.length === 0) return shown;
  const theirs = [...whole.edges.values()].filter(({ from, to }) => ids.includes(from) || ids.includes(to));
  return part(whole, [...shown.edges.values(), ...theirs], [...shown.nodes.keys(), ...ids]);
}

function edgesOf(graph: Graph, steps: Explained['steps']): Edge[] {
  return steps.flatMap((step) => {
    const link = linkOf(step);
    return (link && graph.edges.get(edgeId(link))) ?? [];
  });
}

/** The way that a message takes from an exchange, and where it stops short, the bindings that it missed. */
export function pathOf(graph: Graph, exchange: string, { steps, queues }: Explained): Graph {
  const taken = steps.filter(({ matched }) => matched);
  const passed = new Set(taken.map((step) => step.exchange));
  const missed = steps.filter((step) => !passed.has(step.exchange)).slice(0, MAX_MISSES);
  const ends = [nodeId('exchange', exchange), ...queues.map((queue) => nodeId('queue', queue))];
  return part(graph, edgesOf(graph, [...taken, ...missed]), ends);
}

/** The edges that a queue's dead letters go on along, if it gives them all one key. */
function deadLetterPath(graph: Graph, { kind, from }: Edge, source: Source): Edge[] | undefined {
  const queue = graph.nodes.get(from);
  if (kind !== 'dead-letter' || queue?.kind !== 'queue' || !queue.info) return undefined;
  const { deadLetterExchange: exchange, deadLetterRoutingKey: routingKey } = queue.info;
  const target = graph.nodes.get(nodeId('exchange', exchange ?? ''));
  const info = target?.kind === 'exchange' ? target.info : undefined;
  // The broker explains only what a client could publish, and the headers of dead letters are not known.
  const isByKey = info && !info.internal && (info.type === 'direct' || info.type === 'topic');
  if (exchange === null || routingKey === null || !isByKey) return undefined;
  const steps = source.explain?.({ exchange, routingKey, headers: {} }).steps.filter(({ matched }) => matched);
  return steps && edgesOf(graph, steps);
}

/** A node with what leads to and from it: through exchanges, as far as the next queue and its consumers. */
export function around(graph: Graph, { id, isNear }: Focus, source: Source): Graph {
  const [outs, ins] = [
    Map.groupBy(graph.edges.values(), ({ from }) => from),
    Map.groupBy(graph.edges.values(), ({ to }) => to),
  ];
  if (isNear) return part(graph, [...(outs.get(id) ?? []), ...(ins.get(id) ?? [])], [id]);
  const kindOf = (node: NodeId) => graph.nodes.get(node)?.kind;
  const kept = new Set<Edge>();

  // A set's iterator reaches what is added on the way.
  const behind = new Set([id]);
  const deadLetters: Edge[] = [];
  for (const node of behind) {
    for (const edge of ins.get(node) ?? []) {
      if (edge.kind === 'dead-letter') deadLetters.push(edge);
      else {
        kept.add(edge);
        behind.add(edge.from);
      }
    }
  }
  // Dead letters that keep their own keys could go anywhere, so they count only from one step away.
  const isNext = (node: NodeId) => outs.get(node)?.some(({ to }) => to === id);
  const leadsHere = (edge: Edge) =>
    edge.to === id ||
    (deadLetterPath(graph, edge, source)?.some(({ to }) => to === id || (behind.has(to) && kindOf(to) === 'queue')) ??
      isNext(edge.to));
  for (const edge of deadLetters.filter(leadsHere)) kept.add(edge);

  const ahead = new Set([id]);
  for (const node of ahead) {
    const isLast = node !== id && kindOf(node) === 'queue';
    for (const edge of (outs.get(node) ?? []).filter(({ kind }) => !isLast || kind === 'consume')) {
      const path = deadLetterPath(graph, edge, source);
      for (const step of [edge, ...(path ?? [])]) {
        kept.add(step);
        if (kindOf(step.to) === 'queue' || (!path && kindOf(step.to) === 'exchange')) ahead.add(step.to);
      }
    }
  }
  return part(graph, kept, [id]);
}

export const fansOut = ({ nodes }: Graph): boolean =>
  nodes.size > FEW_NODES || [...nodes.values()].filter(({ kind }) => kind === 'queue').length > FEW_QUEUES;

/** The exchange from which the most queues can be reached, which is where a system's messages come in. */
export function hubOf({ nodes, edges }: Graph): NodeId | undefined {
  const routes = [...edges.values()].filter(({ kind }) => kind === 'binding' || kind === 'default');
  const outs = Map.groupBy(routes, ({ from }) => from);
  const fed = new Set(routes.map(({ to }) => to));
  let [hub, most]: [NodeId | undefined, number] = [undefined, 0];
  for (const id of [...nodes.keys()].filter((each) => outs.has(each) && !fed.has(each))) {
    const reached = new Set([id]);
    for (const node of reached) for (const { to } of outs.get(node) ?? []) reached.add(to);
    if (reached.size > most) [hub, most] = [id, reached.size];
  }
  return hub;
}
