// What the command and the management API show of the release.
import { expect, test } from 'vitest';
import { FREE_PORTS, run, start } from './command.js';
import { apiAt, connect, newBroker, serve, temporaryDirectory } from './helpers.js';

const serveAs = (rabbitmq) => serve(newBroker({ rabbitmq, clock: 'manual' }));

test('--rabbitmq chooses the release, with storage too', async () => {
  const { url, httpUrl } = await start([...FREE_PORTS, '--rabbitmq', '4.3', '--data', temporaryDirectory()]);
  const { connection } = await connect(url);
  expect(connection.connection.serverProperties.version).toBe('4.3.5');
  expect((await apiAt(httpUrl)('GET overview')).body.rabbitmq_version).toBe('4.3.5');
});

test('--rabbitmq lists the choices when it is given another', async () => {
  const { code, stderr } = await run(['--rabbitmq', '4.1']);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--rabbitmq must be one of 3.13, 4.2, 4.3, not '4.1'")]);
});

test.for([
  ['3.13', '3.13.7', ['x-consistent-hash', 'x-delayed-message'], 404],
  ['4.2', '4.2.9', ['x-consistent-hash', 'x-delayed-message', 'x-local-random'], 200],
  ['4.3', '4.3.5', ['x-consistent-hash', 'x-local-random', 'x-modulus-hash'], 200],
])('the API of %s has its version, exchange types and paths', async ([rabbitmq, version, types, status]) => {
  const { api } = await serveAs(rabbitmq);
  const { body } = await api('GET overview');
  expect(body).toMatchObject({ rabbitmq_version: version, management_version: version });
  expect(body.exchange_types.map(({ name }) => name).filter((name) => name.startsWith('x-'))).toEqual(types);
  const checks = [
    'is-in-service',
    'ready-to-serve-clients',
    'below-node-connection-limit',
    'metadata-store/initialized',
  ];
  for (const path of ['version', ...checks.map((name) => `health/checks/${name}`)]) {
    expect((await api(`GET ${path}`)).status, path).toBe(status);
  }
});

test('3.13 has its own checks, and shows no delivery limit', async () => {
  const { api, broker } = await serveAs('3.13');
  broker.declareQueue('q', { type: 'quorum', arguments: { 'x-delivery-limit': 3 } });
  expect((await api('GET queues/%2F/q')).body).not.toHaveProperty('delivery_limit');
  expect((await api('GET health/checks/node-is-mirror-sync-critical')).status).toBe(200);
  expect((await api('GET health/checks/protocol-listener/amqp091')).body).toEqual({ status: 'ok', protocol: 'amqp' });
  expect((await api('GET health/checks/protocol-listener/mqtt')).body).toMatchObject({ missing: 'mqtt' });
  broker.setPolicy('ha', { pattern: '', definition: { 'ha-mode': 'all' } });
  expect((await api('GET deprecated-features/used')).body).toMatchObject([{ name: 'classic_queue_mirroring' }]);
});

test('a deprecated feature is a bad request', async () => {
  const { api } = await serveAs('4.3');
  const refused = (reason) => ({ status: 400, body: { reason: expect.stringMatching(reason) } });
  expect(await api('PUT queues/%2F/q', { durable: false })).toMatchObject(
    refused(/^Feature `transient_nonexcl_queues`/),
  );
  const queues = [{ vhost: '/', name: 'q', durable: false }];
  expect(await api('POST definitions', { queues })).toMatchObject(refused(/^queues\[0\] 'q'/));
});

test('on 4.3, a get that rejects is a failure and one that nacks is not, and what waits is counted', async () => {
  const { api, broker } = await serveAs('4.3');
  const retry = { 'x-delayed-retry-type': 'failed', 'x-delayed-retry-min': 1000 };
  broker.declareQueue('q', { type: 'quorum', arguments: retry });
  broker.sendToQueue('q', 'a');
  const after = async (ackmode) => {
    await api('POST queues/%2F/q/get', { ackmode, count: 1, encoding: 'auto' });
    return (await api('GET queues?sort=messages_delayed')).body[0];
  };
  expect(await after('ack_requeue_true')).toMatchObject({ messages: 1, messages_ready: 1, messages_delayed: 0 });
  expect(await after('reject_requeue_true')).toMatchObject({ messages: 1, messages_ready: 0, messages_delayed: 1 });
  expect((await api('GET overview')).body.queue_totals).toMatchObject({ messages: 1, messages_ready: 0 });
});
