import { describe, expect } from 'vitest';
import { expectRefusal, ready, test } from './fixtures.js';

describe('exchange types', () => {
  test('the default exchange routes by queue name', ({ broker }) => {
    expect([broker.publish('', 'q', 'a'), broker.sendToQueue('q', 'b'), broker.publish('', 'no', 'c')]).toEqual([
      1, 1, 0,
    ]);
    expect(ready(broker)).toEqual(['a', 'b']);
  });

  test('every vhost has the amq.* exchanges', ({ broker }) => {
    expect(Object.fromEntries(broker.inspect('exchanges').map(({ name, type }) => [name, type]))).toMatchObject({
      'amq.direct': 'direct',
      'amq.fanout': 'fanout',
      'amq.topic': 'topic',
      'amq.headers': 'headers',
      'amq.match': 'headers',
    });
  });

  test('direct takes the exact key', ({ broker }) => {
    broker.bindQueue('q', 'amq.direct', 'é.*');
    for (const key of ['é.*', 'é.a', 'É.*', '']) broker.publish('amq.direct', key, key);
    expect(ready(broker)).toEqual(['é.*']);
  });

  test('fanout reaches every bound queue, and says how many', ({ broker }) => {
    const queues = ['a', 'b', 'c'].map((name) => broker.declareQueue(name).queue);
    for (const queue of queues) broker.bindQueue(queue, 'amq.fanout', queue);
    expect(broker.publish('amq.fanout', 'any', 'm')).toBe(3);
    expect(queues.map((queue) => ready(broker, queue))).toEqual([['m'], ['m'], ['m']]);
  });

  test.for([
    ['a.*', ['a.b', 'a.'], ['a', 'a.b.c']],
    ['a.#', ['a', 'a.b', 'a.b.c'], ['b', 'ab']],
    ['#', ['', 'a', 'a.b'], []],
    ['*', ['a'], ['', 'a.b']],
    ['#.b.#', ['b', 'a.b', 'a.b.c'], ['a.c']],
    ['a*', ['a*'], ['ab']],
    [`${'#.a.'.repeat(40)}b`, [`${'a.'.repeat(100)}b`], [`${'a.'.repeat(100)}c`]],
  ])('topic %s', ([pattern, taken, left], { broker }) => {
    broker.bindQueue('q', 'amq.topic', pattern);
    for (const key of [...taken, ...left]) broker.publish('amq.topic', key, key);
    expect(ready(broker)).toEqual(taken);
  });

  test.for([
    ['all', ['both', 'all']],
    ['any', ['one', 'both', 'all']],
    ['all-with-x', ['all']],
    ['any-with-x', ['one', 'both', 'x', 'all']],
  ])('headers with x-match %s', ([mode, taken], { broker }) => {
    const all = { a: 1, b: 'two', 'x-c': true };
    broker.bindQueue('q', 'amq.headers', '', { 'x-match': mode, ...all });
    const sent = { none: { a: 2 }, one: { a: 1 }, both: { a: 1, b: 'two' }, x: { 'x-c': true }, all };
    for (const [body, headers] of Object.entries(sent)) broker.publish('amq.headers', '', body, { headers });
    expect(ready(broker)).toEqual(taken);
  });
});

describe('bindings', () => {
  test('a queue gets one copy however many match', ({ broker }) => {
    for (const pattern of ['#', 'a.*', '*.b', 'a.b']) broker.bindQueue('q', 'amq.topic', pattern);
    expect(broker.publish('amq.topic', 'a.b', 'm', { CC: 'a.c' })).toBe(1);
    expect(ready(broker)).toEqual(['m']);
  });

  test('the same key follows each change of topology', ({ broker }) => {
    const reached = () => broker.publish('amq.topic', 'a.b', 'm');
    expect(reached()).toBe(0);
    broker.bindQueue('q', 'amq.topic', 'a.*');
    broker.bindQueue('q', 'amq.topic', 'a.*');
    expect(reached()).toBe(1);
    broker.unbindQueue('q', 'amq.topic', 'a.*');
    expect(reached()).toBe(0);
    broker.bindQueue('q', 'amq.topic', '#');
    broker.deleteQueue('q');
    broker.declareQueue('q');
    expect(reached()).toBe(0);
  });

  test('exchanges bind to exchanges, in a cycle too', ({ broker }) => {
    for (const name of ['a', 'b']) broker.declareExchange(name, 'fanout');
    broker.bindExchange('b', 'a');
    broker.bindExchange('a', 'b');
    broker.bindQueue('q', 'b');
    expect(broker.publish('a', 'k', 'm')).toBe(1);
    expect(broker.get('q')).toMatchObject({ exchange: 'a', routingKey: 'k' });
    broker.unbindExchange('b', 'a');
    expect(broker.publish('a', 'k', 'm')).toBe(0);
  });

  test('CC and BCC add keys, and only CC shows', ({ broker }) => {
    for (const name of ['cc', 'bcc']) broker.declareQueue(name);
    expect(broker.sendToQueue('q', 'm', { CC: 'cc', BCC: ['bcc'], headers: { a: 1 } })).toBe(3);
    const message = broker.get('bcc');
    expect([message.routingKey, message.properties.headers]).toEqual(['q', { a: 1, CC: ['cc'] }]);
  });

  test('both ends must exist, and the default exchange takes none', ({ broker }) => {
    expectRefusal(() => broker.bindQueue('no', 'amq.direct'), 404, "no queue 'no'");
    expectRefusal(() => broker.bindQueue('q', 'no'), 404, "no exchange 'no'");
    expectRefusal(() => broker.bindQueue('q', ''), 403, 'default exchange');
  });
});

describe('unroutable messages', () => {
  test('are dropped, or refused if mandatory, and the channel stays open', ({ broker, channel }) => {
    expect(channel.publish('amq.direct', 'k', 'm')).toBe(0);
    expectRefusal(() => channel.publish('amq.direct', 'k', 'm', { mandatory: true }), 312, 'NO_ROUTE');
    expect(channel.sendToQueue('q', 'm', { mandatory: true })).toBe(1);
    expect(broker.inspect('totals').unroutable).toBe(2);
  });

  test('go to the alternate exchange', ({ broker }) => {
    broker.declareExchange('x', 'direct', { alternateExchange: 'amq.fanout' });
    broker.bindQueue('q', 'amq.fanout');
    broker.bindQueue(broker.declareQueue().queue, 'x', 'known');
    for (const key of ['known', 'other']) broker.publish('x', key, key, { mandatory: true });
    expect(ready(broker)).toEqual(['other']);
  });
});
