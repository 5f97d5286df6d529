import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Engine } from '../../engine/engine.ts';
import type { Protocol } from '../../engine/transport.ts';
import { isAllowedOrigin } from '../../net/origins.ts';
import { logRefusal } from '../../net/serving.ts';
import { chooseSubprotocol, needsSubprotocol } from '../../net/web-messages.ts';

/** What a WebSocket message may hold besides the largest body. */
const ROOM_FOR_HEADERS = 1 << 20;

/** Who may open a WebSocket, and for what. */
export interface Admission {
  readonly protocol: Protocol;
  /** With none, any path will do. */
  readonly path: string | undefined;
  /** Besides those on this machine. */
  readonly allowOrigins: readonly string[];
}

type Refusal = [status: number, reason: string];

const UNAVAILABLE: Refusal = [503, 'The broker is refusing connections'];

/** Has `server` answer the requests to open a WebSocket, and refuse all others. */
export function acceptWebSockets(
  engine: Engine,
  server: Server,
  admission: Admission,
  onOpen: (webSocket: WebSocket, request: IncomingMessage) => void,
): void {
  const webSockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: engine.call((core) => core.maxBodySize()) + ROOM_FOR_HEADERS,
    handleProtocols: (offered) => chooseSubprotocol(admission.protocol, [...offered]) ?? false,
  });
  server.on('request', (_request, response) => {
    response.writeHead(426, { upgrade: 'websocket', connection: 'close', 'content-type': 'text/plain' });
    response.end('This port serves only WebSocket\n');
  });
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const isServing = engine.isOpen && !engine.call((core) => core.refusesConnections());
    const refusal = isServing ? findRefusal(request, admission) : UNAVAILABLE;
    if (refusal) {
      logRefusal(engine.log, request.socket, `${refusal[1]} (origin ${request.headers.origin ?? 'none'})`);
      return refuse(socket, refusal);
    }
    webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      // A client that pings and never reads would otherwise fill the memory with pongs.
      webSocket.on('ping', (data) => socket.writableNeedDrain || webSocket.pong(data));
      onOpen(webSocket, request);
    });
  });
}

function findRefusal({ url = '', headers }: IncomingMessage, admission: Admission): Refusal | undefined {
  const { protocol, path, allowOrigins } = admission;
  // The protocol's eighth draft, which `ws` still speaks, has its own header.
  const origin = headers.origin ?? headers['sec-websocket-origin']?.toString();
  if (!isAllowedOrigin(origin, allowOrigins)) return [403, 'This origin is not one of those allowed'];
  if (path !== undefined && url.replace(/\/?(\?.*)?$/s, '') !== path.replace(/\/$/, '')) {
    return [404, `The WebSocket is at ${path}`];
  }
  const offered = headers['sec-websocket-protocol']?.split(',').map((each) => each.trim()) ?? [];
  if (needsSubprotocol(protocol) && !chooseSubprotocol(protocol, offered)) {
    return [400, `The subprotocol must be ${protocol}`];
  }
  return undefined;
}

function refuse(socket: Duplex, [status, reason]: Refusal): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n`;
  const destroy = (): unknown => socket.destroy();
  socket.on('error', destroy).end(`${head}${reason}\n`, destroy);
}
