// What the conformance suite cannot ask of a RabbitMQ that is already running: its settings, and a restart.
import { Broker } from 'leveret';
import { expect, onTestFinished, test } from 'vitest';
import { bodies, Client } from '../conformance/stomp/client.js';
import { EVERYTHING, newBroker, serve, temporaryDirectory } from './helpers.js';

async function dial(broker) {
  const { stompPort, api } = await serve(broker, { stompPort: 0 });
  const client = new Client({ stompPort });
  onTestFinished(() => client.socket.destroy());
  return { client, api };
}

async function connected(broker) {
  const dialled = await dial(broker);
  await dialled.client.logIn();
  return dialled;
}

test('a client that names no user and no vhost gets the defaults that were set', async () => {
  const broker = newBroker({ stomp: { defaultUser: 'web', defaultPass: 'secret', defaultVhost: 'shop' } });
  broker.addVhost('shop');
  broker.addUser('web', 'secret');
  broker.setPermissions('web', 'shop', EVERYTHING);
  await connected(broker);
  expect(broker.inspect('connections')).toMatchObject([{ user: 'web', vhost: 'shop', protocol: 'STOMP 1.2' }]);
});

test('with implicitConnect, the first frame need not be CONNECT', async () => {
  const broker = newBroker({ stomp: { implicitConnect: true } });
  const { client } = await dial(broker);
  await client.sendAll('/queue/q', ['hello']);
  expect([client.frames, broker.get('q').text()]).toEqual([[], 'hello']);
});

test('defaultTopicExchange stands in for amq.topic', async () => {
  const broker = newBroker({ stomp: { defaultTopicExchange: 'events' } });
  broker.declareExchange('events', 'topic');
  const { client } = await connected(broker);
  await client.call('SUBSCRIBE', { destination: '/topic/#' });
  await client.sendAll('/topic/k', ['']);
  expect((await client.take(1))[0].headers.destination).toBe('/exchange/events/k');
});

test('the other settings', async () => {
  const broker = newBroker({ stomp: { defaultNackRequeue: false, hideServerInfo: true, maxFrameSize: 200 } });
  const { client } = await dial(broker);
  expect((await client.logIn()).headers).not.toHaveProperty('server');
  await client.call('SUBSCRIBE', { destination: 'q', ack: 'client' });
  await client.sendAll('q', ['dropped']);
  await client.call('NACK', { id: (await client.take(1))[0].headers.ack });
  expect(broker.inspect('totals')).toMatchObject({ ready: 0, unacked: 0 });
  client.write('SEND', { destination: 'q' }, 'x'.repeat(200));
  expect(await client.error()).toMatch(/a frame may take at most 200 bytes \(closed\)/);
  expect(() => new Broker({ stomp: { defaultUsr: 'web' } })).toThrow("unknown option 'defaultUsr'");
});

test('topic permissions hold for subscribing and for sending, and a refusal leaves no queue', async () => {
  const broker = newBroker();
  const permission = { user: 'guest', vhost: '/', exchange: 'amq.topic', read: '^news', write: '^$' };
  broker.importDefinitions({ topic_permissions: [permission] });
  for (const command of ['SUBSCRIBE', 'SEND']) {
    const { client } = await connected(broker);
    await client.call('SUBSCRIBE', { destination: '/topic/news.*' });
    client.write(command, { destination: '/topic/secrets', id: 0, durable: true, 'auto-delete': false });
    expect(await client.error()).toMatch(/^access_refused: .*topic 'secrets'.*\(closed\)$/);
    expect(broker.inspect('queues')).toEqual([]);
  }
});

test('a durable subscription, and what had its receipt, outlast the broker', async () => {
  const directory = temporaryDirectory();
  const subscription = { destination: '/topic/k', id: 0, ack: 'client', durable: true, 'auto-delete': false };
  const before = await Broker.open(directory);
  const { client } = await connected(before);
  await client.call('SUBSCRIBE', subscription);
  await client.sendAll('/topic/k', ['acked', 'held'], { persistent: true });
  await client.sendAll('/topic/k', ['transient']);
  await client.call('ACK', { id: (await client.take(3))[0].headers.ack });
  await before.close();
  expect(await client.error()).toMatch(/^connection_forced: .*'shutdown' \(closed\)$/);

  const after = await Broker.open(directory);
  const { client: again } = await connected(after);
  await again.call('SUBSCRIBE', subscription);
  await again.roundTrip();
  expect(bodies(again.frames)).toEqual(['held*']);
  await after.close();
});
