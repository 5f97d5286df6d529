import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { escaped } from './fence.cjs';

export const URL = 'amqp://rabbit.invalid';
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

afterEach(() => {
  vi.useRealTimers();
  expect(escaped.splice(0)).toEqual([]);
});

/** A broker that is closed when the test ends. */
export function newBroker(options) {
  const broker = new Broker(options);
  onTestFinished(() => broker.close());
  return broker;
}

/** The same, with this process's AMQP connections reaching it. */
export function intercepted(options, interceptOptions) {
  const broker = newBroker(options);
  onTestFinished(intercept(broker, interceptOptions).restore);
  return broker;
}

/** `work` dead-letters to `wait`, which gives each message back after `ms`. */
export function declareRetryLoop(broker, ms) {
  broker.declareQueue('work', { deadLetterExchange: '', deadLetterRoutingKey: 'wait' });
  broker.declareQueue('wait', { messageTtl: ms, deadLetterExchange: '', deadLetterRoutingKey: 'work' });
}

export const bodies = (broker, queue) => broker.peek(queue).map((message) => message.text());

/** Unlike `events.once`, it does not reject on 'error'. */
export const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));
