import type { ConfirmChannel, connect, Message } from 'amqplib';
import { afterRealTime } from '#platform';
import { asBytes } from '../codec/bytes.ts';
import { kindOf } from '../errors.ts';
import { addressed, cancelled, type Fail, type OpenSource, type OpenTarget, type Parcel, type Target } from './ends.ts';
import type { Settings } from './options.ts';

/** In milliseconds. */
const CONNECT_TIMEOUT = 10_000;
const CLOSE_TIMEOUT = 2000;

/** Connects, and has `prepare` set up the channel. Gives up when `signal` aborts. */
type Dial = <End>(
  url: string,
  fail: Fail,
  prepare: (channel: ConfirmChannel) => Promise<End>,
) => Promise<End & { close(): Promise<void> }>;

export async function dialler({ tls }: Settings, signal: AbortSignal): Promise<Dial> {
  const amqplib = await import('amqplib').catch((cause) => {
    throw new Error('a shovel to or from another broker needs amqplib: run `npm install amqplib`', { cause });
  });
  return async (url, fail, prepare) => {
    const socket = new AbortController();
    const cut = (): void => socket.abort();
    const cancelTimeout = afterRealTime(CONNECT_TIMEOUT, cut);
    signal.addEventListener('abort', cut);
    try {
      const options = {
        ...tls,
        noDelay: true,
        signal: socket.signal,
        clientProperties: { connection_name: 'Leveret shovel' },
      };
      const connection = await amqplib.connect(url, options);
      const closed = watch(connection, fail);
      const channel = (await connection.createConfirmChannel()).on('error', fail);
      async function close(): Promise<void> {
        // A broker that has blocked the connection does not answer.
        const cancel = afterRealTime(CLOSE_TIMEOUT, cut);
        // The channel goes first, since closing the connection would overtake its last acknowledgements.
        channel
          .close()
          .finally(() => connection.close())
          .catch(() => {});
        await closed;
        cancel();
        cut();
      }
      return { ...(await prepare(channel)), close };
    } catch (error) {
      cut();
      throw (error as Error).name === 'AbortError' ? new Error(`${new URL(url).host} did not answer`) : error;
    } finally {
      cancelTimeout();
      signal.removeEventListener('abort', cut);
    }
  };
}

/** Resolves when the connection has closed. */
function watch(connection: Awaited<ReturnType<typeof connect>>, fail: Fail): Promise<void> {
  return new Promise((resolve) => {
    connection.on('error', fail).on('close', (error) => resolve(fail(error ?? new Error('the connection was closed'))));
  });
}

export function remoteSource(dial: Dial, url: string, { from: { queue }, prefetch }: Settings): OpenSource {
  return (take, fail) =>
    dial(url, fail, async (channel) => {
      await channel.prefetch(prefetch);
      const onMessage = (message: Message | null) => {
        if (!message) return fail(cancelled(queue));
        const { fields, content, properties } = message;
        take({
          routingKey: fields.routingKey,
          body: content,
          properties: properties as Parcel['properties'],
          ack: () => channel.ack(message),
        });
      };
      // The default priority, which only a stream refuses. Reading one would skip all that it holds.
      await channel.consume(queue, onMessage, { priority: 0 });
      return { depth: async () => (await channel.checkQueue(queue)).messageCount };
    });
}

export function remoteTarget(dial: Dial, url: string, { to }: Settings): OpenTarget {
  return (fail) =>
    dial(url, fail, async (channel): Promise<Pick<Target, 'send'>> => {
      if (to.queue !== undefined) await channel.checkQueue(to.queue);
      // A returned message is confirmed all the same, and only its key tells which it may have been.
      const returned = new Set<string>();
      channel.on('return', ({ fields }: Message) => returned.add(fields.routingKey));
      return {
        send(parcel, settle) {
          const { exchange, key, properties } = addressed(to, parcel);
          const { headers = {} } = properties;
          // amqplib makes a prototype of any headers that it is given, which is slow.
          const table = Object.keys(headers).length > 0 ? forAmqplib(headers) : undefined;
          const options = Object.assign({ mandatory: true }, properties, { headers: table });
          channel.publish(exchange, key, asBuffer(parcel.body), options, (error) =>
            settle(returned.has(key) ? new Error(`exchange '${exchange}' has no route for key '${key}'`) : error),
          );
        },
      };
    });
}

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** amqplib knows neither dates, nor bigints, nor bytes that are not a `Buffer`. */
function forAmqplib(value: unknown): unknown {
  if (typeof value === 'bigint') return { '!': 'long', value };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(forAmqplib);
  if (kindOf(value) === 'Date') return { '!': 'timestamp', value: Math.floor(Number(value) / 1000) };
  const bytes = asBytes(value);
  return bytes
    ? asBuffer(bytes)
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, forAmqplib(item)]));
}
