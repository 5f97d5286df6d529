// The matchers that read a broker's history.
import { show } from '#test-platform';
import type { Broker } from '../../broker.ts';
import * as check from '../../check.ts';
import type { TraceEvent } from '../../trace.ts';
import { DEATH_REASONS, eventChecks, Search } from '../search.ts';
import { refusals } from '../show.ts';
import type { DeadLetteredPattern, EventPattern, PublishedPattern } from '../types.ts';
import { asBroker, type Verdict, verdict } from './verdict.ts';

export function toHavePublished(received: unknown, pattern?: PublishedPattern): Verdict {
  const broker = asBroker(received);
  return judge(broker, { ...check.options(pattern, eventChecks(broker)), type: 'published' });
}

export function toHaveDeadLettered(received: unknown, pattern?: DeadLetteredPattern): Verdict {
  const broker = asBroker(received);
  const checks = { ...eventChecks(broker), reason: check.oneOf(...DEATH_REASONS) };
  return judge(broker, { ...check.options(pattern, checks), type: 'dead-lettered' });
}

function judge(broker: Broker, pattern: EventPattern): Verdict {
  const history = broker.history({ vhost: pattern.vhost });
  const search = new Search(broker, history, pattern);
  const found = search.found.length;
  const isSettled = found > (pattern.times ?? 0);
  if (!isSettled && hasLostEvents(broker)) {
    throw new RangeError(
      `the history has lost its oldest events, so it cannot say what was ${pattern.type}: pass a larger { history }`,
    );
  }
  if (found === 0) checkNames(broker, history, pattern);
  const pass = pattern.times === undefined ? found > 0 : found === pattern.times;
  return verdict(broker, pass, () => search.describe(pass));
}

/** Throws on a queue or an exchange that there has never been a sign of, so that a misspelt name cannot pass. */
function checkNames(broker: Broker, history: TraceEvent[], { vhost, queue, exchange }: EventPattern): void {
  const mustExist = (kind: 'queue' | 'exchange', name: string, seen: (event: TraceEvent) => boolean): void => {
    const all: { vhost: string; name: string }[] = broker.inspect(`${kind}s`);
    const names = all.filter((each) => (vhost ?? each.vhost) === each.vhost).map((each) => each.name);
    if (names.includes(name) || history.some(seen)) return;
    throw new RangeError(`no ${kind} '${name}'; the ${kind}s are ${show(names)}${refusals(broker)}`);
  };
  if (queue !== undefined) mustExist('queue', queue, (event) => (event.queues ?? [event.queue]).includes(queue));
  if (typeof exchange === 'string') mustExist('exchange', exchange, ({ message }) => message.exchange === exchange);
}

/** Messages from a snapshot or from storage were never published here, so dead letters are counted as well. */
function hasLostEvents(broker: Broker): boolean {
  const deadLettered = broker.inspect('queues').reduce((sum, { counters }) => sum + counters.deadLettered, 0);
  const kept = broker.history({ type: ['published', 'dead-lettered'] });
  const published = kept.filter(({ type }) => type === 'published').length;
  return published < broker.inspect('totals').published || kept.length - published < deadLettered;
}
