import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import type { Engine } from '../../engine/engine.ts';
import type { Port, Protocol, Transport } from '../../engine/transport.ts';
import type { Address } from '../../net/address.ts';
import { isFromThisMachine } from '../../net/origins.ts';
import { type Serving, TLS_DEFAULTS } from '../../net/serving.ts';
import { CloseCode } from '../../net/web-messages.ts';
import { Clients } from '../clients.ts';
import { transportOf } from '../tcp.ts';
import { onMessages, sendMessages } from './messages.ts';
import { type Admission, acceptWebSockets } from './upgrade.ts';

const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 10_000, connectionsCheckingInterval: 1000 };
/** What a client's ping or pong takes besides its data. */
const CONTROL_OVERHEAD = 6;

export function serveWebSocket(
  engine: Engine,
  address: Address,
  admission: Admission,
  grace?: number,
): Promise<Serving> {
  const { protocol } = admission;
  const { tls } = address;
  const server = tls ? createSecureServer({ ...TIMEOUTS, ...TLS_DEFAULTS, ...tls }) : createServer(TIMEOUTS);
  const clients = new Clients(engine, server, { protocol, isWeb: true, grace });
  acceptWebSockets(engine, server, admission, (webSocket, request) => {
    const { socket } = request;
    // `ws` has sent the client a code that says what was wrong.
    webSocket.on('error', () => hangUp(webSocket, socket));
    const port = clients.accept(socket, webTransportOf(webSocket, socket, protocol), isFromThisMachine(request));
    if (!port) return;
    webSocket.on('error', port.closed);
    onMessages(webSocket, protocol, port.receive);
    chargeForPartialMessages(webSocket, socket, port);
  });
  return clients.serve(address);
}

function webTransportOf(webSocket: WebSocket, socket: Socket, protocol: Protocol): Transport {
  return {
    write: (bytes) => sendMessages(webSocket, socket, protocol, bytes),
    setReading: (on) => (on ? webSocket.resume() : webSocket.pause()),
    end: () => hangUp(webSocket, socket),
    reset: transportOf(socket).reset,
  };
}

/** Sends a close, unless one has been sent, and throws away whatever else the client sends. */
function hangUp(webSocket: WebSocket, socket: Socket, code: number = CloseCode.normal): void {
  webSocket.close(code);
  transportOf(socket.removeAllListeners('data')).end();
}

/** `ws` keeps a message until it is whole, and the broker must know of all that a client makes it keep. */
function chargeForPartialMessages(webSocket: WebSocket, socket: Socket, port: Port): void {
  let kept = 0;
  const onControl = ({ length }: Buffer): void => {
    kept = Math.max(0, kept - length - CONTROL_OVERHEAD);
  };
  webSocket.on('ping', onControl).on('pong', onControl);
  webSocket.on('message', () => {
    kept = 0;
  });
  // One listener runs before that of `ws`, and one after.
  socket.prependListener('data', ({ length }: Buffer) => {
    kept += length;
  });
  socket.on('data', () => {
    if (kept > 0 && !port.withhold(kept)) hangUp(webSocket, socket, CloseCode.tooBig);
  });
}
