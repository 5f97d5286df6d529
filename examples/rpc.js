// A request waits for its reply.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareQueue('quotes');

broker.consume('quotes', (request) => {
  broker.reply(request, { total: request.json().quantity * 12 });
  broker.ack(request);
});

const reply = await broker.request('', 'quotes', { quantity: 3 }, { timeout: 1000 });
console.log(`3 cost ${reply.json().total}`);
