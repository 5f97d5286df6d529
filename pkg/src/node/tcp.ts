import { createServer, type Server, type Socket } from 'node:net';
import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { Transport } from '../engine/transport.ts';
import type { Address } from '../net/address.ts';
import { LINGER, type Serving, TLS_DEFAULTS } from '../net/serving.ts';
import { type ClientOptions, Clients } from './clients.ts';
import { WriteBuffer } from './write-buffer.ts';

/** The most that Node reads from a socket at once. */
const FULL_READ = 64 << 10;

const writeBuffer = new WriteBuffer();

export async function serveTcp(engine: Engine, address: Address, options: ClientOptions): Promise<Serving> {
  const { tls } = address;
  const accept = (socket: Socket): void => {
    const port = clients.accept(socket, transportOf(socket));
    if (port) socket.on('data', (bytes) => port.receive(bytes, bytes.length >= FULL_READ));
  };
  const server: Server = tls
    ? (await import('node:tls')).createServer({ ...TLS_DEFAULTS, noDelay: true, ...tls }, accept)
    : createServer({ noDelay: true }, accept);
  const clients = new Clients(engine, server, options);
  return clients.serve(address);
}

export function transportOf(socket: Socket): Transport {
  return {
    copier: writeBuffer,
    write(bytes) {
      const hasRoom = socket.write(bytes);
      if (socket.writableLength > 0) return hasRoom;
      // The kernel took all of it, even if it was larger than the stream's own limit.
      writeBuffer.giveBack(bytes);
      return true;
    },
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
