// Compiled and never run. Each expected error shows that a type is not `any`.
import { Broker, BrokerError, type Message, type QueueOptions } from 'leveret';

export async function total(options: QueueOptions): Promise<number> {
  await using broker = new Broker({ clock: 'manual' });
  using channel = broker.connect().channel();
  const { queue } = channel.declareQueue('', options);
  channel.consume(queue, (message: Message) => channel.ack(message));
  for await (const message of broker.messages(queue)) return message.json<{ total: number }>().total;
  // @ts-expect-error
  broker.declareQueue('q', { durabel: true });
  // @ts-expect-error
  broker.get('q').text();
  return broker.inspect('totals').ready;
}

export const codeOf = (error: unknown): number | undefined => (error instanceof BrokerError ? error.code : undefined);
