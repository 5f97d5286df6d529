import { connect, type Socket } from 'node:net';
import { authority, reachable, withMessage } from '../net/address.ts';
import type { Conf } from './config/conf.ts';
import { readListeners } from './config/listeners.ts';
import type { Flags } from './flags.ts';
import { messageOf } from './output.ts';

const TIMEOUT = 5000;
const PROTOCOL_HEADER = Buffer.from('AMQP\x00\x00\x09\x01');
/** A method frame on channel 0, of any length, that holds `connection.start`. In hexadecimal. */
const GREETING = /^010000.{8}000a000a/;
const GREETING_SIZE = 11;
/** A port that admits only clients with certificates has answered all that it will. */
const WANTS_CERTIFICATE = /CERTIFICATE_REQUIRED|ALERT_HANDSHAKE_FAILURE/;

class NotAmqp extends Error {
  constructor() {
    super('what listens there does not speak AMQP');
  }
}

/** Resolves if a broker greets a client where the same settings would have one listen. It never logs in. */
export async function ping(conf: Conf, flags: Flags): Promise<void> {
  const listener = readListeners(conf, flags).find(({ service }) => service === 'amqp');
  if (!listener) throw new Error('there is no AMQP port to ping');
  const { port, tlsPrefix } = listener;
  const place = authority(listener.host, port);
  const host = reachable(listener.host);
  // Nothing secret is sent, so it does not matter whose certificate it is.
  const overTls = async () => greet((await import('node:tls')).connect({ host, port, rejectUnauthorized: false }));
  // A port from a flag may speak either.
  const eitherWay = () =>
    greet(connect({ host, port })).catch((error) =>
      error instanceof NotAmqp ? overTls().catch(() => Promise.reject(error)) : Promise.reject(error),
    );
  try {
    await (tlsPrefix ? overTls() : eitherWay());
  } catch (cause) {
    throw new Error(`no broker answers at ${place}: ${messageOf(cause)}`, { cause });
  }
  console.log(`A broker answers at ${place}`);
}

async function greet(socket: Socket): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error(`nothing came in ${TIMEOUT / 1000} s`)), TIMEOUT);
  let received = Buffer.alloc(0);
  try {
    socket.write(PROTOCOL_HEADER);
    for await (const chunk of socket) {
      received = Buffer.concat([received, chunk]);
      if (received.length >= GREETING_SIZE) break;
    }
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (WANTS_CERTIFICATE.test(code)) return;
    if (code !== 'ECONNRESET') throw withMessage(error as Error);
  } finally {
    clearTimeout(timer);
  }
  if (!GREETING.test(received.toString('hex'))) throw new NotAmqp();
}
