import rascal from 'rascal';
import { expect, test } from 'vitest';
import { serve } from '../helpers.js';

function rascalOn({ port, httpPort }, vhost) {
  const connection = { hostname: '127.0.0.1', port, management: { hostname: '127.0.0.1', port: httpPort } };
  return rascal.BrokerAsPromised.create(
    rascal.withDefaultConfig({ vhosts: { shop: { connection, queues: ['orders'], ...vhost } } }),
  );
}

test('rascal asserts, checks and deletes a vhost', async () => {
  const server = await serve();
  const vhosts = () => server.broker.inspect('vhosts').map(({ name }) => name);
  await expect(rascalOn(server, { check: true })).rejects.toThrow(/Failed to check vhost.*404/);

  const asserting = await rascalOn(server, { assert: true });
  expect(server.broker.inspect('queues')).toMatchObject([{ vhost: 'shop', name: 'orders' }]);
  await (await rascalOn(server, { check: true })).shutdown();
  expect(vhosts()).toEqual(['/', 'shop']);
  await asserting.nuke();
  expect(vhosts()).toEqual(['/']);
});
