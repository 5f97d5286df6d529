// The matchers that read a broker's history.
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import type { TraceEvent } from '../trace.ts';
import { MESSAGE_CHECKS, mismatch } from './pattern.ts';
import { count, explain, indent, lives, section, show, showMessage } from './show.ts';
import type { DeadLetteredPattern, Occurrences, PublishedPattern } from './types.ts';
import { asBroker, type Verdict, vhostOf } from './verdict.ts';

const EVENT_CHECKS = { ...MESSAGE_CHECKS, queue: check.name, times: check.count };
const REASON = check.oneOf('rejected', 'expired', 'maxlen', 'delivery_limit');

export function toHavePublished(received: unknown, pattern?: PublishedPattern): Verdict {
  const broker = asBroker(received);
  const { vhost, times, queue, ...wanted } = check.options(pattern, { ...EVENT_CHECKS, vhost: vhostOf(broker) });
  const history = broker.history({ vhost });
  const routes = firstRoutes(history);
  const differs = (event: TraceEvent): string | undefined => mismatch(event.message, wanted) ?? strayed(event);
  const strayed = ({ id }: TraceEvent): string | undefined =>
    queue === undefined || routes.get(id)?.queues?.includes(queue) ? undefined : `it did not reach queue '${queue}'`;
  const published = history.filter(({ type }) => type === 'published');
  const found = published.filter((event) => !differs(event)).length;

  const describe = (event: TraceEvent): string => {
    const isLost = strayed(event) !== undefined || routes.get(event.id)?.type === 'unroutable';
    return showCandidate(event, differs(event)) + indent(isLost ? explain(broker, event) : undefined);
  };
  return tally(
    broker,
    'published',
    pattern,
    found,
    () => section('Published', published, describe) || '\n\nNothing was published.',
  );
}

export function toHaveDeadLettered(received: unknown, pattern?: DeadLetteredPattern): Verdict {
  const broker = asBroker(received);
  const { vhost, times, queue, reason, ...wanted } = check.options(pattern, {
    ...EVENT_CHECKS,
    vhost: vhostOf(broker),
    reason: REASON,
  });
  const history = broker.history({ vhost });
  const differs = (event: TraceEvent): string | undefined => {
    if (queue !== undefined && event.queue !== queue) return `queue is '${event.queue}', not '${queue}'`;
    if (reason !== undefined && event.reason !== reason) return `reason is '${event.reason}', not '${reason}'`;
    return mismatch(event.message, wanted);
  };
  const dead = history.filter(({ type }) => type === 'dead-lettered');
  const found = dead.filter((event) => !differs(event)).length;

  return tally(broker, 'dead-lettered', pattern, found, () => {
    const deadEnds = broker
      .inspect('queues')
      .filter(
        (each) => each.name === queue && (vhost ?? each.vhost) === each.vhost && each.deadLetterExchange === null,
      );
    const hint = deadEnds.length > 0 ? `\n\nQueue '${queue}' has no dead-letter exchange.` : '';
    return (
      hint + section('Dead-lettered', dead, (event) => showCandidate(event, differs(event))) + lives(broker, history)
    );
  });
}

/** How each message was routed when it was published, by its id. Later routes are those of its dead letters. */
function firstRoutes(history: TraceEvent[]): Map<number, TraceEvent> {
  const routes = history.filter(({ type }) => type === 'routed' || type === 'unroutable');
  return new Map(routes.reverse().map((event) => [event.id, event]));
}

function showCandidate({ message }: TraceEvent, difference: string | undefined): string {
  return `${difference ? '✗' : '✓'} ${showMessage(message)}${indent(difference)}`;
}

/** Messages from a snapshot or from storage were never published here, so dead letters are counted as well. */
function hasLostEvents(broker: Broker): boolean {
  const deadLettered = broker.inspect('queues').reduce((sum, { counters }) => sum + counters.deadLettered, 0);
  const kept = broker.history({ type: ['published', 'dead-lettered'] });
  const published = kept.filter(({ type }) => type === 'published').length;
  return published < broker.inspect('totals').published || kept.length - published < deadLettered;
}

function tally(
  broker: Broker,
  verb: string,
  { times, ...pattern }: Occurrences = {},
  found: number,
  details: () => string,
): Verdict {
  const pass = times === undefined ? found > 0 : found === times;
  const isSettled = found > (times ?? 0);
  if (!isSettled && hasLostEvents(broker)) {
    throw new RangeError(
      `the history has lost its oldest events, so it cannot say what was ${verb}: pass a larger { history }`,
    );
  }
  const subject = times === undefined ? 'a message' : count(times, 'message');
  const like = Object.keys(pattern).length > 0 ? ` like ${show(pattern)}` : '';
  const expected = `Expected ${subject}${like} ${pass ? 'not ' : ''}to have been ${verb}`;
  return { pass, message: () => `${expected}, but found ${found || 'none'}.${details()}` };
}
