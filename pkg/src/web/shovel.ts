import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { COMMON_CHECKS, type CommonShovelOptions, settingsOf } from '../shovel/options.ts';
import { type Shovel, startShovel } from '../shovel/shovel.ts';
import { WEB_HOST } from '../shovel/web-socket.ts';
import { type SharedBroker, START_SHOVEL } from '../tabs/shared.ts';

export type ShovelOptions = CommonShovelOptions;

/**
 * Moves messages from a queue to a server, or from a server to this broker, by AMQP over WebSocket, until closed.
 *
 * A message is acknowledged only once the target has confirmed it, so none is lost, and after a failure some may
 * arrive twice. This resolves without waiting for the server. Tabs that share a broker and give the same options share
 * one shovel.
 *
 * @example
 * await broker.declareQueue('outbox');
 * await shovel(broker, { from: { queue: 'outbox' }, to: { url: 'wss://app:secret@example.com/ws', queue: 'orders' } });
 */
export async function shovel(broker: Broker | SharedBroker, options: ShovelOptions): Promise<Shovel> {
  const settings = settingsOf(check.options(options, COMMON_CHECKS), 'ws');
  if (START_SHOVEL in Object(broker)) return (broker as SharedBroker)[START_SHOVEL](settings);
  return startShovel(broker as Broker, settings, WEB_HOST);
}
