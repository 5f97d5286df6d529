// Looks through a history for the events that fit a pattern, and says how the others differ.
import { show } from '#test-platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { indent, section } from '../show.ts';
import { EVENT_TYPES, type TraceEvent, type TraceEventType } from '../trace.ts';
import { knownVhost, MESSAGE_CHECKS, mismatch } from './pattern.ts';
import { count, explain, showHistories, showMessageOf } from './show.ts';
import type { EventPattern } from './types.ts';

export const DEATH_REASONS = ['rejected', 'expired', 'maxlen', 'delivery_limit'] as const;

/** The fields of a pattern for events of any type. */
export function eventChecks(broker: Broker) {
  return { ...MESSAGE_CHECKS, queue: check.name, times: check.count, vhost: knownVhost(broker) };
}

export function checkEventPattern(broker: Broker, pattern: EventPattern | undefined): EventPattern {
  const reason = check.oneOf(...DEATH_REASONS, 'refused', 'cycle', 'purged', 'deleted', 'restart');
  return check.options(pattern, { ...eventChecks(broker), type: check.oneOf(...EVENT_TYPES), reason });
}

export class Search {
  /** The events of the type that is looked for. */
  readonly candidates: TraceEvent[];
  readonly found: TraceEvent[];
  readonly #broker: Broker;
  readonly #type: TraceEventType;
  readonly #pattern: EventPattern;
  readonly #history: TraceEvent[];
  /** How each message was routed when it was published, by its id. Later routes are those of its dead letters. */
  readonly #routes: Map<number, TraceEvent>;
  readonly #lost: Set<TraceEvent>;

  constructor(broker: Broker, events: TraceEvent[], { type = 'published', ...pattern }: EventPattern) {
    this.#broker = broker;
    this.#type = type;
    this.#pattern = pattern;
    this.#history = events.filter(({ vhost }) => (pattern.vhost ?? vhost) === vhost);
    const routes = this.#history.filter((event) => event.type === 'routed' || event.type === 'unroutable');
    this.#routes = new Map(routes.reverse().map((event) => [event.id, event]));
    this.#lost = lostDeadLetters(this.#history);
    this.candidates = this.#history.filter((event) => event.type === type);
    this.found = this.candidates.filter((event) => !this.#differs(event));
  }

  /** The candidates that are publishes, and have no route yet. */
  get unrouted(): TraceEvent[] {
    return this.candidates.filter(({ type, id }) => type === 'published' && !this.#routes.has(id));
  }

  #differs(event: TraceEvent): string | undefined {
    const { queue, reason, times: _times, vhost: _vhost, ...wanted } = this.#pattern;
    if (event.type === 'published') return mismatch(event.message, wanted) ?? this.#strayed(event);
    if (queue !== undefined && !(event.queues ?? [event.queue]).includes(queue)) {
      return `queue is ${show(event.queues ?? event.queue)}, not '${queue}'`;
    }
    if (reason !== undefined && event.reason !== reason) return `reason is '${event.reason}', not '${reason}'`;
    const missing = `it reached no queue, because there is no dead-letter exchange '${event.message.exchange}'`;
    return mismatch(event.message, wanted) ?? (this.#lost.has(event) ? missing : undefined);
  }

  #strayed({ id }: TraceEvent): string | undefined {
    const { queue } = this.#pattern;
    const hasArrived = queue === undefined || this.#routes.get(id)?.queues?.includes(queue);
    return hasArrived ? undefined : `it did not reach queue '${queue}'`;
  }

  /** What was expected, what was found, and why the others differ. */
  describe(isNegated: boolean): string {
    const { times, ...pattern } = this.#pattern;
    const subject = times === undefined ? 'a message' : count(times, 'message');
    const like = Object.keys(pattern).length > 0 ? ` like ${show(pattern)}` : '';
    const expected = `Expected ${subject}${like} ${isNegated ? 'not ' : ''}to have been ${this.#type}`;
    return `${expected}, but found ${this.found.length || 'none'}.${this.#details()}`;
  }

  #details(): string {
    const heading = this.#type.replace(/^./, (letter) => letter.toUpperCase());
    const candidates = section(heading, this.candidates, (event) => this.#showCandidate(event));
    if (this.#type === 'published') return candidates || '\n\nNothing was published.';
    return this.#deadEnd() + candidates + showHistories(this.#broker, this.#history);
  }

  #showCandidate(event: TraceEvent): string {
    const difference = this.#differs(event);
    const isLost =
      event.type === 'published' && (this.#strayed(event) || this.#routes.get(event.id)?.type === 'unroutable');
    const route = isLost ? explain(this.#broker, event) : undefined;
    return `${difference ? '✗' : '✓'} ${showMessageOf(this.#broker, event)}${indent(difference)}${indent(route)}`;
  }

  #deadEnd(): string {
    const { queue, vhost } = this.#pattern;
    const isDeadEnd = this.#broker
      .inspect('queues')
      .some((each) => each.name === queue && (vhost ?? each.vhost) === each.vhost && each.deadLetterExchange === null);
    return this.#type === 'dead-lettered' && isDeadEnd ? `\n\nQueue '${queue}' has no dead-letter exchange.` : '';
  }
}

/** The core says that a dead-letter exchange is missing by an `unroutable` event in the queue that the message left. */
function lostDeadLetters(history: TraceEvent[]): Set<TraceEvent> {
  const lost = new Set<TraceEvent>();
  const last = new Map<string, TraceEvent>();
  for (const event of history) {
    if (event.type === 'dead-lettered') last.set(`${event.id} ${event.queue}`, event);
    const letter = event.type === 'unroutable' && last.get(`${event.id} ${event.queue}`);
    if (letter) lost.add(letter);
  }
  return lost;
}
