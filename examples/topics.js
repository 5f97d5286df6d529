// A topic exchange matches keys to patterns, where * is one word and # is any number of words.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareExchange('events', 'topic');

for (const pattern of ['order.#', '*.failed']) {
  const { queue } = broker.declareQueue();
  broker.bindQueue(queue, 'events', pattern);
  broker.consume(queue, (message) => console.log(`${pattern} took ${message.routingKey}`), { noAck: true });
}

for (const key of ['order.eu.placed', 'order.failed', 'login.failed']) broker.publish('events', key, '');

await broker.idle();
