// Shovels that parameters define: their paths, and what they do to messages.
import { expect, test } from 'vitest';
import { bodies, drain, fill, publish } from '../../conformance/helpers.js';
import { EVERYTHING, eventually } from '../helpers.js';
import { emptyVhost } from './fixtures.js';

/** `via` is how a shovel reaches its vhost: directly, or over the network as it would reach another broker. */
async function setUp(start, via) {
  const site = await emptyVhost(start);
  const { api, vhost, url } = site;
  const uri = via === 'direct' ? `amqp:///${vhost}` : `${url.replace('//', '//guest:guest@')}/${vhost}`;
  const { channel } = await site.connect();
  const ends = { 'src-uri': uri, 'dest-uri': uri };
  const status = async () => (await api.get('shovels/V')).find(({ name }) => name === 's');
  return {
    ...site,
    channel,
    ends,
    status,
    shown: uri.replace('guest:guest@', ''),
    put: (value) => api.expect([[201, 'PUT parameters/shovel/V/s', { value: { ...ends, ...value } }]]),
    running: () => eventually(async () => expect((await status()).state).toBe('running')),
    async take(queue, count) {
      const messages = [];
      await eventually(async () => expect(messages.push(...(await drain(channel, queue)))).toBe(count));
      return messages;
    },
  };
}

function moving(start, via) {
  test(`${via}: it declares its queues, moves messages in order, and says how it is doing`, async () => {
    const { api, vhost, channel, put, running, status, take, shown } = await setUp(start, via);
    await put({ 'src-queue': 'from', 'dest-queue': 'to', 'dest-queue-args': { 'x-queue-type': 'quorum' } });
    await running();
    await fill(channel, 'from', ['1', '2', '3'], { messageId: 'm', headers: { kept: true } });
    const messages = await take('to', 3);
    expect(bodies(messages)).toEqual(['1', '2', '3']);
    expect(messages[0]).toMatchObject({
      fields: { exchange: '', routingKey: 'to' },
      properties: { messageId: 'm', headers: { kept: true } },
    });
    expect(await api.get('queues/V/to')).toMatchObject({ type: 'quorum', durable: true });
    expect(await status()).toMatchObject({
      vhost,
      type: 'dynamic',
      node: expect.any(String),
      timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\d \d+:\d\d:\d\d$/),
      forwarded: expect.any(Number),
      src_uri: shown,
      src_protocol: 'amqp091',
      src_queue: 'from',
      dest_uri: shown,
      dest_queue: 'to',
    });
    await api.expect([[204, 'DELETE shovels/vhost/V/s/restart']]);
    await fill(channel, 'from', ['4']);
    expect(bodies(await take('to', 1))).toEqual(['4']);
    await api.expect([[204, 'DELETE parameters/shovel/V/s']]);
    await eventually(async () => expect((await channel.checkQueue('from')).consumerCount).toBe(0));
    expect(await api.get('shovels/V')).toEqual([]);
  });

  test(`${via}: from an exchange to an exchange, with forward headers and other properties`, async () => {
    const { vhost, channel, put, running, take, shown } = await setUp(start, via);
    await channel.assertQueue('to');
    await channel.bindQueue('to', 'amq.direct', 'order.placed');
    const ends = { 'src-exchange': 'amq.topic', 'src-exchange-key': 'order.*', 'dest-exchange': 'amq.direct' };
    await put({
      ...ends,
      'dest-add-forward-headers': true,
      'dest-add-timestamp-header': true,
      'dest-publish-properties': { delivery_mode: 2, app_id: 'shovel' },
    });
    await running();
    await publish(channel, 'amq.topic', 'order.unroutable', 'dropped');
    await publish(channel, 'amq.topic', 'order.placed', 'moved', { headers: { 'x-shovelled': [{ earlier: 'hop' }] } });
    const [{ properties }] = await take('to', 1);
    expect(properties).toMatchObject({ deliveryMode: 2, appId: 'shovel' });
    expect(properties.headers['x-shovelled-timestamp']).toBeCloseTo(Date.now() / 1000, -3);
    const own = {
      'shovel-type': 'dynamic',
      'shovel-name': 's',
      'shovel-vhost': vhost,
      'src-uri': shown,
      'dest-uri': shown,
    };
    expect(properties.headers['x-shovelled']).toEqual([
      { 'shovelled-by': expect.any(String), ...own, ...ends },
      { earlier: 'hop' },
    ]);
  });

  test(`${via}: from a stream, starting where its consumer arguments say`, async () => {
    const { channel, put, running, take } = await setUp(start, via);
    await channel.assertQueue('log', { arguments: { 'x-queue-type': 'stream' } });
    await fill(channel, 'log', ['1', '2']);
    await put({ 'src-queue': 'log', 'src-consumer-args': { 'x-stream-offset': 'first' }, 'dest-queue': 'to' });
    await running();
    await fill(channel, 'log', ['3']);
    expect(bodies(await take('to', 3))).toEqual(['1', '2', '3']);
  });

  test.for([
    ['queue-length', 3],
    [2, 2],
  ])(`${via}: with src-delete-after %s, it moves %i and is deleted`, async ([after, count]) => {
    const { api, channel, put, take } = await setUp(start, via);
    await channel.assertQueue('from');
    await fill(channel, 'from', ['1', '2', '3']);
    await put({ 'src-queue': 'from', 'dest-queue': 'to', 'src-delete-after': after });
    await eventually(async () => expect(await api.get('parameters/shovel/V')).toEqual([]));
    await take('to', count);
    await take('from', 3 - count);
  });
}

export function shovels(start) {
  moving(start, 'direct');
  moving(start, 'network');

  test('a shovel that is wrong is refused, and so is one into a vhost that its author may not use', async () => {
    const { api, ends, addUser, vhost } = await setUp(start, 'direct');
    const value = { ...ends, 'src-queue': 'from', 'dest-queue': 'to' };
    const wrong = [
      { 'src-uri': undefined },
      { 'src-uri': 'http://example.invalid' },
      { 'src-queue': undefined },
      { 'src-exchange': 'amq.topic' },
      { 'dest-exchange': 'amq.topic' },
      { 'dest-qeue': 'to' },
      { 'ack-mode': 'sometimes' },
      { 'src-delete-after': -1 },
      { 'dest-publish-properties': { colour: 'red' } },
      { 'dest-uri': `amqp:///${vhost}-missing` },
    ];
    await api.expect(wrong.map((change) => [400, 'PUT parameters/shovel/V/s', { value: { ...value, ...change } }]));
    await (await addUser('management', EVERYTHING)).expect([[401, 'PUT parameters/shovel/V/s', { value }]]);
    await (await addUser('policymaker', EVERYTHING)).expect([
      [400, 'PUT parameters/shovel/V/s', { value: { ...value, 'src-uri': 'amqp://' } }],
      [201, 'PUT parameters/shovel/V/s', { value }],
      [401, 'GET shovels'],
    ]);
    expect(await api.get('parameters/shovel/V/s')).toEqual({ vhost, component: 'shovel', name: 's', value });
    await api.expect([[204, 'DELETE shovels/vhost/V/s']]);
    await api.expect([[404, 'GET parameters/shovel/V/s']]);
  });
}
