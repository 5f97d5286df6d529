import * as check from '../check.ts';
import type { Protocol } from '../engine/transport.ts';

export interface InterceptOptions {
  /**
   * What to intercept, each on its usual ports, WebSocket included. `'http'` is the management API.
   * The default is `['amqp']`. For a `testBroker` in a browser, it is all but `'http'`.
   */
  protocols?: readonly (Protocol | 'http')[];
  /** The ports to take over for AMQP over TCP, on every host. The default is 5672 and 5671. */
  ports?: readonly number[];
  /**
   * How long `idle` and `advance` wait for a silent client that holds a message and shows no work on it, in real
   * milliseconds. By default they wait 250 ms if anything in the process could wake it, and otherwise not at all.
   * With 0, they also do not wait for a handler that only awaits a promise, as when the test is holding it up.
   */
  grace?: number;
}

export const INTERCEPT_CHECKS: check.Checks<InterceptOptions> = {
  protocols: check.nonEmpty(check.listOf(check.oneOf('amqp', 'stomp', 'mqtt', 'http'))),
  ports: check.nonEmpty(check.listOf(check.integer(1, 0xffff))),
  grace: check.delay,
};

export interface Interception extends Disposable {
  /** Lets new connections reach the network again. Those already made stay with the broker. */
  restore(): void;
}
