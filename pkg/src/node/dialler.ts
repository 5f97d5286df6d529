import { connect, isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { withMessage, withoutBrackets } from '../net/address.ts';
import { SERVICES } from '../net/services.ts';
import type { Dial } from '../shovel/endpoint.ts';

/** Resolves with what reaches the broker at an `amqp://` or `amqps://` URL. */
export async function loadDialler(): Promise<(url: URL, tls?: ConnectionOptions) => Dial> {
  // Loaded only now, since it is slow to load and most programs never need it.
  const { connect: connectSecurely } = await import('node:tls');
  return (url, tls) => {
    const isSecure = url.protocol === 'amqps:';
    const host = withoutBrackets(url.hostname);
    const address = { host, port: Number(url.port) || SERVICES.amqp.ports[isSecure ? 1 : 0] };
    // A name tells the server which certificate to show. An address may not be sent as one.
    const name = isIP(host) ? {} : { servername: host };
    return ({ receive, closed }) => {
      const socket = isSecure ? connectSecurely({ ...name, ...tls, ...address }) : connect(address);
      socket
        .setNoDelay()
        .on('data', receive)
        .on('error', (error) => closed(withMessage(error)))
        .on('close', () => closed());
      return {
        write: (bytes) => socket.write(bytes),
        setReading: (on) => (on ? socket.resume() : socket.pause()),
        reset: () => socket.destroy(),
      };
    };
  };
}
