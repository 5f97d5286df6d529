import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { EVERYTHING, eventually } from '../helpers.js';
import { emptyVhost, taking, text } from './fixtures.js';

const [number, string] = [expect.any(Number), expect.any(String)];

export function operation(start) {
  test('overview, nodes and health', async () => {
    const { api } = await emptyVhost(start);
    const overview = await api.get('overview');
    expect(overview).toMatchObject({
      rabbitmq_version: expect.stringMatching(/^4\.2\./),
      management_version: string,
      cluster_name: (await api.get('cluster-name')).name,
      object_totals: { channels: number, connections: number, consumers: number, exchanges: number, queues: number },
      exchange_types: expect.arrayContaining([expect.objectContaining({ name: 'topic', enabled: true })]),
    });
    const node = {
      name: overview.node,
      running: true,
      mem_alarm: false,
      mem_used: number,
      uptime: number,
      partitions: [],
    };
    await eventually(async () => expect(await api.get('nodes')).toMatchObject([node]));
    expect(await api.get(`nodes/${overview.node}`)).toMatchObject(node);
    expect(await api.get('whoami')).toEqual({ name: 'guest', tags: ['administrator'], is_internal_user: true });

    const { port } = overview.listeners.find(({ protocol }) => protocol === 'amqp');
    const checks = `alarms local-alarms virtual-hosts is-in-service ready-to-serve-clients node-is-quorum-critical port-listener/${port} protocol-listener/amqp`;
    for (const path of [
      ...checks.split(' ').map((name) => `health/checks/${name}`),
      'aliveness-test/V',
      'healthchecks/node',
    ]) {
      expect.soft(await api(`GET ${path}`), path).toMatchObject({ status: 200, body: { status: 'ok' } });
    }
    expect(await api('GET health/checks/port-listener/1')).toMatchObject({
      status: 503,
      body: { status: 'failed', missing: 1 },
    });
    expect(await api('GET health/checks/protocol-listener/mqtts')).toMatchObject({
      status: 503,
      body: { missing: ['mqtt/ssl'] },
    });
  });

  test('a vhost is for the user who made it', async () => {
    const { addUser, vhost } = await emptyVhost(start);
    const api = await addUser('administrator');
    const metadata = { description: 'orders', tags: ['a', 'b'], default_queue_type: 'quorum' };
    await api.expect([
      [201, 'PUT vhosts/V-2'],
      [204, 'PUT vhosts/V-2', { ...metadata, tags: 'a,b' }],
    ]);
    expect(await api.get('vhosts/V-2')).toMatchObject({ name: `${vhost}-2`, ...metadata, metadata, tracing: false });
    expect(await api.get('vhosts/V-2/permissions')).toEqual([
      { vhost: `${vhost}-2`, user: `${vhost}-administrator`, ...EVERYTHING },
    ]);
    await api.expect([
      [204, 'DELETE vhosts/V-2'],
      [404, 'DELETE vhosts/V-2'],
      [404, 'GET vhosts/V-2'],
    ]);
  });

  test('users and permissions', async () => {
    const { api, as, vhost } = await emptyVhost(start);
    const hash = Buffer.concat([Buffer.from('salt'), createHash('sha512').update('saltpä:ss').digest()]).toString(
      'base64',
    );
    const hashed = { password_hash: hash, hashing_algorithm: 'rabbit_password_hashing_sha512', tags: ['management'] };
    const permissions = { configure: '^a', write: '', read: '.*' };
    await api.expect([
      [201, 'PUT users/V-ann', { password: 'old', tags: '' }],
      [204, 'PUT users/V-ann', { password: 'new', tags: 'monitoring,custom' }],
      [201, 'PUT users/V-bob', hashed],
      [201, 'PUT users/V-cy', { tags: 'management' }],
      [400, 'PUT users/V-bad', { password: 'no tags' }],
      [201, 'PUT permissions/V/V-ann', EVERYTHING],
      [204, 'PUT permissions/V/V-ann', permissions],
      [400, 'PUT permissions/V/V-ann', { configure: '' }],
      [400, 'PUT permissions/V/V-ann', { ...permissions, read: '(' }],
      [400, 'PUT permissions/V/V-none', permissions],
      [404, 'GET permissions/V/V-bob'],
    ]);
    const logins = ['V-ann:new', 'V-bob:pä:ss', 'V-ann:old', 'V-cy:', 'V-none:x'];
    expect(await Promise.all(logins.map(async (login) => (await as(login)('GET whoami')).status))).toEqual([
      200, 200, 401, 401, 401,
    ]);
    expect(await api.get('users/V-bob')).toEqual({ name: `${vhost}-bob`, ...hashed, limits: {} });
    expect(await api.get('users/V-ann')).toMatchObject({ tags: ['monitoring', 'custom'] });
    const granted = { user: `${vhost}-ann`, vhost, ...permissions };
    expect(await api.get('permissions/V/V-ann')).toEqual(granted);
    expect(await api.get('users/V-ann/permissions')).toEqual([granted]);
    expect(await api.get('permissions')).toContainEqual(granted);
    const idle = (await api.get('users/without-permissions')).map(({ name }) => name);
    expect(idle.filter((name) => name.startsWith(vhost))).toEqual([`${vhost}-bob`, `${vhost}-cy`]);
    await api.expect([
      [204, 'DELETE permissions/V/V-ann'],
      [404, 'DELETE permissions/V/V-ann'],
      [204, 'DELETE users/V-ann'],
      [404, 'DELETE users/V-ann'],
      [204, 'POST users/bulk-delete', { users: [`${vhost}-bob`, `${vhost}-none`] }],
      [404, 'GET users/V-bob'],
      [200, 'GET users/V-cy'],
    ]);
  });

  test('tags decide what a user may ask', async () => {
    const { addUser, api } = await emptyVhost(start);
    const policy = { pattern: '', definition: { 'max-length': 1 } };
    await api('PUT policies/V/p', policy);
    await api('PUT operator-policies/V/p', policy);
    const tags = ['none', 'management', 'policymaker', 'monitoring', 'administrator'];
    const table = [
      [[401, 200, 200, 200, 200], 'GET overview'],
      [[401, 200, 200, 200, 200], 'GET queues/V'],
      [[401, 200, 200, 200, 200], 'GET policies/V'],
      [[401, 401, 204, 401, 204], 'PUT policies/V/p', policy],
      [[401, 401, 401, 401, 204], 'PUT operator-policies/V/p', policy],
      [[401, 401, 401, 200, 200], 'GET nodes'],
      ...['users', 'permissions', 'vhosts/V', 'definitions/V'].map((path) => [
        [401, 401, 401, 401, 200],
        `GET ${path}`,
      ]),
      [[401, 401, 401, 401, 204], 'PUT vhosts/V', {}],
    ];
    for (const [index, tag] of tags.entries()) {
      await (await addUser(tag, EVERYTHING)).expect(
        table.map(([statuses, ...request]) => [statuses[index], ...request]),
      );
    }
  });

  test.for([
    ['management', { listed: false, visible: false }],
    ['monitoring', { listed: true, visible: false }],
    ['administrator', { listed: true, visible: true }],
  ])('a user tagged %s, with no permissions in a vhost', async ([tag, { listed, visible }]) => {
    const { addUser, vhost } = await emptyVhost(start);
    const api = await addUser(tag);
    expect((await api.get('vhosts')).some(({ name }) => name === vhost)).toBe(listed);
    expect((await api.get('exchanges')).some((exchange) => exchange.vhost === vhost)).toBe(visible);
    await api.expect([
      ...['queues/V', 'bindings/V', 'policies/V', 'exchanges/V/amq.topic'].map((path) => [
        visible ? 200 : 401,
        `GET ${path}`,
      ]),
      [401, 'PUT queues/V/q', {}],
      [401, 'GET aliveness-test/V'],
    ]);
  });

  test('permissions decide what a user may do', async () => {
    const { addUser, api } = await emptyVhost(start);
    await api('PUT queues/V/theirs', { durable: true });
    await (await addUser('management', { configure: '^mine', write: '^mine', read: '^mine' })).expect([
      [201, 'PUT queues/V/mine', { durable: true }],
      [200, 'POST queues/V/mine/get', taking('ack_requeue_true')],
      [401, 'PUT exchanges/V/theirs', {}],
      [401, 'DELETE queues/V/theirs'],
      [401, 'DELETE queues/V/theirs/contents'],
      [401, 'POST queues/V/theirs/get', taking('ack_requeue_true')],
      [401, 'POST bindings/V/e/amq.topic/q/mine', {}],
      [400, 'POST exchanges/V/amq.topic/publish', text('key')],
    ]);
  });

  test('connections, channels and consumers', async () => {
    const { addUser, api, connect, vhost } = await emptyVhost(start);
    const [other, monitor] = [await addUser('management', EVERYTHING), await addUser('monitoring', EVERYTHING)];
    const [{ channel, closed }, own] = [await connect(), await connect('V-management:secret')];
    await channel.assertQueue('q');
    await channel.prefetch(7);
    await channel.consume('q', () => {}, { consumerTag: 'worker' });

    const name = await eventually(async () => {
      const connections = await api.get('vhosts/V/connections?sort=user');
      const ends = { peer_host: '127.0.0.1', peer_port: number, host: '127.0.0.1', port: number };
      const client = {
        vhost,
        protocol: 'AMQP 0-9-1',
        state: 'running',
        client_properties: { product: 'amqplib' },
        connected_at: number,
      };
      expect(connections).toMatchObject([{ user: 'guest', ...ends, ...client }, {}]);
      return connections[0].name;
    });
    const path = `connections/${encodeURIComponent(name)}`;
    const details = { name: `${name} (1)`, number: 1, user: 'guest' };
    const consumer = {
      consumer_tag: 'worker',
      queue: { name: 'q', vhost },
      channel_details: { ...details, connection_name: name },
      ack_required: true,
      prefetch_count: 7,
      active: true,
    };
    await eventually(async () => {
      const state = {
        connection_details: { name },
        confirm: true,
        transactional: false,
        consumer_count: 1,
        prefetch_count: 7,
      };
      expect(await api.get(`${path}/channels`)).toMatchObject([{ ...details, ...state }]);
      expect(await api.get(`channels/${encodeURIComponent(details.name)}`)).toMatchObject({
        consumer_details: [consumer],
      });
      expect(await api.get('consumers/V')).toMatchObject([consumer]);
      expect(await api.get('vhosts/V/channels')).toHaveLength(2);
    });
    expect(await other.get('connections')).toMatchObject([{ user: `${vhost}-management` }]);
    expect(await other.get('channels')).toMatchObject([{ user: `${vhost}-management` }]);
    await other.expect([
      [401, `GET ${path}`],
      [401, `DELETE ${path}`],
    ]);
    await monitor.expect([
      [200, `GET ${path}`],
      [401, `DELETE ${path}`],
    ]);

    expect((await api(`DELETE ${path}`, undefined, { 'x-reason': 'tidying up' })).status).toBe(204);
    expect(await closed).toMatchObject({
      code: 320,
      message: expect.stringContaining('CONNECTION_FORCED - tidying up'),
    });
    expect((await api('DELETE connections/username/V-management')).status).toBe(204);
    await api.expect([[404, 'DELETE connections/none']]);
    expect(await own.closed).toMatchObject({ code: 320 });
  });
}
