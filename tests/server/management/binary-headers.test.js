import { once } from 'node:events';
import { createWebSocket } from 'leveret/web';
import { expect, test } from 'vitest';
import { apiAt, newBroker, serve } from '../helpers.js';

test('a header that is not UTF-8 loses no byte in the class, the console or the management API', async () => {
  const broker = newBroker();
  const api = apiAt((await serve(broker, { httpPort: 0 })).httpUrl);
  // STOMP sends every header as a long string, as some AMQP clients send bytes.
  const socket = createWebSocket(broker, 'ws://localhost:15674/ws');
  await once(socket, 'open');
  socket.send('CONNECT\n\n\0');
  socket.send(Buffer.from('SEND\ndestination:/queue/q\ntrace:\xffA\nmark:\xef\xbf\xbd\n\n\0', 'latin1'));
  await broker.idle();

  const mark = '\uFFFD';
  expect(broker.peek('q')[0].properties.headers).toEqual({ trace: Uint8Array.of(0xff, 0x41), mark });
  const { messages } = (await api('GET live/%2F/queues/q/messages')).body;
  expect(messages[0].properties.headers).toEqual({ trace: '0xff41', mark });
  const [got] = (await api('POST queues/%2F/q/get', { count: 1, ackmode: 'ack_requeue_false', encoding: 'auto' })).body;
  expect(got.properties.headers).toEqual({ trace: 'Not UTF-8, base64 is: /0E=', mark });
});
