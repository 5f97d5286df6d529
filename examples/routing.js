// A direct exchange sends each message to the queues that are bound with its exact key.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareExchange('alerts', 'direct');

for (const [queue, levels] of Object.entries({ pager: ['critical'], inbox: ['critical', 'warning'] })) {
  broker.declareQueue(queue);
  for (const level of levels) broker.bindQueue(queue, 'alerts', level);
  broker.consume(queue, (message) => console.log(`${queue}: ${message.text()}`), { noAck: true });
}

broker.publish('alerts', 'critical', 'the disk is full');
broker.publish('alerts', 'warning', 'the disk is slow');

// No queue is bound with this key. Without `mandatory`, the message would be dropped in silence.
try {
  broker.publish('alerts', 'debug', 'the disk is fine', { mandatory: true });
} catch (error) {
  console.log(error.message);
}

await broker.idle();
