import type { NodeId } from '../design/kinds.ts';
import type { Graph } from './graph.ts';

/** Something that is wrong with a topology, or with how it is used. */
export type Problem = { level: 'error' | 'advice'; node?: NodeId } & (
  | { type: 'refusal'; error: Error }
  | { type: 'missing'; route: 'alternate' | 'dead-letter'; exchange: string }
);

/** Errors first. */
export function problemsOf({ nodes, edges }: Graph): Problem[] {
  const problems: Problem[] = [];
  for (const { kind, from, to } of edges.values()) {
    const target = nodes.get(to);
    if (target?.absence !== 'missing' || (kind !== 'alternate' && kind !== 'dead-letter')) continue;
    problems.push({ level: 'error', node: from, type: 'missing', route: kind, exchange: target.name });
  }
  for (const { id, refusal } of nodes.values()) {
    if (refusal) problems.push({ level: 'error', node: id, type: 'refusal', error: refusal });
  }
  return problems;
}
