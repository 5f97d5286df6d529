import { expect } from 'vitest';
import { test } from '../fixtures.js';
import { contents, declareQueues, drain, publish, returns } from '../helpers.js';
import { failed } from './texts.js';

test.for(['', 'amq.direct', 'amq.topic'])(
  'CC and BCC add keys on exchange %j, and BCC is removed',
  async (exchange, { channel }) => {
    const queues = ['to', 'cc', 'bcc'];
    await declareQueues(channel, ...queues);
    if (exchange) for (const queue of queues) await channel.bindQueue(queue, exchange, queue);
    await publish(channel, exchange, 'to', '', { CC: ['cc', 'to', 'absent'], BCC: ['bcc', 'cc'] });
    for (const queue of queues) {
      const copies = (await drain(channel, queue)).map(({ fields, properties }) => [
        fields.routingKey,
        properties.headers,
      ]);
      expect(copies).toEqual([['to', { CC: ['cc', 'to', 'absent'] }]]);
    }
  },
);

test('the added keys apply behind exchange bindings too', async ({ channel }) => {
  await channel.assertQueue('q');
  await channel.bindExchange('amq.direct', 'amq.topic', 'first');
  await channel.bindQueue('q', 'amq.direct', 'second');
  await publish(channel, 'amq.topic', 'second', 'a', { BCC: 'first' });
  expect(await contents(channel, 'q')).toEqual({ q: ['a'] });
});

test('a returned message has lost its BCC', async ({ channel }) => {
  const returned = returns(channel);
  await publish(channel, '', 'absent', '', { mandatory: true, CC: 'a', BCC: 'b' });
  expect(returned.map((message) => message.properties.headers)).toEqual([{ CC: ['a'] }]);
});

test('only strings in upper-case headers count', async ({ channel }) => {
  await declareQueues(channel, '1', 'bytes', 'lower', 'q');
  await publish(channel, '', 'absent', 'a', { headers: { CC: [1, null, Buffer.from('bytes'), 'q'], cc: ['lower'] } });
  expect(await contents(channel, '1', 'bytes', 'lower', 'q')).toEqual({ 1: [], bytes: [], lower: [], q: ['a'] });
});

test('CC and BCC must be arrays', ({ outcomes }) => {
  const invalid = (name, value, type) => [
    (c) => publish(c, '', 'q', '', { headers: { [name]: value } }),
    failed('basic.publish', `invalid message: {unacceptable_type_in_header,"${name}",${type}}`),
  ];
  return outcomes([invalid('CC', 'q', 'longstr'), invalid('CC', null, 'void'), invalid('BCC', 1, 'byte')]);
});
