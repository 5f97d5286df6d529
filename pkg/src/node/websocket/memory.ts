// A client that is intercepted in Node, as `ws` is, makes a real HTTP upgrade and sends real WebSocket frames.
import { createServer, type Server } from 'node:http';
import { Writable } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Engine } from '../../engine/engine.ts';
import { Pipe, type PipeOptions } from '../../engine/pipe.ts';
import { CloseCode } from '../../net/web-messages.ts';
import type { MemorySocket } from '../memory-socket.ts';
import { onMessages, sendMessages } from './messages.ts';
import { acceptWebSockets } from './upgrade.ts';

/** A server that listens on no port. As with hosts and logins, any origin and any path will do. */
export function createMemoryServer(engine: Engine, options: PipeOptions): Server {
  const server = createServer();
  const admission = { protocol: options.protocol, path: undefined, allowOrigins: ['*'] };
  acceptWebSockets(engine, server, admission, (webSocket, request) =>
    engine.asBroker(() => join(engine, webSocket, request.socket as unknown as MemorySocket, options)),
  );
  return server;
}

function join(engine: Engine, webSocket: WebSocket, socket: MemorySocket, options: PipeOptions): void {
  const { client } = socket;
  const pipe = new Pipe(
    engine,
    {
      push: (bytes) => sendMessages(webSocket, socket, options.protocol, bytes),
      readNow: () => client.readNow?.(),
      end() {
        webSocket.close(CloseCode.normal);
        socket.end();
      },
      reset: () => client.reset(),
    },
    options,
  );
  const toBroker = new Writable({
    write: (bytes, _encoding, done) => pipe.send(bytes, done),
    final(done) {
      pipe.destroy();
      done();
    },
  });
  // From here on the broker knows what is only a heartbeat.
  socket.isActivity = false;
  socket.on('drain', () => pipe.drained());
  toBroker.on('drain', () => webSocket.resume());
  webSocket.on('close', () => toBroker.end()).on('error', () => socket.end());
  onMessages(webSocket, options.protocol, (bytes) => toBroker.write(bytes) || webSocket.pause());
  if (!pipe.connect(socket.ends)) client.reset();
}
