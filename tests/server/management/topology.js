import { expect, test } from 'vitest';
import { eventually } from '../helpers.js';
import { emptyVhost, taking, text } from './fixtures.js';

export function topology(start) {
  test('queues', async () => {
    const { api, vhost } = await emptyVhost(start);
    await api.expect([
      [201, 'PUT queues/V/q', { durable: true, arguments: { 'x-max-length': 5 } }],
      [204, 'PUT queues/V/q', { durable: 'true', arguments: { 'x-max-length': 5 } }],
      [400, 'PUT queues/V/q', { durable: false }],
      [201, 'PUT queues/V/a%2Fb%20%25%C3%A9', { durable: true, arguments: [] }],
      [400, 'PUT queues/V/bad', '{x'],
      [400, 'PUT queues/V/bad', '[]'],
      [400, 'PUT queues/V/bad', { durable: 'maybe' }],
      [400, 'PUT queues/V/bad', { arguments: { 'x-max-length': 'a' } }],
      [401, 'PUT queues/V/amq.q', {}],
      [404, 'PUT queues/V-none/q', {}],
      [404, 'GET queues/V-none'],
      [404, 'DELETE queues/V/bad'],
      [404, 'DELETE queues/V/bad/contents'],
      [405, 'POST queues/V/q', {}],
      [404, 'GET nonsense'],
      [200, 'POST exchanges/V/amq.default/publish', text('q')],
      [400, 'DELETE queues/V/q?if-empty=true'],
    ]);
    expect(await api.get('queues/V/bad')).toEqual({ error: 'Object Not Found', reason: 'Not Found' });
    const queue = { name: 'q', vhost, type: 'classic', durable: true, auto_delete: false, exclusive: false };
    const depth = { messages: 1, messages_ready: 1, messages_unacknowledged: 0, message_bytes_ready: 5, consumers: 0 };
    await eventually(async () => {
      expect(await api.get('queues/V')).toMatchObject([{ name: 'a/b %é' }, { ...queue, ...depth, state: 'running' }]);
      expect(await api.get('queues/V/q')).toMatchObject({
        ...queue,
        arguments: { 'x-max-length': 5 },
        consumer_details: [],
        message_stats: { publish: 1 },
      });
    });
    await api.expect([
      [204, 'DELETE queues/V/q/contents'],
      [204, 'DELETE queues/V/q?if-empty=true&if-unused=true'],
      [404, 'GET queues/V/q'],
    ]);
  });

  test('exchanges', async () => {
    const { api, vhost } = await emptyVhost(start);
    await api.expect([
      [201, 'PUT exchanges/V/e', { type: 'topic', internal: true }],
      [204, 'PUT exchanges/V/e', { type: 'topic', internal: true }],
      [400, 'PUT exchanges/V/bad', { type: 'unknown' }],
      [401, 'DELETE exchanges/V/amq.direct'],
      [404, 'DELETE exchanges/V/bad'],
    ]);
    expect((await api('PUT exchanges/V/e', { internal: true })).body).toEqual({
      error: 'bad_request',
      reason: `inequivalent arg 'type' for exchange 'e' in vhost '${vhost}': received 'direct' but current is 'topic'`,
    });
    expect(await api.get('exchanges/V/e')).toMatchObject({
      name: 'e',
      vhost,
      type: 'topic',
      durable: false,
      auto_delete: false,
      internal: true,
      arguments: {},
    });
    expect(await api.get('exchanges/V/amq.default')).toMatchObject({ name: '', type: 'direct' });
    expect((await api.get('exchanges/V')).map(({ name }) => name).join()).toBe(
      ',amq.direct,amq.fanout,amq.headers,amq.match,amq.rabbitmq.trace,amq.topic,e',
    );
    await api.expect([
      [201, 'POST bindings/V/e/e/e/amq.direct', {}],
      [400, 'DELETE exchanges/V/e?if-unused=true'],
      [204, 'DELETE exchanges/V/e'],
    ]);
  });

  test('bindings', async () => {
    const { api, vhost } = await emptyVhost(start);
    await api('PUT exchanges/V/e', { type: 'topic' });
    await api('PUT queues/V/q', { durable: true });
    const bind = async (to, body) => (await api(`POST bindings/V/e/e/${to}`, body)).headers.get('location');
    const locations = [
      await bind('q/q', {}),
      await bind('q/q', { routing_key: 'a.# b/~_é*-' }),
      await bind('q/q', { routing_key: 'k', arguments: { b: 1, a: 'x' } }),
    ];
    expect(locations).toEqual(['q/~', 'q/a.%2523%2Bb%252F%257E_%25C3%25A9%252A-', expect.stringMatching(/^q\/k~./)]);
    expect(await bind('e/amq.direct', { routing_key: 'k' })).toBe('amq.direct/k');

    const implicit = {
      source: '',
      vhost,
      destination: 'q',
      destination_type: 'queue',
      routing_key: 'q',
      arguments: {},
      properties_key: 'q',
    };
    const onward = {
      ...implicit,
      source: 'e',
      destination: 'amq.direct',
      destination_type: 'exchange',
      routing_key: 'k',
      properties_key: 'k',
    };
    expect(await api.get('bindings/V')).toHaveLength(5);
    expect(await api.get('exchanges/V/e/bindings/source')).toHaveLength(4);
    expect(await api.get('bindings/V/e/e/q/q')).toHaveLength(3);
    expect(await api.get('exchanges/V/amq.direct/bindings/destination')).toEqual([onward]);
    expect(await api.get('bindings/V/e/e/e/amq.direct/k')).toEqual(onward);
    await api.expect([
      ...locations.map((location) => [204, `DELETE bindings/V/e/e/q/${location}`]),
      [204, 'DELETE bindings/V/e/e/e/amq.direct/k'],
      [404, 'DELETE bindings/V/e/e/q/q/~'],
      [404, 'POST bindings/V/e/none/q/q', {}],
      [404, 'POST bindings/V/e/e/q/none', {}],
      [401, 'POST bindings/V/e/amq.default/q/q', {}],
    ]);
    expect(await api.get('queues/V/q/bindings')).toEqual([implicit]);
  });

  test('publishing and getting', async () => {
    const { api } = await emptyVhost(start);
    const publish = 'POST exchanges/V/amq.default/publish';
    const get = async (...args) => (await api('POST queues/V/q/get', taking(...args))).body;
    const properties = { delivery_mode: 2, message_id: 'm', timestamp: 5, headers: { a: 1, b: [1.5, { c: true }] } };
    await api('PUT queues/V/dead', { durable: true });
    await api('PUT queues/V/q', {
      durable: true,
      arguments: { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' },
    });
    await api('PUT queues/V/full', { durable: true, arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } });
    expect((await api(publish, text('nowhere'))).body).toEqual({ routed: false });
    expect((await api(publish, text('q', 'hé'))).body).toEqual({ routed: true });
    await api.expect([
      [200, publish, { ...text('q', '/w==', { ...properties, unknown: 1 }), payload_encoding: 'base64' }],
      [400, publish, {}],
      [400, publish, { ...text('q'), payload_encoding: 'hex' }],
      [400, publish, text('q', '', { user_id: 'another' })],
      [400, publish, text('full')],
      [404, 'POST exchanges/V/none/publish', text('q')],
      [400, 'POST queues/V/q/get', {}],
      [404, 'POST queues/V/none/get', taking('ack_requeue_true')],
    ]);

    const envelope = { exchange: '', routing_key: 'q', redelivered: false };
    expect(await get('ack_requeue_true')).toEqual([
      { ...envelope, message_count: 1, properties: [], payload: 'hé', payload_bytes: 3, payload_encoding: 'string' },
      { ...envelope, message_count: 0, properties, payload: '/w==', payload_bytes: 1, payload_encoding: 'base64' },
    ]);
    expect(await get('reject_requeue_true', { count: '1', encoding: 'base64', truncate: 1 })).toMatchObject([
      { payload: 'aA==', payload_bytes: 3, redelivered: true },
    ]);
    expect(await get('reject_requeue_false', { count: 1 })).toMatchObject([{ payload: 'hé' }]);
    expect(await get('ack_requeue_false')).toMatchObject([{ payload: '/w==' }]);
    expect(await get('ack_requeue_false')).toEqual([]);
    expect((await api('POST queues/V/dead/get', taking('ack_requeue_false'))).body).toMatchObject([
      { payload: 'hé', properties: { headers: { 'x-death': [{ reason: 'rejected', time: expect.any(Number) }] } } },
    ]);
  });

  test('pages, filters, sorting and columns', async () => {
    const { api } = await emptyVhost(start);
    for (const name of ['q3', 'other', 'q1', 'q2']) await api(`PUT queues/V/${name}`, { durable: true });
    const get = (query) => api.get(`queues/V?columns=name&${query}`);
    const named = (...names) => names.map((name) => ({ name }));
    const counts = { filtered_count: 3, item_count: 1, page: 2, page_count: 2, page_size: 2, total_count: 4 };
    expect(await get('page=2&page_size=2&name=Q')).toEqual({ ...counts, items: named('q3') });
    expect(await get('page=1&name=^Q[12]$&use_regex=true')).toMatchObject({ items: named('q1', 'q2'), page_size: 100 });
    expect(await get('page=1&name=.')).toMatchObject({ items: [], page_count: 0 });
    expect(await get('sort=name&sort_reverse=true')).toEqual(named('q3', 'q2', 'q1', 'other'));
    expect(await get('page=9')).toMatchObject({ error: 'page_out_of_range' });
    expect(await get('page=0')).toMatchObject({ error: 'invalid_pagination_parameters' });
    expect(await get('page=1&page_size=501')).toMatchObject({ error: 'invalid_pagination_parameters' });
    expect(await get('page=1&name=(&use_regex=true')).toMatchObject({ error: 'bad_request' });
    expect(await api.get('queues/V/q1?columns=name,arguments.x-queue-type')).toEqual({
      name: 'q1',
      arguments: { 'x-queue-type': 'classic' },
    });
  });

  test.for(['policies', 'operator-policies'])('%s', async (kind) => {
    const { api, vhost } = await emptyVhost(start);
    const policy = { pattern: '^q', definition: { 'max-length': 10 }, 'apply-to': 'queues', priority: 2 };
    await api.expect([
      [201, `PUT ${kind}/V/p`, { pattern: '', definition: { 'max-length': 1 } }],
      [204, `PUT ${kind}/V/p`, policy],
      [400, `PUT ${kind}/V/bad`, { pattern: '' }],
      [400, `PUT ${kind}/V/bad`, { pattern: '', definition: { unknown: 1 } }],
      [404, `PUT ${kind}/V-none/p`, policy],
      [201, 'PUT queues/V/q', { durable: true }],
    ]);
    expect(await api.get(`${kind}/V`)).toEqual([{ vhost, name: 'p', ...policy }]);
    expect(await api.get(`${kind}/V/p`)).toEqual({ vhost, name: 'p', ...policy });
    const applied = {
      [kind === 'policies' ? 'policy' : 'operator_policy']: 'p',
      effective_policy_definition: policy.definition,
    };
    await eventually(async () => expect(await api.get('queues/V/q')).toMatchObject(applied));
    await api.expect([
      [204, `DELETE ${kind}/V/p`],
      [404, `DELETE ${kind}/V/p`],
    ]);
  });

  test('definitions', async () => {
    const { api, vhost } = await emptyVhost(start);
    const queue = { name: 'q', durable: true, auto_delete: false, arguments: { 'x-queue-type': 'classic' } };
    const binding = {
      source: 'amq.topic',
      destination: 'q',
      destination_type: 'queue',
      routing_key: '#',
      arguments: {},
    };
    await api.expect([
      [204, 'POST definitions', { queues: [{ ...queue, vhost }] }],
      [204, 'POST definitions/V', { bindings: [binding] }],
      [400, 'POST definitions', '{'],
    ]);
    expect(await api.get('definitions/V')).toMatchObject({
      queues: [queue],
      bindings: [binding],
      exchanges: [],
      policies: [],
    });
    expect((await api.get('definitions')).bindings).toContainEqual({ ...binding, vhost });
  });
}
