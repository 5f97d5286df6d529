import { describe, expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { declare, failed } from './helpers.js';

describe.each(['quorum', 'stream'])('in a vhost whose default queue type is %s', (type) => {
  const test = base.extend({
    permitDeprecated: { transient_nonexcl_queues: true },
    inVhost: async ({ target, attempt }, use) => {
      const vhost = `${target.vhost}-${type}`;
      await target.addVhost(vhost, { defaultQueueType: type });
      await use((act) => attempt(act, { vhost }));
    },
  });

  test('a plain declare means that type, and follows its rules', async ({ inVhost }) => {
    expect(await inVhost((channel) => channel.assertQueue('q'))).toBe('accepted');
    expect(await inVhost((channel) => declare(channel, 'q', type))).toBe('accepted');
    expect(await inVhost((channel) => declare(channel, 'q', 'classic'))).toContain(
      `received 'classic' but current is '${type}'`,
    );
    expect(await inVhost((channel) => channel.assertQueue('other', { maxPriority: 5 }))).toContain(
      `of queue type rabbit_${type}_queue`,
    );
    expect(await inVhost((channel) => channel.assertQueue(''))).toBe(
      failed('queue.declare', `Cannot declare a server-named queue for type rabbit_${type}_queue`),
    );
  });

  test('a queue that could not be of that type is classic', async ({ inVhost }) => {
    for (const options of [{ durable: false }, { exclusive: true }, { autoDelete: true }]) {
      const declareTwice = async (channel) => {
        const { queue } = await channel.assertQueue(`q ${Object.keys(options)}`, options);
        await declare(channel, queue, 'classic', {}, options);
        await channel.assertQueue('', options);
      };
      expect(await inVhost(declareTwice)).toBe('accepted');
    }
  });

  test('a classic queue must say so on every declare', async ({ inVhost }) => {
    expect(await inVhost((channel) => declare(channel, 'q', 'classic'))).toBe('accepted');
    expect(await inVhost((channel) => channel.assertQueue('q'))).toContain(
      `received '${type}' but current is 'classic'`,
    );
  });
});
