import type { TlsOptions } from 'node:tls';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/door.ts';
import type { Serving } from '../net/serving.ts';
import { serveAmqp } from './tcp.ts';

export interface ListenOptions {
  /** The default is 5672, or 5671 with `tls`. Zero picks a free one. */
  port?: number;
  /** The default is `127.0.0.1`, which only this machine can reach. */
  host?: string;
  /** Serves `amqps://` and `https://` with these options for `tls.createServer`, such as `key` and `cert`. */
  tls?: TlsOptions;
  /** Also serves RabbitMQ's management API, `/metrics` and the web page, on this port. Zero picks a free one. */
  httpPort?: number;
  /**
   * How long `idle` and `advance` wait for a silent client to settle a message that it holds, in real milliseconds.
   * By default a client in this process is treated as `intercept` treats one, and any other is waited for until it has.
   */
  grace?: number;
}

export interface Listener extends AsyncDisposable {
  /** For a client to connect to, such as `amqp://127.0.0.1:5672`. */
  readonly url: string;
  readonly port: number;
  /** Such as `http://127.0.0.1:15672`, if `httpPort` was given. */
  readonly httpUrl: string | undefined;
  readonly httpPort: number | undefined;
  /** Closes its connections with 320 and frees its ports. The broker goes on. */
  close(): Promise<void>;
}

/** Serves AMQP 0-9-1 over TCP, so that any RabbitMQ client can connect. Closing the broker closes it too. */
export async function listen(broker: Broker, options?: ListenOptions): Promise<Listener> {
  const engine = engineOf(broker);
  const {
    tls,
    host = '127.0.0.1',
    port = tls ? 5671 : 5672,
    httpPort,
    grace,
  } = check.options(options, {
    port: check.short,
    host: check.text,
    tls: check.record,
    httpPort: check.short,
    grace: check.delay,
  });
  // Node would take an empty host to mean every interface.
  if (host === '') throw new RangeError('host must not be empty');

  const amqp = await serveAmqp(engine, { host, port, tls }, grace);
  let http: Serving | undefined;
  let closing: Promise<unknown> | undefined;
  const close = async (): Promise<void> => {
    engine.onClose.delete(close);
    closing ??= Promise.all([amqp.close(), http?.close()]);
    await closing;
  };
  try {
    if (httpPort !== undefined) {
      // Loaded only now, so that AMQP clients need not wait for it.
      const { serveHttp } = await import('../http/server.ts');
      http = await serveHttp(broker, { host, port: httpPort, tls }, amqp.port);
    }
    // Throws if the broker is closed, as it may have been meanwhile.
    engine.tick();
  } catch (error) {
    await close();
    throw error;
  }
  engine.onClose.add(close);
  return {
    url: amqp.url,
    port: amqp.port,
    httpUrl: http?.url,
    httpPort: http?.port,
    close,
    [Symbol.asyncDispose]: close,
  };
}
