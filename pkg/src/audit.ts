import AUDIT from '#packed/audit';
import type { wasm_bindgen } from '../generated/core.js';
import type { Broker } from './broker.ts';
import { withPart } from './engine/core.ts';
import { engineOf } from './engine/engine-of.ts';
import { indent } from './show.ts';

export type AuditRule = wasm_bindgen.Rule;
/** What was found, as data: a `kind`, and the names and values that it is about. */
export type FindingDetail = wasm_bindgen.Detail;

/** Something that will hurt in production. */
export interface Finding {
  rule: AuditRule;
  /** An error is certain. Advice may be about something that was meant. */
  level: 'error' | 'advice';
  /** What happened, why it matters, and what to change. */
  message: string;
  /** How often it happened. It is 1 for what is only a fact about the topology. */
  count: number;
  vhost?: string;
  queue?: string;
  exchange?: string;
  /** The id of the first connection that did it, as in `inspect` and the history. */
  connection?: number;
  /** The same as `message`, for a program to act on or to translate. */
  detail: FindingDetail;
}

/**
 * What will hurt in production, from the topology and from what clients have done since the start or the last `reset`.
 * Errors come first. It works after clients have closed.
 */
export function audit(broker: Broker): Finding[] {
  return engineOf(broker).call((core) => withPart(core, AUDIT).audit());
}

export function showFinding({ rule, level, count, vhost = '/', message }: Finding): string {
  const facts = [level, ...(count > 1 ? [`${count} times`] : []), ...(vhost === '/' ? [] : [`in vhost '${vhost}'`])];
  return `${rule} (${facts.join(', ')})${indent(message)}`;
}
