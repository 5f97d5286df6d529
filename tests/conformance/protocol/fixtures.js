import { expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { Client } from './client.js';

export const test = base.extend({
  /** Gives a client that has sent nothing yet. */
  dial: async ({ target }, use) => {
    const clients = [];
    await use(() => {
      clients.push(new Client(target));
      return clients.at(-1);
    });
    for (const client of clients) client.destroy();
  },
  /** Gives a client that is logged in and has channel 1 open. */
  open: async ({ dial }, use) =>
    use(async (options) => {
      const client = dial();
      expect(await client.open(options)).toMatchObject({ name: 'connection.open-ok' });
      expect(await client.call('channel.open')).toMatchObject({ name: 'channel.open-ok' });
      return client;
    }),
  /** An open client that has declared the queue `q`. */
  client: async ({ open }, use) => {
    const client = await open();
    await client.call('queue.declare', { queue: 'q', durable: true });
    await use(client);
  },
  /** Checks a table of `[frames, expected refusal]`, all at once, since RabbitMQ waits 3 s before it hangs up. */
  refusals: async ({ open }, use) =>
    use(async (table, start = open) => {
      const found = await Promise.all(table.map(async ([frames]) => (await start()).refusal(...[frames].flat())));
      expect(found).toEqual(table.map(([, expected]) => expected));
    }),
});

export const names = (received) => received.map(({ name }) => name);
