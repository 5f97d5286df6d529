import type { Finding, FindingDetail } from 'leveret/testing';
import { type NodeId, nodeId } from '../design/kinds.ts';
import type { Graph } from './graph.ts';

/** A finding of the audit, or what the broker has refused a producer or a consumer. */
export type Problem = { level: Finding['level']; node?: NodeId } & (
  | ({ type: 'finding' } & Pick<Finding, 'rule' | 'detail' | 'count'> & { message?: string })
  | { type: 'refusal'; error: Error }
);

/** The exchange that a finding says is missing, or leads nowhere. */
function deadEndOf(detail: FindingDetail): string | undefined {
  if (detail.kind === 'AlternateMissing') return detail.alternate;
  const kinds = ['DeadLetterExchangeMissing', 'DeadLetterExchangeUnbound', 'DeadLetterKeyUnbound', 'ExchangeUnbound'];
  return kinds.includes(detail.kind) && 'exchange' in detail ? detail.exchange : undefined;
}

/** The findings about one vhost, less those that only come of what the page's broker cannot simulate. */
export function fromFindings({ nodes, edges }: Graph, findings: Finding[]): Problem[] {
  const isInert = (id: NodeId) => nodes.get(id)?.absence === 'inert';
  const leadsToInert = new Set([...edges.values()].filter(({ to }) => isInert(to)).map(({ from }) => from));
  return findings.flatMap((finding): Problem[] => {
    const { queue, exchange, detail } = finding;
    const deadEnd = deadEndOf(detail);
    const end = deadEnd === undefined ? '' : nodeId('exchange', deadEnd);
    if (isInert(end) || leadsToInert.has(end)) return [];
    const ids = [queue !== undefined && nodeId('queue', queue), exchange !== undefined && nodeId('exchange', exchange)];
    return [{ ...finding, type: 'finding', node: ids.find((id) => id && nodes.has(id)) || undefined }];
  });
}

/** For a source that has no audit: the routes that the graph itself shows to lead to no exchange. */
export function fromGraph({ nodes, edges }: Graph): Problem[] {
  return [...edges.values()].flatMap(({ kind, from, to }): Problem[] => {
    const [name = '', target] = [nodes.get(from)?.name, nodes.get(to)];
    if (target?.absence !== 'missing') return [];
    const found = { type: 'finding', node: from, count: 1 } as const;
    if (kind === 'alternate') {
      const detail = { kind: 'AlternateMissing', exchange: name, alternate: target.name } as const;
      return [{ ...found, level: 'advice', rule: 'unused', detail }];
    }
    const detail = { kind: 'DeadLetterExchangeMissing', queue: name, exchange: target.name, keeps: false } as const;
    return kind === 'dead-letter' ? [{ ...found, level: 'error', rule: 'dead-letter-lost', detail }] : [];
  });
}

export const refusalsIn = ({ nodes }: Graph): Problem[] =>
  [...nodes.values()].flatMap(({ id, refusal }) =>
    refusal ? [{ level: 'error', node: id, type: 'refusal', error: refusal }] : [],
  );

export const errorsFirst = (problems: Problem[]): Problem[] =>
  problems.toSorted((one, other) => Number(other.level === 'error') - Number(one.level === 'error'));
