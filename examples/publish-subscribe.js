// A fanout exchange gives every subscriber a copy.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareExchange('signups', 'fanout');

for (const service of ['mailer', 'analytics']) {
  const { queue } = broker.declareQueue('', { exclusive: true });
  broker.bindQueue(queue, 'signups');
  broker.consume(queue, (message) => console.log(`${service} heard of ${message.json().user}`), { noAck: true });
}

broker.publish('signups', '', { user: 'ada' });

await broker.idle();
