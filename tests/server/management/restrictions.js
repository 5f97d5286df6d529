// Topic permissions, limits and parameters: their paths, and what clients then meet.
import { expect, onTestFinished, test } from 'vitest';
import { outcome, publish } from '../../conformance/helpers.js';
import { EVERYTHING, eventually } from '../helpers.js';
import { emptyVhost, text } from './fixtures.js';

const OWN_KEYS = { exchange: 'amq.topic', write: '^{vhost}\\.{username}\\.', read: '^news\\.' };

export function restrictions(start) {
  test('topic permissions are set, listed and cleared', async () => {
    const { api, vhost, addUser } = await emptyVhost(start);
    await addUser('app', EVERYTHING);
    const other = { exchange: 'other', write: '', read: '.*' };
    await api.expect([
      [404, 'GET topic-permissions/V/V-app'],
      [404, 'DELETE topic-permissions/V/V-app'],
      [400, 'PUT topic-permissions/V/V-nobody', OWN_KEYS],
      [400, 'PUT topic-permissions/V/V-app', { exchange: 'amq.topic' }],
      [400, 'PUT topic-permissions/V/V-app', { ...OWN_KEYS, read: '(' }],
      [201, 'PUT topic-permissions/V/V-app', OWN_KEYS],
      [204, 'PUT topic-permissions/V/V-app', other],
      [404, 'GET users/V-nobody/topic-permissions'],
    ]);
    const entries = [OWN_KEYS, other].map((each) => ({ user: `${vhost}-app`, vhost, ...each }));
    const own = (list) => new Set(list.filter((each) => each.vhost === vhost));
    for (const path of ['', '/V/V-app'].map((rest) => `topic-permissions${rest}`))
      expect(own(await api.get(path))).toEqual(new Set(entries));
    for (const owner of ['vhosts/V', 'users/V-app'])
      expect(own(await api.get(`${owner}/topic-permissions`))).toEqual(new Set(entries));
    expect(own((await api.get('definitions')).topic_permissions)).toEqual(new Set(entries));

    await api.expect([[204, 'DELETE topic-permissions/V/V-app/other']]);
    expect(await api.get('topic-permissions/V/V-app')).toEqual([entries[0]]);
    await api.expect([
      [204, 'DELETE topic-permissions/V/V-app'],
      [404, 'GET topic-permissions/V/V-app'],
    ]);
  });

  test('topic permissions hold for each key of a publish, and for binding and unbinding', async () => {
    const { api, vhost, addUser, connect } = await emptyVhost(start);
    await addUser('app', EVERYTHING);
    await api('PUT queues/V/q', { durable: true });
    await api('PUT topic-permissions/V/V-app', OWN_KEYS);
    await api('PUT topic-permissions/V/V-app', { exchange: 'amq.direct', write: '^$', read: '^$' });
    const own = `${vhost}.${vhost}-app.placed`;
    const denied = (method, right, key) =>
      `channel 403 ${method}: ACCESS_REFUSED - ${right} access to topic '${key}' in exchange 'amq.topic' in vhost 'V' refused for user 'V-app'`;
    for (const [act, expected] of [
      [(c) => publish(c, 'amq.topic', own), 'accepted'],
      [
        (c) => publish(c, 'amq.topic', own).then(() => publish(c, 'amq.topic', 'x')),
        denied('basic.publish', 'write', 'x'),
      ],
      [(c) => publish(c, 'amq.topic', own, '', { CC: ['x'] }), denied('basic.publish', 'write', 'x')],
      [(c) => publish(c, 'amq.topic', own, '', { BCC: ['x'] }), denied('basic.publish', 'write', 'x')],
      [(c) => publish(c, 'amq.direct', 'only topic exchanges are checked'), 'accepted'],
      [(c) => c.bindQueue('q', 'amq.topic', 'news.#'), 'accepted'],
      [(c) => c.bindQueue('q', 'amq.topic', '#'), denied('queue.bind', 'read', '#')],
      [(c) => c.unbindQueue('q', 'amq.topic', '#'), denied('queue.unbind', 'read', '#')],
      [(c) => c.bindExchange('amq.fanout', 'amq.topic', '#'), denied('exchange.bind', 'read', '#')],
    ]) {
      const { channel } = await connect('V-app:secret');
      expect.soft(await outcome(channel, () => act(channel), vhost), String(act)).toBe(expected);
    }
  });

  test("a vhost's limits", async () => {
    const { api, vhost, connect, addUser } = await emptyVhost(start);
    expect(await api.get('vhost-limits/V')).toEqual([]);
    await api.expect([
      [404, 'GET vhost-limits/V-missing'],
      [404, 'PUT vhost-limits/V-missing/max-queues', { value: 1 }],
      [400, 'PUT vhost-limits/V/max-queues', { value: 'many' }],
      [400, 'PUT vhost-limits/V/max-rabbits', { value: 1 }],
      [204, 'PUT vhost-limits/V/max-queues', { value: 1 }],
      [204, 'PUT vhost-limits/V/max-connections', { value: 1 }],
    ]);
    await (await addUser('policymaker', EVERYTHING)).expect([[401, 'PUT vhost-limits/V/max-queues', { value: 9 }]]);
    const value = { 'max-connections': 1, 'max-queues': 1 };
    expect(await api.get('vhost-limits/V')).toEqual([{ vhost, value }]);
    expect(await api.get('vhost-limits')).toContainEqual({ vhost, value });
    expect(await api.get('parameters/vhost-limits/V')).toEqual([
      { vhost, component: 'vhost-limits', name: 'limits', value },
    ]);

    const { channel } = await connect();
    await eventually(() => expect(connect()).rejects.toThrow(/ConnectionClose/));
    await api.expect([
      [201, 'PUT queues/V/a', { durable: true }],
      [400, 'PUT queues/V/b', { durable: true }],
    ]);
    await channel.assertQueue('a');
    expect(await outcome(channel, () => channel.assertQueue('b'), vhost)).toBe(
      "channel 406 queue.declare: PRECONDITION_FAILED - cannot declare queue 'b': queue limit in vhost 'V' (1) is reached",
    );

    await api.expect([
      [204, 'DELETE vhost-limits/V/max-queues'],
      [204, 'PUT vhost-limits/V/max-connections', { value: -1 }],
    ]);
    await (await connect()).channel.assertQueue('b');
  });

  test("a user's limits", async () => {
    const { api, vhost, connect, addUser } = await emptyVhost(start);
    await addUser('app', EVERYTHING);
    expect(await api.get('user-limits/V-app')).toEqual([]);
    await api.expect([
      [404, 'GET user-limits/V-nobody'],
      [400, 'PUT user-limits/V-app/max-queues', { value: 1 }],
      [204, 'PUT user-limits/V-app/max-connections', { value: 1 }],
      [204, 'PUT user-limits/V-app/max-channels', { value: 1 }],
      [204, 'PUT users/V-app', { password: 'secret', tags: '' }],
    ]);
    const [user, value] = [`${vhost}-app`, { 'max-connections': 1, 'max-channels': 1 }];
    expect(await api.get('user-limits/V-app')).toEqual([{ user, value }]);
    expect(await api.get('user-limits')).toContainEqual({ user, value });
    expect((await api.get('users/V-app')).limits).toEqual(value);

    const { connection, closed } = await connect('V-app:secret');
    await eventually(() => expect(connect('V-app:secret')).rejects.toThrow(/ConnectionClose/));
    connection.createChannel().catch(() => {});
    // RabbitMQ 4.2 has the node's name where the user's belongs.
    expect((await closed).message).toMatch(/530.*channels opened for user '.*' has reached .* user limit of \(?1/);
    await api.expect([[204, 'DELETE user-limits/V-app/max-channels']]);
    expect(await api.get('user-limits/V-app')).toEqual([{ user, value: { 'max-connections': 1 } }]);
  });

  test('an operator policy is a parameter, and no other parameter is an operator policy', async () => {
    const { api, vhost } = await emptyVhost(start);
    const value = { pattern: '^q', 'apply-to': 'queues', priority: 1, definition: { 'max-length': 1 } };
    await api.expect([
      [201, 'PUT parameters/operator_policy/V/limits', { value }],
      [201, 'PUT parameters/vhost-limits/V/limits', { value: { 'max-queues': 5 } }],
      [204, 'PUT parameters/vhost-limits/V/limits', { value: { 'max-queues': 6 } }],
      [400, 'PUT parameters/vhost-limits/V/limits', {}],
      [400, 'PUT parameters/no-such-plugin/V/a', { value: {} }],
      [404, 'PUT parameters/vhost-limits/V-missing/limits', { value: {} }],
      [404, 'GET parameters/vhost-limits/V/other'],
      [201, 'PUT queues/V/q', { durable: true }],
      [200, 'POST exchanges/V/amq.default/publish', text('q')],
    ]);
    expect(await api.get('operator-policies/V')).toEqual([{ vhost, name: 'limits', ...value }]);
    const components = (await api.get('parameters'))
      .filter((each) => each.vhost === vhost)
      .map((each) => each.component);
    expect(components.sort()).toEqual(['operator_policy', 'vhost-limits']);
    await api.expect([
      [204, 'DELETE parameters/vhost-limits/V/limits'],
      [404, 'DELETE parameters/vhost-limits/V/limits'],
      [204, 'DELETE parameters/operator_policy/V/limits'],
    ]);
  });

  test('global parameters', async () => {
    const { api, vhost: name } = await emptyVhost(start);
    onTestFinished(() => api('DELETE global-parameters/V'));
    await api.expect([
      [404, 'GET global-parameters/V'],
      [400, 'PUT global-parameters/V', {}],
      [201, 'PUT global-parameters/V', { value: 'text' }],
      [204, 'PUT global-parameters/V', { value: { region: 'eu', zones: [1, 2] } }],
    ]);
    const entry = { name, value: { region: 'eu', zones: [1, 2] } };
    expect(await api.get('global-parameters/V')).toEqual(entry);
    expect(await api.get('global-parameters')).toContainEqual(entry);
    expect((await api.get('definitions')).global_parameters).toContainEqual(entry);
    await api.expect([
      [204, 'DELETE global-parameters/V'],
      [404, 'DELETE global-parameters/V'],
    ]);
  });
}
