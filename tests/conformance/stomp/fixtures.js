import { expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { Client } from './client.js';

/** Adds STOMP clients to a test's empty vhost. Its `channel` speaks AMQP to the same one. */
export const test = base.extend({
  /** Gives a client that has yet to log in. */
  dial: async ({ target }, use) => {
    const clients = [];
    await use(() => clients[clients.push(new Client(target)) - 1]);
    for (const client of clients) client.socket.destroy();
  },
  /** Gives a client that has logged in, with these headers besides the usual ones. */
  open: async ({ dial }, use) =>
    use(async (headers) => {
      const client = dial();
      const answer = await client.logIn(headers);
      if (answer.command !== 'CONNECTED') throw new Error(client.describe(answer));
      return client;
    }),
  client: async ({ open }, use) => use(await open()),
  /** Checks a table of `[command, headers, expected error]`, each on a connection of its own. */
  errors: async ({ open }, use) =>
    use(async (table, login) => {
      for (const [command, headers, expected] of table) {
        const client = await open(login);
        client.write(command, headers);
        expect.soft(await client.error(), `${command} ${JSON.stringify(headers)}`).toEqual(expected);
      }
    }),
  /** Whether a queue is there, locked or not. */
  exists: async ({ attempt }, use) =>
    use(async (queue) => !(await attempt((channel) => channel.checkQueue(queue))).includes('NOT_FOUND')),
});

/** RabbitMQ has only the title for a header that it cannot use. Leveret adds which, and why. */
export const UNUSABLE = expect.stringMatching(/^Processing error: (?!.*\(closed\)$)/);
