import { connect, isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import type { Dial } from '../shovel/endpoint.ts';
import { COMMON_CHECKS, type CommonShovelOptions, settingsOf } from '../shovel/options.ts';
import { type Shovel, startShovel } from '../shovel/shovel.ts';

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
  // Loaded only now, since it is slow to load and most programs never need it.
  const { connect: connectSecurely } = await import('node:tls');

  function dialler(url: URL): Dial {
    const isSecure = url.protocol === 'amqps:';
    const host = url.hostname.replace(/^\[|]$/g, '');
    const address = { host, port: Number(url.port) || (isSecure ? 5671 : 5672) };
    // A name tells the server which certificate to show. An address may not be sent as one.
    const name = isIP(host) ? {} : { servername: host };
    return ({ receive, closed }) => {
      const socket = isSecure ? connectSecurely({ ...name, ...tls, ...address }) : connect(address);
      socket
        .setNoDelay()
        .on('data', receive)
        .on('error', closed)
        .on('close', () => closed());
      return {
        write: (bytes) => socket.write(bytes),
        setReading: (on) => (on ? socket.resume() : socket.pause()),
        reset: () => socket.destroy(),
      };
    };
  }
  return startShovel(broker, settings, { dialler, warn: (text) => process.emitWarning(text) });
}
