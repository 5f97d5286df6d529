import { createServer, type Server, type Socket } from 'node:net';
import { afterRealTime } from '#platform';
import { MAX_DELAY } from '../check.ts';
import type { Engine } from '../engine/engine.ts';
import { nameOf, type Port, type Transport } from '../engine/transport.ts';
import { type Address, isLoopback } from '../net/address.ts';
import { LINGER, type Serving, startServing, TLS_DEFAULTS } from '../net/serving.ts';
import { findOtherEnd, watchLocalClient } from './local-client.ts';
import { canFollowScopes } from './scopes.ts';

/** With this many connections it is no test, and looking through the process's sockets for each new one is slow. */
const MAX_SEARCHED = 256;

export async function serveAmqp(engine: Engine, address: Address, grace?: number): Promise<Serving> {
  const { tls } = address;
  const ports = new Set<Port>();
  const accept = (socket: Socket): void => {
    const ends = {
      client: { host: socket.remoteAddress, port: socket.remotePort },
      server: { host: socket.localAddress, port: socket.localPort },
    };
    const name = nameOf(ends);
    const isLocal = isLoopback(socket.remoteAddress);
    const client = isLocal && ports.size < MAX_SEARCHED ? findOtherEnd(socket) : undefined;
    const transport = { ...transportOf(socket), ...(client && watchLocalClient(engine, name, client, socket)) };
    // A client in another process cannot be seen into, so `idle` waits until it has settled what it holds.
    const isElsewhere = canFollowScopes && !client;
    const peer = {
      name,
      ...ends,
      isLocal,
      isIntercepted: false,
      grace: grace ?? (isElsewhere ? MAX_DELAY : undefined),
    };
    const port = server.listening ? engine.sockets.attach(transport, peer) : undefined;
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
