// What the test kit needs of a browser.
import { inspect } from 'loupe';
import type { Broker } from '../../broker.ts';
import { engineOf } from '../../engine/engine-of.ts';
import type { Protocol } from '../../engine/transport.ts';
import type { InterceptOptions } from '../../net/intercept-options.ts';
import { MAX_BODY } from '../../show.ts';
import { addLastResort, type Route } from '../../web/dialling.ts';
import { routeTo, startIntercepting } from '../../web/intercept.ts';
import { protocolAt } from '../../web/url.ts';
import { ReconnectWatch } from './reconnect-watch.ts';

export const show = (value: unknown): string => inspect(value, { truncate: 2 * MAX_BODY });

const refusing = (protocol: Protocol): Route => routeTo({ broker: undefined }, (url) => protocolAt(url) === protocol);
const refusals = new Map<Protocol, Route>();

/** Intercepts until the broker closes, and then refuses sockets to the same ports for good. */
export function interceptUntilClosed(broker: Broker, options: InterceptOptions): void {
  const { protocols = ['amqp', 'stomp', 'mqtt'], grace } = options;
  for (const protocol of protocols) {
    if (protocol === 'http') throw new RangeError("in a browser, protocols cannot include 'http'");
    const refusal = refusals.get(protocol) ?? refusing(protocol);
    refusals.set(protocol, refusal);
    addLastResort(refusal);
  }
  const engine = engineOf(broker);
  engine.handlerWatch = new ReconnectWatch(engine);
  const takes = (url: URL): boolean => protocols.some((protocol) => protocol === protocolAt(url));
  engine.onClose.add(engine.handlerWatch.retain()).add(startIntercepting(takes, { broker, grace }));
}

/** Gives `onError` what nothing has caught, in place of the test runner, until the function returned is called. */
export function catchUncaught(onError: (error: unknown) => void): () => void {
  const take = (event: ErrorEvent | PromiseRejectionEvent): void => {
    event.preventDefault();
    onError('reason' in event ? event.reason : event.error);
  };
  const types = ['error', 'unhandledrejection'] as const;
  // Vitest leaves such errors alone for as long as a test listens for them.
  for (const type of types) addEventListener(type, take);
  return () => {
    for (const type of types) removeEventListener(type, take);
  };
}
