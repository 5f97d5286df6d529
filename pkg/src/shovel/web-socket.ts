// A shovel's way out of a browser: AMQP over WebSocket.
import type { Dial } from './endpoint.ts';
import type { Host } from './shovel.ts';
import { LOGIN_OPTIONS } from './url.ts';

/** The most that goes in one message, since servers limit their size. */
const MAX_MESSAGE = 64 << 10;

function dialler(url: URL): Dial {
  // The login goes in AMQP's handshake. In the URL, it would also reach the console and the server's log.
  const address = Object.assign(new URL(url), { username: '', password: '', hash: '' });
  for (const name of LOGIN_OPTIONS) address.searchParams.delete(name);

  return ({ receive, closed }) => {
    const socket = Object.assign(new WebSocket(address), { binaryType: 'arraybuffer' });
    const unsent: Uint8Array[] = [];
    const send = (): void => {
      for (const bytes of unsent.splice(0)) {
        for (let start = 0; start < bytes.length; start += MAX_MESSAGE) {
          socket.send(bytes.subarray(start, start + MAX_MESSAGE) as Uint8Array<ArrayBuffer>);
        }
      }
    };
    let wasOpen = false;
    socket.onopen = () => {
      wasOpen = true;
      send();
    };
    socket.onmessage = ({ data }) =>
      typeof data === 'string'
        ? closed(new Error(`${url.host}: it does not speak AMQP`))
        : receive(new Uint8Array(data));
    // A browser does not tell a page why.
    socket.onclose = () => closed(wasOpen ? undefined : new Error(`${url.host}: the WebSocket could not be opened`));
    return {
      write(bytes) {
        unsent.push(bytes);
        if (socket.readyState === socket.OPEN) send();
      },
      // A page cannot stop reading a WebSocket. The prefetch bounds what comes.
      setReading() {},
      reset: () => socket.close(),
    };
  };
}

export const WEB_HOST: Host = {
  dialler,
  warn: (text) => console.warn(text),
};
