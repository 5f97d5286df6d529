import amqp from 'amqplib';
import { recording, testBroker } from 'leveret/testing';
import { test as brokerTest } from 'leveret/vitest';
import { expect, onTestFinished, test } from 'vitest';
import { next, URL } from './support.js';

brokerTest('the fixture intercepts, has the manual clock, and brings the matchers', async ({ broker }) => {
  const connection = await amqp.connect(URL);
  // This needs the broker, so it must run before the fixture closes that.
  onTestFinished(() => connection.close());
  const channel = await connection.createChannel();
  await channel.assertQueue('jobs', { messageTtl: 1000 });
  channel.sendToQueue('jobs', Buffer.from('one'));
  await broker.advance(1000);
  expect(broker).toHavePublished({ body: 'one' });
  expect(broker).toHaveQueued('jobs', 0);
});

brokerTest.extend({ brokerOptions: { seed: 1 } })('the fixture takes options', ({ broker }) => {
  expect(broker.now()).toBe(Date.UTC(2025, 0, 1));
});

test('after close, a client is refused and never reaches the real host', async () => {
  const broker = testBroker({ ports: [5000], redeclare: 'ignore' });
  const closed = next(await amqp.connect(`${URL}:5000`), 'close');
  await broker.close();
  await closed;
  await expect(amqp.connect(`${URL}:5000`)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  const later = testBroker({ ports: [5000] });
  await (await amqp.connect(`${URL}:5000`)).close();
  await later.close();
});

test('testBroker refuses an option that neither the broker nor intercept has', () => {
  expect(() => testBroker({ port: 1 })).toThrow(/unknown option 'port'.*history.*ports/);
});

brokerTest('a recording has the topology, exclusive queues included, and no users', ({ broker }) => {
  const channel = broker.connect().channel();
  channel.declareQueue('mine', { exclusive: true });
  channel.bindQueue('mine', 'amq.fanout');
  broker.publish('amq.fanout', '', 'one');
  expect(JSON.parse(JSON.stringify(recording(broker)))).toMatchObject({
    rabbitmq: '4.2',
    definitions: { users: [], queues: [{ name: 'mine' }], bindings: [{ source: 'amq.fanout', destination: 'mine' }] },
    events: [{ type: 'published' }, { type: 'routed' }],
    faults: [],
  });
});
