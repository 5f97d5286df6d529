import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';

const test = base.extend({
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
  'delivery-limit': [-1, '1', 'delivery limit'],
  'queue-version': [2, 3, 'queue-version value'],
  overflow: ['reject-publish-dlx', 'other', 'overflow value'],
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
    for (const key of ['other', 'max-priority', 'x-max-length', 'ha-mode']) {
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
