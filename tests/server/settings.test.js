// The options of a broker that only a client on a socket can see.
import { expect, test } from 'vitest';
import { connect, newBroker, rawClient, serve } from './helpers.js';

const serving = (options) => serve(newBroker(options));
const FROM_AFAR = { 'x-forwarded-for': '203.0.113.7' };

test('clients are offered the heartbeat and the limits, and held to the limits', async () => {
  const { port } = await serving({ heartbeat: 7, frameMax: 2 ** 20, channelMax: 3000 });
  const offer = { channelMax: 3000, frameMax: 2 ** 20, heartbeat: 7 };
  expect(await rawClient(port).logIn()).toMatchObject(offer);
  const client = rawClient(port);
  expect(await client.open(offer)).toMatchObject({ name: 'connection.open-ok' });
  expect(await client.call('channel.open', {}, 3000)).toMatchObject({ name: 'channel.open-ok' });
  for (const greedy of [{ channelMax: 3001 }, { frameMax: 2 ** 20 + 1 }]) {
    expect(await rawClient(port).open({ ...offer, ...greedy })).toEqual({ name: 'hang-up' });
  }
});

test('a frameMax below what the release asks of clients still lets them in', async () => {
  const { url } = await serving({ frameMax: 4096 });
  const { channel } = await connect(url);
  await channel.assertQueue('jobs');
  channel.sendToQueue('jobs', Buffer.alloc(10_000));
  expect((await channel.get('jobs')).content).toHaveLength(10_000);
});

test('loopbackUsers takes the place of the usual list', async () => {
  const { broker, api } = await serving({ loopbackUsers: ['ann'] });
  broker.addUser('ann', 'secret', { tags: ['management'] });
  const asAnn = { authorization: `Basic ${btoa('ann:secret')}` };
  expect((await api('GET whoami', undefined, FROM_AFAR)).status).toBe(200);
  expect((await api('GET whoami', undefined, asAnn)).status).toBe(200);
  expect((await api('GET whoami', undefined, { ...asAnn, ...FROM_AFAR })).status).toBe(401);
});

test.for([
  [{ authMechanisms: ['AMQPLAIN'] }, 'AMQPLAIN', 'PLAIN'],
  [{ anonymousLogin: false }, 'PLAIN AMQPLAIN', 'ANONYMOUS'],
])('with %j, only %s is offered, and %s is refused', async ([options, mechanisms, mechanism]) => {
  const { port } = await serving(options);
  expect(await rawClient(port).greet()).toMatchObject({ mechanisms });
  expect(await rawClient(port).logIn({ mechanism })).toEqual({ name: 'hang-up' });
});

test('anonymousLogin says who a client with no login is', async () => {
  const { broker, port } = await serving({ anonymousLogin: { username: 'ann', password: 'secret' } });
  broker.addUser('ann', 'secret');
  broker.setPermissions('ann', '/', { configure: '', write: '', read: '' });
  const client = rawClient(port);
  await client.open({ mechanism: 'ANONYMOUS', response: '' });
  expect(broker.inspect('connections')).toMatchObject([{ user: 'ann' }]);
});
