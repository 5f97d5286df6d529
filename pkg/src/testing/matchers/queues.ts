// The matchers that look at a broker's queues as they are now.
import { show } from '#test-platform';
import type { Broker } from '../../broker.ts';
import * as check from '../../check.ts';
import { indent, MAX_LISTED, section, showMessage } from '../../show.ts';
import type { QueueInfo } from '../../types/inspection.ts';
import { knownVhost, MESSAGE_CHECKS, mismatch } from '../pattern.ts';
import { count, historyOf, refusals, showHistories } from '../show.ts';
import type { MessagePattern, Scope } from '../types.ts';
import { asBroker, type Verdict, verdict } from './verdict.ts';

const messagePattern: check.Check<MessagePattern> = (value, what) =>
  check.options<MessagePattern>(check.record(value, what), MESSAGE_CHECKS);

export function toHaveQueued(
  received: unknown,
  queue: string,
  messages: readonly MessagePattern[] | number,
  scope?: Scope,
): Verdict {
  const broker = asBroker(received);
  const patterns = typeof messages === 'number' ? [] : check.listOf(messagePattern)(messages, 'messages');
  const length = typeof messages === 'number' ? check.count(messages, 'messages') : patterns.length;
  const { vhost, ready, unacked } = findQueue(
    broker,
    check.name(queue, 'queue'),
    check.options(scope, { vhost: knownVhost(broker) }).vhost,
  );
  const held = broker.vhost(vhost).peek(queue, { limit: Math.max(patterns.length, MAX_LISTED) });
  const rows = held.map((message, index) => ({
    message,
    difference: patterns[index] && mismatch(message, patterns[index]),
  }));
  const pass = ready === length && rows.every(({ difference }) => !difference);

  const wanted = patterns.length > 0 ? show(patterns) : count(length, 'message');
  const has = `It has ${count(ready, 'ready message')}${unacked > 0 ? `, and ${unacked} delivered and not yet acked` : ''}.`;
  const differing = rows.filter(({ difference }) => difference);
  const listed = differing.length > 0 && rows.length > MAX_LISTED ? differing : rows;
  const details = (): string =>
    section('In the queue', listed, ({ message, difference }) => showMessage(message) + indent(difference)) +
    showHistories(broker, historyOf(broker), (event) => event.vhost === vhost);
  return verdict(
    broker,
    pass,
    () => `Expected queue '${queue}' ${pass ? 'not ' : ''}to hold ${wanted}. ${has}${details()}`,
  );
}

export function toHaveNoUnacked(received: unknown, scope?: Scope): Verdict {
  const broker = asBroker(received);
  const { vhost } = check.options(scope, { vhost: knownVhost(broker) });
  const queues = broker
    .inspect('queues')
    .filter((queue) => queue.unacked > 0 && (vhost ?? queue.vhost) === queue.vhost);
  const total = queues.reduce((sum, queue) => sum + queue.unacked, 0);
  if (total === 0) return verdict(broker, true, () => 'Expected a delivery to be unacknowledged, but none is.');

  const holders = section('Held', queues, ({ vhost, name, unacked }) => {
    const consumers = broker
      .inspect('consumers')
      .filter((each) => each.vhost === vhost && each.queue === name && each.unacked > 0);
    const lines = consumers.map((each) => `${each.unacked} by consumer '${each.consumerTag}'`);
    const rest = consumers.reduce((left, each) => left - each.unacked, unacked);
    if (rest > 0) lines.push(`${rest} from a get, or by a consumer since cancelled`);
    return `queue '${name}'${indent(lines.join('\n'))}`;
  });
  const message = (): string => {
    const last = new Map(historyOf(broker).map((event) => [`${event.id} ${event.queue}`, event]));
    const held = new Set([...last.values()].filter(({ type }) => type === 'delivered').map(({ id }) => id));
    const details = showHistories(
      broker,
      historyOf(broker),
      (event) => held.has(event.id) && queues.some(({ name }) => name === event.queue),
    );
    return `Expected no unacknowledged deliveries, but found ${total}.${holders}${details}`;
  };
  return verdict(broker, false, message);
}

/** Throws if there is not exactly one, so that a misspelt name cannot pass under `.not`. */
function findQueue(broker: Broker, name: string, vhost: string | undefined): QueueInfo {
  const queues = broker.inspect('queues').filter((queue) => (vhost ?? queue.vhost) === queue.vhost);
  const [queue, other] = queues.filter((each) => each.name === name);
  if (!queue)
    throw new RangeError(
      `no queue '${name}'; the queues are ${show(queues.map((each) => each.name))}${refusals(broker)}`,
    );
  if (other) throw new RangeError(`queue '${name}' is in vhosts '${queue.vhost}' and '${other.vhost}': pass { vhost }`);
  return queue;
}
