import { interceptUntilClosed } from '#test-platform';
import { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { BROKER_CHECKS } from '../engine/start.ts';
import { INTERCEPT_CHECKS, type InterceptOptions } from '../net/intercept-options.ts';
import type { BrokerOptions } from '../types/options.ts';

export interface TestBrokerOptions extends BrokerOptions, InterceptOptions {}

/**
 * A broker with a history and the manual clock, which this thread's clients reach whatever host they name.
 * `close()` is the only clean-up. A client that dials afterwards is refused, and never reaches the real host.
 *
 * @example
 * await using broker = testBroker();
 * const service = await startOrders('amqp://rabbit.invalid');
 */
export function testBroker(options?: TestBrokerOptions): Broker {
  const given = Object.entries(check.options(options, { ...BROKER_CHECKS, ...INTERCEPT_CHECKS }));
  const those = (checks: object) => Object.fromEntries(given.filter(([name]) => name in checks));
  const broker = new Broker({ clock: 'manual', history: true, ...those(BROKER_CHECKS) });
  interceptUntilClosed(broker, those(INTERCEPT_CHECKS));
  return broker;
}
