import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/door.ts';
import type { Message } from '../message.ts';
import { addressed, cancelled, type OpenSource, type OpenTarget } from './ends.ts';
import type { Settings } from './options.ts';

/** Throws at once if there is no such queue, or if it is a stream. */
export function localSource(broker: Broker, { from: { vhost = '/', queue }, prefetch }: Settings): OpenSource {
  broker.vhost(vhost).checkQueue(queue);
  // An ack does not keep a reader's place in a stream, so each new start would skip what had come meanwhile.
  if (engineOf(broker).call((core) => core.inspectOne('queues', vhost, queue))?.type === 'stream') {
    throw new RangeError(`from.queue must be a classic or quorum queue, and '${queue}' is a stream`);
  }
  return async (take, fail) => {
    const channel = broker.vhost(vhost);
    const messages = channel.messages(queue, { prefetch });
    const unacked = new Set<Message>();
    async function read(): Promise<never> {
      for await (const message of messages) {
        const { routingKey, body, properties } = message;
        unacked.add(message);
        take({ routingKey, body, properties, ack: () => unacked.delete(message) && channel.ack(message) });
      }
      throw cancelled(queue);
    }
    const reading = read().catch(fail);
    return {
      depth: async () => channel.checkQueue(queue).messageCount,
      async close() {
        messages.cancel();
        await reading;
        // The channel is shared, so it stays open. If it refuses, the broker has taken these back already.
        await Promise.allSettled([...unacked].map(async (message) => channel.nack(message)));
      },
    };
  };
}

/** Throws at once if there is no such queue or exchange. */
export function localTarget(broker: Broker, { to }: Settings): OpenTarget {
  const { vhost = '/', queue } = to;
  if (queue !== undefined) broker.vhost(vhost).checkQueue(queue);
  // The default exchange is always there, and may not be asked about.
  else if (to.exchange) broker.vhost(vhost).checkExchange(to.exchange);
  return async () => {
    const channel = broker.vhost(vhost);
    return {
      send(parcel, settle) {
        const { exchange, key, properties } = addressed(to, parcel);
        channel.publish(exchange, key, parcel.body, { mandatory: true, ...properties });
        channel.waitForConfirms().then(() => settle(), settle);
      },
      close: async () => {},
    };
  };
}
