// A shovel reaches the local broker as it reaches any other, over AMQP, but in memory and with no login.
import type { Engine } from '../engine/engine.ts';
import { closedError } from '../errors.ts';
import type { Endpoint, Wire, WireListener } from './endpoint.ts';

const PEER = { name: 'shovel', protocol: 'amqp', isLocal: true, isIntercepted: false, isOwn: true } as const;
/** The most that the broker is given before it has said whether it wants more. */
const WINDOW = 256 << 10;

export function localEndpoint(engine: Engine, vhost = '/'): Endpoint {
  return {
    name: 'the local broker',
    login: { user: '', password: '', vhost, locale: 'en_US', heartbeat: 0 },
    dial: (listener) => attach(engine, listener),
  };
}

function attach(engine: Engine, listener: WireListener): Wire {
  const unsent: Uint8Array[] = [];
  let window = WINDOW;
  let isReading = true;

  const port = engine.sockets.attach(
    {
      write(bytes) {
        listener.receive(bytes);
        return isReading;
      },
      setReading(on) {
        window = on ? WINDOW : 0;
        forward();
      },
      end: () => listener.closed(),
      reset: () => listener.closed(),
    },
    PEER,
  );
  if (!port) throw closedError('broker');

  const forward = (): void => {
    while (window > 0) {
      const bytes = unsent.shift();
      if (!bytes) return;
      const part = bytes.subarray(0, window);
      if (part.length < bytes.length) unsent.unshift(bytes.subarray(window));
      window -= part.length;
      port.receive(part);
    }
  };

  return {
    write(bytes) {
      unsent.push(bytes);
      forward();
    },
    setReading(on) {
      isReading = on;
      if (on) port.drained();
    },
    reset: port.closed,
  };
}
