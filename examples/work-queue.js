// Workers share a queue, one job at a time each. When one dies, another gets its job.
import { Broker } from 'leveret';

const broker = new Broker();
broker.declareQueue('thumbnails');

function startWorker(name, { diesOn } = {}) {
  const channel = broker.connect().channel();
  channel.prefetch(1);
  channel.consume('thumbnails', (message) => {
    const { file } = message.json();
    if (file === diesOn) {
      console.log(`${name} died on ${file}`);
      channel.close();
    } else {
      console.log(`${name} resized ${file}${message.redelivered ? ', redelivered' : ''}`);
      channel.ack(message);
    }
  });
}

startWorker('first');
startWorker('second', { diesOn: 'b.png' });
for (const file of ['a.png', 'b.png']) broker.sendToQueue('thumbnails', { file });

await broker.idle();
