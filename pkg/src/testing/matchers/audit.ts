import AUDIT from '#packed/audit';
import { type AuditRule, audit, type Finding, showFinding } from '../../audit.ts';
import type { Broker } from '../../broker.ts';
import * as check from '../../check.ts';
import { withPart } from '../../engine/core.ts';
import { engineOf } from '../../engine/engine-of.ts';
import { MAX_LISTED } from '../../show.ts';
import { count } from '../show.ts';
import type { AuditOptions, FindingPattern } from '../types.ts';
import { asBroker, type Verdict, verdict } from './verdict.ts';

export function toPassAudit(received: unknown, options?: AuditOptions): Verdict {
  const broker = asBroker(received);
  const { level = 'error', ignore = [] } = check.options(options, {
    level: check.oneOf('error', 'advice'),
    ignore: check.listOf(patternFor(broker)),
  });
  const findings = audit(broker)
    .filter((finding) => level === 'advice' || finding.level === 'error')
    .filter((finding) => !ignore.some((pattern) => fits(finding, pattern)));
  const noun = level === 'error' ? 'error' : 'finding';
  return verdict(broker, findings.length === 0, () => {
    if (findings.length === 0) return `Expected the audit to fail, but it has no ${noun}s.`;
    const shown = findings.slice(0, MAX_LISTED).map(showFinding);
    if (findings.length > MAX_LISTED) shown.push(`… and ${findings.length - MAX_LISTED} more`);
    return `Expected the audit to pass, but it has ${count(findings.length, noun)}.\n\n${shown.join('\n\n')}`;
  });
}

/** Refuses a misspelt rule, and a pattern that names nothing, which would ignore everything. */
function patternFor(broker: Broker): check.Check<AuditRule | FindingPattern> {
  const rule = check.oneOf<AuditRule>(...engineOf(broker).call((core) => withPart(core, AUDIT).auditRules()));
  return (value, what) => {
    if (typeof value === 'string') return rule(value, what);
    const checks = { rule, vhost: check.name, queue: check.name, exchange: check.name };
    const pattern = check.options<FindingPattern>(check.record(value, what), checks);
    if (Object.values(pattern).some((wanted) => wanted !== undefined)) return pattern;
    throw new TypeError(`${what} must name a rule, a vhost, a queue or an exchange`);
  };
}

function fits(finding: Finding, pattern: AuditRule | FindingPattern): boolean {
  if (typeof pattern === 'string') return finding.rule === pattern;
  const keys = ['rule', 'vhost', 'queue', 'exchange'] as const;
  return keys.every((key) => pattern[key] === undefined || pattern[key] === finding[key]);
}
