// RabbitMQ's `deprecated_features.permit.*` switches.
import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { bodies, collect, ignore, stock } from '../helpers.js';
import { since } from '../release.js';
import { ALL_DENIED } from '../targets.js';
import { declare } from './helpers.js';

const { RABBITMQ_URL, RABBITMQ_DENIES_ALL } = process.env;

function whyNot(feature) {
  const reason = since('4.3')
    ? 'By default, this feature is not permitted anymore.\nThe feature will be removed from a future major RabbitMQ ' +
      'version, regardless of the configuration; actual version to be determined.\nTo continue using this feature'
    : 'Its use is not permitted per the configuration (overriding the default, which is permitted):\n' +
      `    "deprecated_features.permit.${feature} = false"\nIts use will not be permitted by default in a future minor`;
  const text = `INTERNAL_ERROR - Feature \`${feature}\` is deprecated.\n${reason}`;
  return `connection 541 queue.declare: ${text.slice(0, 252)}...`;
}

// A real RabbitMQ has the switches that it was started with.
const settings = [
  ['as the release has them', {}, !since('4.3'), !RABBITMQ_DENIES_ALL],
  ['all denied', ALL_DENIED, false, Boolean(RABBITMQ_DENIES_ALL)],
  ['all permitted', Object.fromEntries(Object.keys(ALL_DENIED).map((name) => [name, true])), true, false],
].filter(([, , , isReal]) => !RABBITMQ_URL || isReal);

describe.each(settings)('with deprecated features %s', (_, permitDeprecated, isPermitted) => {
  const test = base.extend({ permitDeprecated });
  const unless = (refusal) => (isPermitted ? 'accepted' : refusal);

  test('a queue that is neither durable nor exclusive', async ({ channel, attempt, outcomes }) => {
    await channel.assertQueue('old');
    const transient = { durable: false };
    const refusal = whyNot('transient_nonexcl_queues');
    await outcomes([
      [(c) => c.assertQueue('q', transient), unless(refusal)],
      [(c) => c.assertQueue('', { ...transient, autoDelete: true }), unless(refusal)],
      [(c) => c.assertQueue('', { ...transient, exclusive: true }), 'accepted'],
      [(c) => c.assertExchange('x', 'direct', transient), 'accepted'],
      [(c) => c.assertQueue('old', transient), expect.stringContaining("inequivalent arg 'durable'")],
      [(c) => c.assertQueue('bad', { ...transient, maxLength: -1 }), expect.stringContaining('value_negative')],
    ]);
    for (const type of ['quorum', 'stream']) {
      expect(await attempt((c) => declare(c, type, type, {}, transient))).toContain(
        isPermitted ? "invalid property 'non-durable'" : refusal,
      );
    }
  });

  test('a prefetch for the whole channel, which is otherwise one for each consumer', async ({ channel, attempt }) => {
    await stock(channel, 'q', 'abc');
    await channel.prefetch(1, true);
    const consumers = [await collect(channel, 'q'), await collect(channel, 'q')];
    expect([bodies(await consumers[0].rest()), bodies(await consumers[1].rest())]).toEqual([
      ['a'],
      isPermitted ? [] : ['b'],
    ]);

    await declare(channel, 'quorum', 'quorum');
    expect(await attempt((c) => c.prefetch(1, true).then(() => c.consume('quorum', ignore)))).toContain(
      isPermitted ? 'does not support global qos' : 'accepted',
    );
  });

  test('a master locator, which 3.13 has no switch for', async ({ target, attempt }) => {
    const locating = (c) => c.assertQueue('q', { arguments: { 'x-queue-master-locator': 'random' } });
    const policy = target.setPolicy('p', { pattern: '^$', definition: { 'queue-master-locator': 'random' } });
    if (isPermitted || !since('4.0')) {
      await policy;
      expect(await attempt(locating)).toBe('accepted');
    } else {
      await expect(policy).rejects.toThrow('use of deprecated queue-master-locator argument is not permitted');
      expect(await attempt(locating)).toBe(whyNot('queue_master_locator'));
    }
  });

  test('mirroring, which no switch brings back after 3.13', async ({ target }) => {
    const policy = target
      .setPolicy('p', { pattern: '^$', definition: { 'ha-mode': 'all' } })
      .then(() => 'accepted', String);
    expect(await policy).toContain(
      since('4.0') ? 'not recognised' : unless('Classic mirrored queues are deprecated.\nTheir use is not permitted'),
    );
  });
});
