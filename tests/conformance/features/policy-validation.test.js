import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { since } from '../release.js';

const test = base.extend({
  permitDeprecated: { queue_master_locator: true },
  /** Sets a policy, and gives `'accepted'` or the reason why not. */
  setting: async ({ target }, use) =>
    use(async (definition, options) => {
      try {
        await target.setPolicy('p', { pattern: '^nothing$', definition, ...options });
        return 'accepted';
      } catch (error) {
        return error.message;
      }
    }),
});

/** Each key: a good value, a bad one, and what the refusal calls it. */
const OPERATOR_KEYS = {
  expires: [1, 0, 'queue expiry'],
  'message-ttl': [0, -1, 'message TTL'],
  'max-length': [0, '1', 'maximum length'],
  'max-length-bytes': [0, 1.5, 'maximum length in bytes'],
  'max-in-memory-length': [0, -1, 'maximum memory in bytes'],
  'max-in-memory-bytes': [0, -1, 'maximum memory in bytes'],
  'delivery-limit': since('4.0') ? [-1, '1', 'delivery limit'] : [0, -1, 'delivery limit'],
  'queue-version': [2, 3, 'queue-version value'],
  overflow: ['reject-publish-dlx', 'other', 'overflow value'],
  'target-group-size': [1, 0, 'qq target count value'],
  ...(since('4.0') && { 'queue-master-locator': ['min-masters', 'other', 'master locator'] }),
  ...(since('4.3') && {
    'delayed-retry-type': ['disabled', 'other', 'delayed retry type. Must be one of: all, failed, returned, disabled'],
    'delayed-retry-min': [1, 0, 'delayed retry minimum delay. Must be a positive integer'],
    'delayed-retry-max': [1, 0, 'delayed retry maximum delay. Must be a positive integer'],
  }),
};
const USER_KEYS = {
  'alternate-exchange': ['x', 1, 'alternate exchange name'],
  'consumer-timeout': [0, -1, 'consumer timeout'],
  'dead-letter-exchange': ['', true, 'dead letter exchange name'],
  'dead-letter-routing-key': ['k', 1, 'dead letter routing key'],
  'dead-letter-strategy': ['at-least-once', 'other', 'dead letter strategy'],
  'queue-mode': ['lazy', 'other', 'queue-mode value'],
  'max-age': ['1D', '1d', 'max age'],
  'queue-leader-locator': ['balanced', 'other', 'queue leader locator value'],
  'initial-cluster-size': [0, -1, 'cluster size'],
  'stream-max-segment-size-bytes': [3_000_000_000, 3_000_000_001, 'segment size'],
  'stream-filter-size-bytes': [16, 15, 'filter size. Valid range is 16-255'],
  ...(since('4.3') && { 'consumer-disconnected-timeout': [0, -1, 'consumer disconnected timeout'] }),
};

const shown = (value) => (typeof value === 'string' ? `<<"${value}">>` : value);
const unrecognised = (key, value) => `[{${shown(key)},${shown(value)}}] are not recognised policy settings`;

describe.each([
  ['a policy', {}, { ...OPERATOR_KEYS, ...USER_KEYS }],
  ['an operator policy', { operator: true }, OPERATOR_KEYS],
])('%s', (_, kind, keys) => {
  test('checks the value of each key', async ({ setting }) => {
    for (const [key, [good, bad, noun]] of Object.entries(keys)) {
      expect(await setting({ [key]: good }, kind), key).toBe('accepted');
      expect(await setting({ [key]: bad }, kind)).toContain(`${shown(bad)} is not a valid ${noun}`);
    }
  });

  test('needs known keys, a pattern, a target and a numeric priority', async ({ setting }) => {
    const valid = { 'max-length': 1 };
    expect(await setting({}, kind)).toContain('no policy provided');
    for (const key of ['other', 'max-priority', 'x-max-length', since('4.3') ? 'ha-mode' : 'delayed-retry-min']) {
      expect(await setting({ ...valid, [key]: 1 }, kind)).toContain(unrecognised(key, 1));
    }
    expect(await setting(valid, { ...kind, pattern: '(' })).toContain('pattern should be regular expression');
    expect(await setting(valid, { ...kind, applyTo: 'other' })).toContain("apply-to 'other' unrecognised");
    expect(await setting(valid, { ...kind, priority: 'high' })).toMatch(/priority (should|must) be a number/);
    expect(await setting({ 'target-group-size': 3 }, { ...kind, priority: -1 })).toBe('accepted');
  });
});

test('an operator policy takes only limits', async ({ setting }) => {
  for (const [key, [good]] of Object.entries(USER_KEYS)) {
    expect(await setting({ [key]: good }, { operator: true })).toContain('are not recognised policy settings');
  }
});

test.runIf(since('4.3'))('delayed retry needs a least delay, and no lower most', async ({ setting }) => {
  expect(await setting({ 'delayed-retry-type': 'all' })).toContain(
    'delayed-retry-min is required when delayed-retry-type is all',
  );
  expect(await setting({ 'delayed-retry-min': 2, 'delayed-retry-max': 1 })).toContain(
    'delayed-retry-max (1) must not be smaller than delayed-retry-min (2)',
  );
});

test('mirroring is set by policy, until 4.0', async ({ setting }) => {
  const all = { 'ha-mode': 'all' };
  if (since('4.0')) return expect(await setting(all)).toContain(unrecognised('ha-mode', 'all'));
  const promotion = (key) => `${key} must be "always" or "when-synced", got 1`;
  const outcomes = [
    [{ ...all, 'ha-sync-mode': 'automatic', 'ha-sync-batch-size': 1, 'ha-promote-on-failure': 'always' }, 'accepted'],
    [{ 'ha-mode': 'exactly', 'ha-params': 1, 'ha-promote-on-shutdown': 'when-synced' }, 'accepted'],
    [{ 'ha-mode': 'nodes', 'ha-params': ['a@b'] }, 'accepted'],
    [{ 'ha-mode': 'other' }, '<<"other">> is not a valid ha-mode value'],
    [{ 'ha-params': 1 }, 'ha-mode must be specified to specify ha-params, ha-sync-mode or ha-promote-on-shutdown'],
    [{ ...all, 'ha-params': 1 }, 'ha-mode="all" does not take parameters'],
    [{ 'ha-mode': 'exactly' }, 'ha-mode="exactly" takes an integer, none given'],
    [{ 'ha-mode': 'nodes', 'ha-params': 1 }, 'ha-mode="nodes" takes a list, 1 given'],
    [{ 'ha-mode': 'nodes', 'ha-params': [] }, 'ha-mode="nodes" list must be non-empty'],
    [{ 'ha-mode': 'nodes', 'ha-params': ['a', 1] }, 'ha-mode="nodes" takes a list of strings, [1] was not a string'],
    [{ ...all, 'ha-sync-mode': 1 }, 'ha-sync-mode must be "manual" or "automatic", got 1'],
    [{ ...all, 'ha-sync-batch-size': 0 }, 'ha-sync-batch-size takes an integer greater than 0, 0 given'],
    [{ ...all, 'ha-promote-on-shutdown': 1 }, promotion('ha-promote-on-shutdown')],
    [{ ...all, 'ha-promote-on-failure': 1 }, promotion('ha-promote-on-failure')],
    [{ 'queue-master-locator': 'min-masters' }, 'accepted'],
    [{ 'queue-master-locator': 'balanced' }, '<<"balanced">> invalid queue-master-locator value'],
  ];
  for (const [definition, outcome] of outcomes) expect.soft(await setting(definition)).toContain(outcome);
  expect(await setting(all, { operator: true })).toBe('accepted');
});
