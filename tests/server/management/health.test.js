import { X509Certificate } from 'node:crypto';
import { listen } from 'leveret/node';
import { expect, test } from 'vitest';
import { certificate, connect, newBroker, serve } from '../helpers.js';

test('an alarm fails the check, and is named', async () => {
  const { api, broker } = await serve();
  broker.faults.block();
  for (const name of ['alarms', 'local-alarms']) {
    expect(await api(`GET health/checks/${name}`)).toMatchObject({
      status: 503,
      body: { status: 'failed', alarms: [{ node: 'leveret@localhost', resource: 'memory' }] },
    });
  }
});

test('under an alarm a publisher is shown as blocked, and any other connection as blocking', async () => {
  const { api, broker, url } = await serve();
  const { channel } = await connect(url);
  await connect(url);
  channel.publish('amq.topic', 'key', Buffer.from('hello'));
  await channel.waitForConfirms();
  const states = async () => (await api('GET connections')).body.map(({ state }) => state).sort();
  broker.faults.block();
  expect(await states()).toEqual(['blocked', 'blocking']);
  broker.faults.unblock();
  expect(await states()).toEqual(['running', 'running']);
});

test('at its limit of connections it is not ready, and can still be managed', async () => {
  const { api, url } = await serve(newBroker({ maxConnections: 1 }));
  const statuses = () =>
    Promise.all(
      ['below-node-connection-limit', 'ready-to-serve-clients'].map(
        async (name) => (await api(`GET health/checks/${name}`)).status,
      ),
    );
  expect(await statuses()).toEqual([200, 200]);
  await connect(url);
  expect(await statuses()).toEqual([503, 503]);
  expect((await api('PUT queues/%2F/q', { durable: true })).status).toBe(201);
});

test('a listener is found by any of its names, and AMQP 1.0 is not', async () => {
  const { api } = await serve();
  const missing = async (names) => (await api(`GET health/checks/protocol-listener/${names}`)).body.missing;
  expect(await missing('amqp091,AMQP0-9-1,amqp0.9.1,ui')).toBeUndefined();
  expect(await missing('amqp10,amqps,mqtt311,stomp%2Btls,web_mqtt,webstomp%2Fssl')).toEqual([
    'amqp10',
    'amqp/ssl',
    'mqtt',
    'stomp/ssl',
    'http/web-mqtt',
    'https/web-stomp',
  ]);
});

test('a certificate that is about to expire fails the check, on whichever listener', async () => {
  const { api, broker } = await serve();
  const { cert, key } = await certificate('secret');
  const { port, url } = await listen(broker, { port: 0, tls: { cert, key, passphrase: 'secret' } });
  const when = new Date(new X509Certificate(cert).validTo).toISOString().slice(0, 19).replace('T', ' ');
  expect((await api('GET health/checks/certificate-expiration/11/months')).status).toBe(200);
  expect(await api('GET health/checks/certificate-expiration/53/weeks')).toMatchObject({
    status: 503,
    body: { expired: [{ protocol: 'amqp/ssl', port, certfile_expires_on: [when] }] },
  });
  await connect(url, { ca: [cert] });
  expect((await api('GET connections')).body).toMatchObject([{ ssl: true }]);
});

test('a new vhost with an empty queue type gets the broker’s', async () => {
  const { api } = await serve(newBroker({ defaultQueueType: 'quorum' }));
  for (const [name, body] of [
    ['a', { default_queue_type: '' }],
    ['b', {}],
  ]) {
    expect((await api(`PUT vhosts/${name}`, body)).status).toBe(201);
    expect((await api(`GET vhosts/${name}`)).body.default_queue_type).toBe('quorum');
  }
  expect((await api('GET overview')).body.default_queue_type).toBe('quorum');
});

test('a deprecated feature has its state apart from its phase', async () => {
  const { api } = await serve(newBroker({ rabbitmq: '4.3', permitDeprecated: { global_qos: true } }));
  expect((await api('GET deprecated-features')).body).toMatchObject([
    { name: 'transient_nonexcl_queues', deprecation_phase: 'denied_by_default', state: 'denied' },
    { name: 'global_qos', deprecation_phase: 'denied_by_default', state: 'permitted' },
    { name: 'queue_master_locator' },
    { name: 'classic_queue_mirroring', deprecation_phase: 'removed', state: 'denied' },
  ]);
  expect((await api('GET deprecated-features/used')).body).toEqual([]);
});
