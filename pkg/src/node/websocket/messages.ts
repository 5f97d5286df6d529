import { isUtf8 } from 'node:buffer';
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Protocol } from '../../engine/transport.ts';
import { CloseCode, isTextual, messagesOf } from '../../net/web-messages.ts';

/** Sends the broker's bytes in one write to the socket. Returns false if that can take no more until it has drained. */
export function sendMessages(webSocket: WebSocket, socket: Duplex, protocol: Protocol, bytes: Uint8Array): boolean {
  socket.cork();
  for (const message of messagesOf(protocol, bytes)) {
    // A browser breaks the connection on a text message that is not UTF-8.
    webSocket.send(message, { binary: !(isTextual(protocol) && isUtf8(message)) });
  }
  socket.uncork();
  return socket.writableLength === 0 || !socket.writableNeedDrain;
}

/** Calls `receive` with the bytes of each of the client's messages. */
export function onMessages(webSocket: WebSocket, protocol: Protocol, receive: (bytes: Buffer) => void): void {
  let isRefused = false;
  webSocket.on('message', (bytes: Buffer, isBinary) => {
    isRefused ||= !isBinary && !isTextual(protocol);
    if (isRefused) webSocket.close(CloseCode.unsupportedData);
    else receive(bytes);
  });
}
