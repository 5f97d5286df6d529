import amqp from 'amqplib';
import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { inProcess, newLocation } from './support/directory.js';

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 6);

async function serve({ Broker, listen }, location) {
  console.log((await listen(await Broker.open(location), { port: 0 })).url);
}

async function connect(location) {
  const server = inProcess(serve, [location]);
  const connection = await amqp.connect(await server.nextLine(), { noDelay: true });
  const closed = new Promise((resolve) => connection.on('error', () => {}).once('close', resolve));
  return { server, closed, channel: await connection.createConfirmChannel() };
}

const numberOf = (body) => Number(Buffer.from(body).toString());

test('kill -9 loses nothing confirmed, invents nothing, keeps order, and splits no move', async () => {
  const location = newLocation();
  const confirmed = [];
  let sent = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const { server, closed, channel } = await connect(location);
    // What is rejected from `classic` moves to `dead`, so the two together must have each message once.
    await channel.assertQueue('dead');
    for (const type of ['classic', 'quorum', 'stream']) {
      const route = type === 'classic' ? { deadLetterExchange: '', deadLetterRoutingKey: 'dead' } : {};
      await channel.assertQueue(type, { ...route, arguments: { 'x-queue-type': type } });
      await channel.bindQueue(type, 'amq.fanout', '');
    }
    await channel.prefetch(10);
    await channel.consume('classic', (message) => channel.reject(message, false));

    const goal = confirmed.length + 100 + ((round * 397) % 700);
    const publish = () => {
      const number = sent++;
      const body = Buffer.from(String(number).padEnd(1 + ((number * 7919) % 4000)));
      channel.publish('amq.fanout', '', body, { persistent: true }, (error) => {
        if (error) return;
        if (confirmed.push(number) === goal) server.kill();
        publish();
      });
    };
    for (let count = 0; count < 50; count++) publish();
    await closed;
    expect(await server.exited).toBe('SIGKILL');
  }

  const broker = await Broker.open(location);
  const numbers = (queue) => broker.peek(queue, { limit: sent + 1 }).map(({ body }) => numberOf(body));
  const kept = numbers('quorum');
  expect(numbers('stream')).toEqual(kept);
  expect([...numbers('dead'), ...numbers('classic')]).toEqual(kept);
  await broker.close();
  expect(kept).toEqual([...new Set(kept)].filter((number) => number < sent).sort((a, b) => a - b));
  const known = new Set(kept);
  expect(confirmed.filter((number) => !known.has(number))).toEqual([]);
});

test('a delivery that a client saw just before a kill comes back as redelivered', async () => {
  const location = newLocation();
  const { server, channel } = await connect(location);
  await channel.assertQueue('jobs');
  for (const body of ['seen', 'unseen']) channel.sendToQueue('jobs', Buffer.from(body), { persistent: true });
  await channel.waitForConfirms();
  await channel.get('jobs');
  await server.kill();

  const broker = await Broker.open(location);
  expect(broker.peek('jobs').map(({ redelivered }) => redelivered)).toEqual([true, false]);
  await broker.close();
});

test('a publish that nobody waits for is written before the process ends', async () => {
  const location = newLocation();
  const forgetful = async ({ Broker }, location) => {
    const broker = await Broker.open(location);
    broker.declareQueue('jobs');
    broker.sendToQueue('jobs', 'unwatched');
  };
  expect(await inProcess(forgetful, [location]).exited).toBe(0);

  const broker = await Broker.open(location);
  expect(broker.get('jobs').text()).toBe('unwatched');
  await broker.close();
});
