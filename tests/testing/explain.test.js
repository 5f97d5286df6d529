import { expect, test } from 'vitest';
import { newBroker } from './support.js';

function reasonFor(exchange, bindingKey, key, args, headers) {
  const broker = newBroker();
  broker.declareQueue('orders');
  broker.bindQueue('orders', exchange, bindingKey, args);
  return broker.explain(exchange, key, { headers }).steps[0].reason;
}

test('near misses are put into words', () => {
  const all = { 'x-match': 'all', region: 'eu', size: 2 };
  expect([
    reasonFor('amq.topic', 'order.*', 'order.eu.placed'),
    reasonFor('amq.topic', 'order.*', 'order'),
    reasonFor('amq.topic', 'order.#', 'orders.placed'),
    reasonFor('amq.topic', '#.placed', 'order.paid'),
    reasonFor('amq.topic', 'order*', 'orders'),
    reasonFor('amq.direct', 'order.*', 'order.placed'),
    reasonFor('amq.headers', '', '', all, { region: 'eu' }),
    reasonFor('amq.headers', '', '', all, { region: 'eu', size: '2' }),
  ]).toMatchInlineSnapshot(`
    [
      "\`order.*\` takes one word after \`order\`; this key has two",
      "\`order.*\` takes one word after \`order\`; this key has zero",
      "\`order.#\` wants \`order\` as word 1; this key has \`orders\`",
      "\`#.placed\` wants \`placed\` to end the key; this key is \`order.paid\`",
      "\`order*\` wants \`order*\` as word 1; this key has \`orders\`",
      "\`order.*\` is not \`order.placed\`: a direct exchange has no wildcards",
      "it needs all of its headers, but \`size\` is missing",
      "it needs all of its headers, but \`size\` is of type longstr, not byte",
    ]
  `);
});

test('a route is shown hop by hop, and nothing is published', () => {
  const broker = newBroker({ history: true });
  broker.declareExchange('shop', 'topic');
  broker.declareExchange('billing', 'direct', { alternateExchange: 'amq.fanout' });
  for (const queue of ['refunds', 'strays']) broker.declareQueue(queue);
  broker.bindExchange('billing', 'shop', 'order.#');
  broker.bindQueue('refunds', 'billing', 'order.refunded');
  broker.bindQueue('strays', 'amq.fanout');
  expect(String(broker.explain('shop', 'order.placed'))).toMatchInlineSnapshot(`
    "Key 'order.placed' on exchange 'shop' reaches queue 'strays'.
      exchange 'shop'
        ✓ exchange 'billing': \`order.#\` matches the key
      exchange 'billing'
        ✗ queue 'refunds': \`order.refunded\` is not \`order.placed\`
        ✓ exchange 'amq.fanout': no binding matched, and this is the alternate exchange
      exchange 'amq.fanout'
        ✓ queue 'strays': a fanout exchange sends to every binding"
  `);
  expect(String(broker.explain('', 'refund'))).toContain('no queue is named `refund`');
  expect(() => broker.explain('shops', 'key')).toThrow("no exchange 'shops'");
  expect(broker.history()).toEqual([]);
});

test('it agrees with publishing for every short pattern and key', () => {
  const phrases = (words, length) =>
    length === 0 ? [[]] : [[], ...phrases(words, length - 1).flatMap((rest) => words.map((word) => [word, ...rest]))];
  const broker = newBroker({ history: 1 });
  for (const pattern of phrases(['a', '', '*', '#'], 3).map((words) => words.join('.'))) {
    broker.declareQueue(`q:${pattern}`);
    broker.bindQueue(`q:${pattern}`, 'amq.topic', pattern);
  }
  for (const key of phrases(['a', 'b', ''], 4).map((words) => words.join('.'))) {
    const { queues, steps } = broker.explain('amq.topic', key);
    broker.publish('amq.topic', key, '');
    expect(queues.toSorted()).toEqual(broker.history()[0].queues.toSorted());
    expect(steps.filter(({ matched }) => matched)).toHaveLength(queues.length);
    expect(steps.filter(({ reason }) => !reason)).toEqual([]);
  }
});
