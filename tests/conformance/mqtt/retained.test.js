import { expect } from 'vitest';
import { test, VERSIONS } from './fixtures.js';

const RETAIN = { retain: true };
const summary = ({ topic, payload, qos, retain }) => [topic, String(payload), qos, retain];

test.for(VERSIONS)('at level %i a subscriber gets the last retained message', async (protocolVersion, { mqtt }) => {
  const client = await mqtt({ protocolVersion });
  await client.publish('low', 'quiet', { ...RETAIN, qos: 0 });
  for (const payload of ['old', 'new']) await client.publish('high', payload, RETAIN);
  await client.publish('high', 'not retained');
  await client.subscribe(['high', 'low']);
  await client.subscribe('high', { qos: 0 });
  await client.publish('high', 'live', RETAIN);
  expect((await client.take(4)).map(summary)).toEqual([
    ['high', 'new', 1, true],
    ['low', 'quiet', 0, true],
    ['high', 'new', 0, true],
    ['high', 'live', 0, false],
  ]);
});

test('an empty one is delivered, and removes the one before', async ({ mqtt }) => {
  const [client, late] = [await mqtt(), await mqtt()];
  await client.subscribe('a');
  for (const payload of ['kept', '']) await client.publish('a', payload, RETAIN);
  await late.subscribe('a');
  await client.publish('a', 'end');
  expect([await client.untilEnd(), await late.untilEnd()]).toEqual([['kept', ''], []]);
});

test('a wildcard filter gets none', async ({ mqtt }) => {
  const client = await mqtt();
  await client.publish('a/b', 'kept', RETAIN);
  await client.subscribe(['a/+', '#']);
  await client.publish('a/b', 'end');
  expect(await client.untilEnd()).toEqual([]);
});

test.for([
  [0, ['kept', 'kept']],
  [1, ['kept']],
  [2, []],
])('retain handling %i, subscribed twice', async ([rh, expected], { mqtt }) => {
  const client = await mqtt({ resubscribe: false });
  await client.publish('a', 'kept', RETAIN);
  await client.subscribe('a', { rh });
  await client.subscribe('a', { rh });
  await client.publish('a', 'end');
  expect(await client.untilEnd()).toEqual(expected);
});

test('retain-as-published keeps the flag on a live message', async ({ mqtt }) => {
  const client = await mqtt();
  await client.subscribe('bridge/#', { rap: true });
  await client.subscribe('plain');
  await client.publish('bridge/a', 'x', RETAIN);
  await client.publish('bridge/a', 'x');
  await client.publish('plain', 'x', RETAIN);
  expect((await client.take(3)).map(({ retain }) => retain)).toEqual([true, false, false]);
});

test('it keeps its properties, and expires', async ({ mqtt, target }) => {
  const client = await mqtt();
  const properties = { contentType: 'text/plain', userProperties: { b: '1', a: '2' } };
  await client.publish('brief', 'x', { ...RETAIN, properties: { messageExpiryInterval: 1 } });
  await client.publish('long', 'y', { ...RETAIN, properties: { ...properties, messageExpiryInterval: 100 } });
  await target.pass(2000);
  await client.subscribe(['brief', 'long']);
  const got = await client.next();
  expect(got).toMatchObject({ topic: 'long', properties });
  expect(got.properties.messageExpiryInterval).toSatisfy((left) => left > 90 && left <= 98);
});
