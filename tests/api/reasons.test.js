import { expect } from 'vitest';
import { queueInfo, test, thrownBy } from './fixtures.js';

const queue = (name) => ({ type: 'queue', name, vhost: '/' });

test('a refusal has its reason as data', ({ broker, channel }) => {
  const reasonOf = (act) => thrownBy(act).reason;
  expect(reasonOf(() => channel.checkQueue('missing'))).toEqual({ kind: 'NotFound', resource: queue('missing') });
  expect(reasonOf(() => channel.checkQueue('q'))).toEqual({ kind: 'ChannelClosed' });
  expect(reasonOf(() => broker.declareQueue('new', { arguments: { 'x-overflow': 'spill' } }))).toMatchObject({
    kind: 'InvalidArgument',
    key: 'x-overflow',
    queue: queue('new'),
    complaint: { kind: 'NotAChoice', value: 'spill', choices: ['drop-head', 'reject-publish', 'reject-publish-dlx'] },
  });
  expect(reasonOf(() => broker.declareQueue('new', { type: 'quorum', arguments: { 'x-max-age': '1D' } }))).toEqual({
    kind: 'ArgumentOfOtherQueueType',
    key: 'x-max-age',
    queue: queue('new'),
    queueType: 'quorum',
  });
});

test('a refused publish has one too', ({ broker }) => {
  broker.declareQueue('full', { maxLength: 0, overflow: 'reject-publish' });
  expect(thrownBy(() => broker.sendToQueue('full', '')).reason).toEqual({ kind: 'QueueFull', queue: queue('full') });
  expect(thrownBy(() => broker.sendToQueue('missing', '', { mandatory: true })).reason.kind).toBe('NoRoute');
  broker.faults.block();
  expect(thrownBy(() => broker.sendToQueue('q', '')).reason).toMatchObject({ kind: 'Blocked', alarm: 'fault' });
  expect(broker.inspect('totals').alarm).toBe('fault');
});

test('each step of an explanation says why as data', ({ broker }) => {
  broker.bindQueue('q', 'amq.topic', 'order.*');
  broker.bindQueue('q', 'amq.headers', '', { region: 'eu' });
  const why = (...publish) => broker.explain(...publish).steps.map((step) => step.why);
  expect(why('amq.topic', 'order.placed')).toEqual([{ kind: 'PatternMatches', pattern: 'order.*' }]);
  expect(why('amq.topic', 'order.eu.placed')).toEqual([
    { kind: 'OtherWordCount', pattern: 'order.*', after: 'order', takes: 1, orMore: false, has: 2 },
  ]);
  expect(why('amq.headers', '', { headers: { region: 'us' } })).toEqual([
    { kind: 'NeedsAllHeaders', unmet: [{ kind: 'OtherValue', header: 'region', given: 'us', wanted: 'eu' }] },
  ]);
});

test("a queue's settings say where each comes from", ({ broker }) => {
  broker.declareQueue('jobs', { type: 'quorum', messageTtl: 5000 });
  broker.setPolicy('short', { pattern: '^jobs$', definition: { 'max-length': 10 } });
  broker.setPolicy('small', { pattern: '^jobs$', definition: { 'max-length-bytes': 99 }, operator: true });
  expect(queueInfo(broker, 'jobs').settings).toEqual({
    'message-ttl': { value: 5000, from: 'argument' },
    'max-length': { value: 10, from: 'policy' },
    'max-length-bytes': { value: 99, from: 'operator-policy' },
    'delivery-limit': { value: 20, from: 'default' },
  });
});
