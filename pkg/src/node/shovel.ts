import type { ConnectionOptions } from 'node:tls';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { COMMON_CHECKS, type CommonShovelOptions, settingsOf } from '../shovel/options.ts';
import { type Shovel, startShovel } from '../shovel/shovel.ts';
import { loadDialler } from './dialler.ts';

export interface ShovelOptions extends CommonShovelOptions {
  /** For an `amqps://` URL: options for `tls.connect`, such as `ca`. */
  tls?: ConnectionOptions;
}

/**
 * Moves messages from a queue to another broker, or from another broker to this one, until closed.
 *
 * A message is acknowledged only once the target has confirmed it, so none is lost, and after a failure some may
 * arrive twice. This resolves without waiting for the other broker. Closing the local broker closes the shovel too.
 *
 * @example
 * const mover = await shovel(broker, { from: { queue: 'jobs' }, to: { url: 'amqp://rabbitmq' } });
 * await mover.drained();
 * await mover.close();
 */
export async function shovel(broker: Broker, options: ShovelOptions): Promise<Shovel> {
  const { tls, ...common } = check.options(options, { ...COMMON_CHECKS, tls: check.record });
  const settings = settingsOf(common);
  const dial = await loadDialler();
  return startShovel(broker, settings, { dialler: (url) => dial(url, tls), warn: (text) => process.emitWarning(text) });
}
