// Compiled and never run.
import { Broker } from 'leveret';
import { createWebSocket, intercept, openShared } from 'leveret/web';

export async function start(): Promise<WebSocket> {
  // @ts-expect-error
  intercept({});
  intercept(new Broker(), { urls: ['wss://app.invalid/ws', /stomp/] }).restore();
  return createWebSocket(await openShared('app'));
}
