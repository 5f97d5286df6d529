import { interceptUntilClosed } from '#test-platform';
import { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/engine-of.ts';
import { BROKER_CHECKS } from '../engine/start.ts';
import { INTERCEPT_CHECKS, type InterceptOptions } from '../net/intercept-options.ts';
import { usualPorts } from '../net/services.ts';
import type { BrokerOptions } from '../types/options.ts';

export interface TestBrokerOptions extends BrokerOptions, InterceptOptions {}

/** What each open test broker intercepts. */
const open = new Set<Claims>();

/** AMQP's ports, and the other protocols, whose ports are fixed. */
type Claims = readonly (number | string)[];

function claimsOf({ protocols = ['amqp'], ports = usualPorts('amqp') }: InterceptOptions): Claims {
  return protocols.flatMap((protocol): Claims => (protocol === 'amqp' ? ports : [protocol]));
}

/** Returns a function that tells whether a test broker, made since this call and still open, has any of these ports. */
export function watchForRivals(options: InterceptOptions): () => boolean {
  const earlier = new Set(open);
  return () =>
    [...open].some((theirs) => !earlier.has(theirs) && claimsOf(options).some((each) => theirs.includes(each)));
}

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
  const claims = claimsOf(those(INTERCEPT_CHECKS));
  open.add(claims);
  engineOf(broker).onClose.add(() => open.delete(claims));
  return broker;
}
