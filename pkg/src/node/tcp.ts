import { createServer, type Server, type Socket } from 'node:net';
import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Port, Transport } from '../engine/transport.ts';
import { type Address, isLoopback } from '../net/address.ts';
import { LINGER, type Serving, startServing, TLS_DEFAULTS } from '../net/serving.ts';

export async function serveAmqp(engine: Engine, address: Address, grace: number): Promise<Serving> {
  const { tls } = address;
  const ports = new Set<Port>();
  const accept = (socket: Socket): void => {
    const name = `${socket.remoteAddress}:${socket.remotePort} -> ${socket.localAddress}:${socket.localPort}`;
    const peer = { name, isLocal: isLoopback(socket.remoteAddress), isIntercepted: false, grace };
    const port = server.listening ? engine.sockets.attach(transportOf(socket), peer) : undefined;
    if (!port) {
      socket.destroy();
      return;
    }
    ports.add(port);
    // An error is followed by a close, and the broker has the same to do either way.
    socket.on('data', port.receive).on('drain', port.drained).on('close', port.closed).on('error', port.closed);
    socket.on('close', () => ports.delete(port));
  };
  const server: Server = tls
    ? (await import('node:tls')).createServer({ ...TLS_DEFAULTS, noDelay: true, ...tls }, accept)
    : createServer({ noDelay: true }, accept);
  server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
  const serving = await startServing(server, 'amqp', address);
  return {
    ...serving,
    close() {
      engine.sockets.shutDown(ports);
      return serving.close();
    },
  };
}

function transportOf(socket: Socket): Transport {
  return {
    // A write larger than the stream's own limit returns false even when the kernel took all of it.
    write: (bytes) => socket.write(bytes) || socket.writableLength === 0,
    setReading: (on) => (on ? socket.resume() : socket.pause()),
    end() {
      const cancel = afterRealTime(LINGER, () => socket.destroy());
      // Reading on keeps the kernel from resetting the connection before the client has read why it was closed.
      socket.end().resume().once('close', cancel);
    },
    // Node cannot send a reset from under TLS.
    reset: () => ('encrypted' in socket ? socket.destroy() : socket.resetAndDestroy()),
  };
}
