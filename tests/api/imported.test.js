import { expect } from 'vitest';
import { test } from './fixtures.js';

const names = (broker) => broker.inspect('queues').map(({ name }) => name);
const bindings = (broker) => broker.inspect('bindings').filter(({ source }) => source === 'amq.headers');

test.for([1, -1, 200, 70_000, 2 ** 31, 2 ** 40, 1.5, [1, { deep: 300 }]].map((n) => ({ n })))(
  'an imported binding with %j is the one that the methods mean',
  (args, { broker }) => {
    const binding = { source: 'amq.headers', destination: 'q', destination_type: 'queue', routing_key: '' };
    broker.importDefinitions(JSON.stringify({ bindings: [{ ...binding, arguments: args }] }));
    broker.bindQueue('q', 'amq.headers', '', args);
    expect(bindings(broker)).toHaveLength(1);
    broker.unbindQueue('q', 'amq.headers', '', args);
    expect(bindings(broker)).toEqual([]);
  },
);

test('an imported queue with a newline in its name can be deleted', ({ broker }) => {
  broker.importDefinitions({ queues: [{ name: 'two\nlines' }] });
  expect(names(broker)).toContain('two\nlines');
  broker.deleteQueue('two\nlines');
  expect(names(broker)).toEqual(['q']);
});
