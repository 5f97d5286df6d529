import { graphlib } from '@dagrejs/dagre';
import type { NodeId } from '../design/kinds.ts';
import type { Edge } from '../state/graph.ts';

/**
 * The edges that should run against the flow: those of a cycle that lead back towards where messages come in.
 * Dagre would choose them depth first, and so scatter the queues that share a retry loop.
 */
export function backwardEdges(ids: NodeId[], edges: Edge[]): Set<Edge> {
  const graph = new graphlib.Graph();
  for (const id of ids) graph.setNode(id);
  for (const { from, to } of edges) graph.setEdge(from, to);
  const cycles = new Map(graphlib.alg.tarjan(graph).flatMap((members, cycle) => members.map((id) => [id, cycle])));

  const sources = graph.sources();
  const depths = new Map((sources.length > 0 ? sources : ids.slice(0, 1)).map((id) => [id, 0]));
  // A map's iterator reaches what is added on the way, so this goes breadth first.
  for (const [id, depth] of depths) {
    for (const next of graph.successors(id) ?? []) if (!depths.has(next)) depths.set(next, depth + 1);
  }
  const depthOf = (id: NodeId): number => depths.get(id) ?? 0;
  return new Set(edges.filter(({ from, to }) => cycles.get(from) === cycles.get(to) && depthOf(to) < depthOf(from)));
}
