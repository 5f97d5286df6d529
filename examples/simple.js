// One sender, one queue, one receiver.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareQueue('greetings');

// The queue holds the message until a consumer comes.
broker.sendToQueue('greetings', 'Hello, Leveret');

broker.consume('greetings', (message) => {
  console.log(`received: ${message.text()}`);
  broker.ack(message);
});

await broker.idle();
