import { expect } from 'vitest';
import { expectRefusal, queueInfo, test } from './fixtures.js';

/** A matcher that backtracks freely tries every way of splitting this name before it gives up at the colon. */
const NESTED = '^([a-z0-9]+[._-]?)+$';
const NAME = 'replies.3f2b8c1e9d4a47f0b6c5d8e7a1b2c3d4.worker';
const NEAR_MISS = `${NAME}:1`;

const permit = (broker, pattern) => broker.setPermissions('ann', '/', { configure: pattern, write: '', read: '' });
const limit = (broker, pattern) => broker.setPolicy('short', { pattern, definition: { 'max-length': 1 } });

test('a permission with nested repetition decides a near miss', ({ broker }) => {
  broker.addUser('ann', 'secret');
  permit(broker, NESTED);
  const channel = broker.connect({ username: 'ann', password: 'secret' }).channel();
  expect(channel.declareQueue(NAME).queue).toBe(NAME);
  expectRefusal(() => channel.declareQueue(NEAR_MISS), 403);
});

test('so does a policy', ({ broker }) => {
  for (const name of [NAME, NEAR_MISS]) broker.declareQueue(name);
  limit(broker, NESTED);
  expect([queueInfo(broker, NAME).policy, queueInfo(broker, NEAR_MISS).policy]).toEqual(['short', null]);
});

test('a pattern that is too large to write out is refused, and changes nothing', ({ broker }) => {
  broker.addUser('ann', 'secret');
  const before = broker.exportDefinitions();
  for (const set of [permit, limit]) expectRefusal(() => set(broker, '(a|){99999999}'), 406, 'too large');
  expect(broker.exportDefinitions()).toEqual(before);
});
