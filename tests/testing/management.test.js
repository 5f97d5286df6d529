import rascal from 'rascal';
import { expect, test } from 'vitest';
import { bodies, intercepted } from './support.js';

const withApi = () => intercepted({}, { protocols: ['amqp', 'http'] });
const as = (login) => ({ authorization: `Basic ${btoa(login)}`, 'content-type': 'application/json' });

test('rascal asserts its vhost with its production login', async () => {
  const broker = withApi();
  const connection = { hostname: 'rabbit.invalid', user: 'orders', password: 'secret' };
  const config = { vhosts: { shop: { assert: true, connection, queues: ['orders'] } } };
  const app = await rascal.BrokerAsPromised.create(rascal.withDefaultConfig(config));
  expect(broker.inspect('queues')).toMatchObject([{ vhost: 'shop', name: 'orders' }]);
  await app.nuke();
  expect(broker.inspect('vhosts')).toMatchObject([{ name: '/' }]);
});

test.for(['http://rabbit.invalid:15672', 'https://rabbit.invalid:15671'])(
  'fetch reaches %s, with large bodies both ways',
  async (origin) => {
    const broker = withApi();
    broker.declareQueue('jobs');
    const post = (path, body) =>
      fetch(`${origin}/api/${path}`, { method: 'POST', headers: as('any:one'), body: JSON.stringify(body) });
    const payload = 'large'.repeat(100_000);
    const message = { routing_key: 'jobs', properties: {}, payload, payload_encoding: 'string' };
    await post('exchanges/%2F/amq.default/publish', message);
    expect(bodies(broker, 'jobs')).toEqual([payload]);
    const got = await post('queues/%2F/jobs/get', { count: 1, ackmode: 'ack_requeue_false', encoding: 'auto' });
    expect(await got.json()).toMatchObject([{ payload }]);
  },
);

test('a broker that was given users checks them', async () => {
  withApi().addUser('admin', 'right', { tags: ['administrator'] });
  const status = async (login) =>
    (await fetch('http://rabbit.invalid:15672/api/whoami', { headers: as(login) })).status;
  expect([await status('admin:wrong'), await status('admin:right')]).toEqual([401, 200]);
});
