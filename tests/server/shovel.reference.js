import { shovel } from 'leveret/node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startRabbitMQ } from '../../scripts/rabbitmq.js';
import { connect, eventually, ignore, newBroker, range } from './helpers.js';
import { keepsBytes } from './shovel-bytes.js';

const COUNT = 20_000;

// One of its own, since the others' tests could not bear a restart.
let rabbitmq;
beforeAll(async () => {
  rabbitmq = await startRabbitMQ();
});
afterAll(() => rabbitmq?.stop());

keepsBytes(() => rabbitmq);

test('nothing is lost either way when RabbitMQ is stopped and started mid-stream', async () => {
  const { url } = rabbitmq;
  const broker = newBroker();
  await (await connect(url)).channel.assertQueue('away');
  broker.declareQueue('out');
  broker.declareQueue('back');
  const arrived = [];
  broker.consume('back', (message) => arrived.push(message.properties.headers.index), { noAck: true });

  // A steady stream, so that messages are on their way whenever the stop takes effect.
  let sent = 0;
  const send = (count) => {
    for (const _ of range(count)) broker.sendToQueue('out', 'job', { persistent: true, headers: { index: sent++ } });
  };
  send(COUNT);
  const stream = setInterval(send, 10, 10);
  const options = { prefetch: 200, maxReconnectDelay: 500, onError: ignore };
  const push = await shovel(broker, { from: { queue: 'out' }, to: { url, queue: 'away' }, ...options });
  const pull = await shovel(broker, { from: { url, queue: 'away' }, to: { queue: 'back' }, ...options });

  await eventually(() => expect(pull.moved).toBeGreaterThan(1000));
  await rabbitmq.halt();
  clearInterval(stream);
  expect([push.state, pull.state]).toEqual(['connecting', 'connecting']);
  expect(broker.checkQueue('out').messageCount + broker.inspect('totals').unacked).toBeGreaterThan(0);
  await rabbitmq.resume();
  await push.drained();
  await pull.drained();

  expect([...new Set(arrived)]).toEqual(range(sent));
});
