import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { audit } from 'leveret/testing';
import { test } from 'leveret/vitest';
import { expect } from 'vitest';
import { newBroker } from '../support.js';
import { found } from './support.js';

test('a new broker has no findings', ({ broker }) => {
  expect(audit(broker)).toEqual([]);
  expect(() => audit({})).toThrow('broker must be a Broker');
});

test('a dead-letter route is an error until each step of it is mended', ({ broker }) => {
  broker.declareQueue('orders', { deadLetterExchange: 'dlx', deadLetterRoutingKey: 'dead' });
  expect(audit(broker)).toEqual([
    {
      rule: 'dead-letter-lost',
      level: 'error',
      count: 1,
      vhost: '/',
      queue: 'orders',
      exchange: 'dlx',
      detail: { kind: 'DeadLetterExchangeMissing', queue: 'orders', exchange: 'dlx', keeps: false },
      message:
        "Queue 'orders' dead-letters to exchange 'dlx', which does not exist. Every message that it gives up on is " +
        'lost, and nobody is told. Declare the exchange, and bind a queue to it.',
    },
  ]);
  broker.declareExchange('dlx', 'direct');
  expect(found(broker)).toEqual(['dead-letter-lost DeadLetterExchangeUnbound', 'unused ExchangeUnbound']);
  broker.declareQueue('parked');
  broker.bindQueue('parked', 'dlx', 'daed');
  expect(found(broker)).toEqual(['dead-letter-lost DeadLetterKeyUnbound']);
  broker.bindQueue('parked', 'dlx', 'dead');
  expect(found(broker)).toEqual([]);
});

test('with no dead-letter key, it is an error only if no key that can reach the queue would be taken', ({ broker }) => {
  broker.declareQueue('orders', { deadLetterExchange: 'amq.direct' });
  broker.declareQueue('parked');
  broker.bindQueue('parked', 'amq.direct', 'order.paid');
  broker.bindQueue('orders', 'amq.topic', 'order.placed');
  expect(audit(broker)).toMatchObject([{ detail: { kind: 'DeadLetterKeyUnbound', key: 'order.placed' } }]);
  broker.bindQueue('orders', 'amq.topic', 'order.*');
  expect(found(broker)).toEqual([]);
});

test('dead letters are followed through exchanges, alternates and cycles', ({ broker }) => {
  broker.declareQueue('orders', { deadLetterExchange: 'first', deadLetterRoutingKey: 'dead' });
  broker.declareQueue('parked');
  broker.declareExchange('first', 'topic');
  broker.declareExchange('second', 'direct', { alternateExchange: 'last' });
  broker.declareExchange('last', 'headers');
  broker.bindExchange('second', 'first', '#');
  broker.bindExchange('first', 'second', 'dead');
  broker.bindQueue('parked', 'last', '', { kind: 'order' });
  expect(found(broker)).toEqual(['dead-letter-lost DeadLetterKeyUnbound']);
  broker.unbindExchange('first', 'second', 'dead');
  expect(found(broker)).toEqual([]);
});

test('the default exchange needs a queue of the name in the key', ({ broker }) => {
  broker.declareQueue('orders', { deadLetterExchange: '', deadLetterRoutingKey: 'parked' });
  expect(audit(broker)[0].message).toContain("to the default exchange with the key 'parked'");
  broker.declareQueue('parked');
  expect(found(broker)).toEqual([]);
});

test('policies count, in every vhost, on a broker with no history', () => {
  const broker = newBroker();
  broker.addVhost('shop');
  broker.declareExchange('dlx', 'fanout');
  broker.vhost('shop').declareQueue('orders');
  broker.setPolicy('dead', { vhost: 'shop', pattern: '^orders$', definition: { 'dead-letter-exchange': 'dlx' } });
  expect(audit(broker)).toMatchObject([
    { rule: 'dead-letter-lost', vhost: 'shop', queue: 'orders' },
    { rule: 'unused', level: 'advice', vhost: '/', exchange: 'dlx' },
  ]);
});

test('an exchange is unused while it leads to no queue, or its alternate is missing', ({ broker }) => {
  broker.declareExchange('front', 'topic');
  broker.declareExchange('back', 'topic', { alternateExchange: 'rest' });
  broker.bindExchange('back', 'front', '#');
  expect(found(broker)).toEqual(['unused ExchangeUnbound', 'unused AlternateMissing']);
  broker.declareExchange('rest', 'fanout');
  broker.declareQueue('rest');
  broker.bindQueue('rest', 'rest', '');
  expect(found(broker)).toEqual([]);
});

test('an exchange whose subscribers have left is not blamed for that', ({ broker }) => {
  broker.declareExchange('news', 'direct');
  broker.declareQueue('orders', { deadLetterExchange: 'news' });
  const connection = broker.connect();
  const channel = connection.channel();
  channel.bindQueue(channel.declareQueue('', { exclusive: true }).queue, 'news', 'orders');
  connection.close();
  expect(found(broker)).toEqual([]);
});

test('every queue of a large topology is listed', ({ broker }) => {
  for (let index = 0; index < 1000; index++) broker.declareQueue(`q${index}`, { deadLetterExchange: 'dlx' });
  expect(new Set(audit(broker).map(({ queue }) => queue)).size).toBe(1000);
});

test('a browser bundle can import it', async () => {
  const contents = `
    import { Broker } from 'leveret';
    import { audit } from 'leveret/testing';
    const broker = new Broker({ clock: 'manual' });
    broker.declareExchange('shop', 'topic');
    report(audit(broker)[0].rule);`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, platform: 'browser', write: false });
  const rules = [];
  const web = { atob, crypto, Event, EventTarget, performance, queueMicrotask, setTimeout, TextDecoder, TextEncoder };
  runInNewContext(outputFiles[0].text, { ...web, report: (rule) => rules.push(rule) });
  expect(rules).toEqual(['unused']);
});
