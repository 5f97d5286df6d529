import { createServer, type Server, type Socket } from 'node:net';
import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Port } from '../engine/sockets.ts';
import { type Address, authority, bind, closerFor, isLoopback, LINGER, type Serving } from './address.ts';
import { keepTicking } from './ticker.ts';

const HANDSHAKE_TIMEOUT = 10_000;

export async function serveAmqp(engine: Engine, { host, port, tls }: Address): Promise<Serving> {
  const ports = new Set<Port>();
  const accept = (socket: Socket): void => {
    if (!engine.isOpen || !server.listening || engine.parts().core.refusesConnections()) {
      socket.destroy();
      return;
    }
    const attached = attach(engine, socket);
    ports.add(attached);
    socket.on('close', () => ports.delete(attached));
  };
  const server: Server = tls
    ? (await import('node:tls')).createServer({ handshakeTimeout: HANDSHAKE_TIMEOUT, noDelay: true, ...tls }, accept)
    : createServer({ noDelay: true }, accept);
  server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
  const closeServer = closerFor(server);
  const bound = await bind(server, host, port);
  const stopTicking = keepTicking(engine);
  return {
    url: `${tls ? 'amqps' : 'amqp'}://${authority(host, bound)}`,
    port: bound,
    close() {
      stopTicking();
      for (const each of ports) each.shutDown();
      return closeServer();
    },
  };
}

function attach(engine: Engine, socket: Socket): Port {
  const name = `${socket.remoteAddress}:${socket.remotePort} -> ${socket.localAddress}:${socket.localPort}`;
  const port = engine.sockets.attach(
    {
      // A write larger than the stream's own limit returns false even when the kernel took all of it.
      send: (bytes) => socket.write(bytes) || socket.writableLength === 0,
      setReading: (on) => (on ? socket.resume() : socket.pause()),
      // Reading on keeps the kernel from resetting the connection before the client has read why it was closed.
      hangUp: () =>
        socket
          .end()
          .resume()
          .once(
            'close',
            afterRealTime(LINGER, () => socket.destroy()),
          ),
    },
    { name, isLocal: isLoopback(socket.remoteAddress), isIntercepted: false },
  );
  // An error is followed by a close, and the broker has the same to do either way.
  socket.on('data', port.receive).on('drain', port.drained).on('close', port.closed).on('error', port.closed);
  return port;
}
