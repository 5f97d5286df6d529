import type { Broker } from 'leveret';
import { type AuditRule, audit, type Finding } from 'leveret/testing';

/** These judge how the page's own producers and consumers are written. A refusal shows on its node while it lasts. */
const ABOUT_CLIENTS: AuditRule[] = ['refused', 'no-confirms', 'not-persistent', 'churn', 'polling'];

const keyOf = ({ vhost, queue, exchange, detail }: Finding): string =>
  JSON.stringify([vhost, queue, exchange, { ...detail, keys: undefined }]);

/**
 * The audit of a design as it now is. A running broker remembers what was wrong before an edit, so its findings count
 * only once they have happened again.
 */
export class Auditor {
  readonly #broker: Broker;
  readonly #standing: Finding[];
  readonly #before: Map<string, number>;

  /** `standing` is the audit of a new broker that has the design. */
  constructor(broker: Broker, standing: Finding[]) {
    this.#broker = broker;
    this.#standing = standing;
    this.#before = new Map(audit(broker).map((finding) => [keyOf(finding), finding.count]));
  }

  findings(): Finding[] {
    const since = audit(this.#broker)
      .map((finding) => ({ ...finding, count: finding.count - (this.#before.get(keyOf(finding)) ?? 0) }))
      .filter(({ count }) => count > 0);
    const all = new Map([...this.#standing, ...since].map((finding) => [keyOf(finding), finding]));
    return [...all.values()].filter(({ rule }) => !ABOUT_CLIENTS.includes(rule));
  }
}
