import { createServer, type Server, type Socket } from 'node:net';
import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Port } from '../engine/sockets.ts';
import { type Address, isLoopback } from '../net/address.ts';
import { LINGER, type Serving, startServing, TLS_DEFAULTS } from '../net/serving.ts';
import { keepTicking } from './ticker.ts';

export async function serveAmqp(engine: Engine, address: Address): Promise<Serving> {
  const { tls } = address;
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
    ? (await import('node:tls')).createServer({ ...TLS_DEFAULTS, noDelay: true, ...tls }, accept)
    : createServer({ noDelay: true }, accept);
  server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
  const serving = await startServing(server, 'amqp', address);
  const stopTicking = keepTicking(engine);
  return {
    ...serving,
    close() {
      stopTicking();
      for (const each of ports) each.shutDown();
      return serving.close();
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
      hangUp() {
        const cancel = afterRealTime(LINGER, () => socket.destroy());
        // Reading on keeps the kernel from resetting the connection before the client has read why it was closed.
        socket.end().resume().once('close', cancel);
      },
    },
    { name, isLocal: isLoopback(socket.remoteAddress), isIntercepted: false },
  );
  // An error is followed by a close, and the broker has the same to do either way.
  socket.on('data', port.receive).on('drain', port.drained).on('close', port.closed).on('error', port.closed);
  return port;
}
