import { randomUUID } from 'node:crypto';
import amqplib from 'amqplib';
import { test as base, expect } from 'vitest';
import { ignore, outcome } from './helpers.js';
import { RELEASE } from './release.js';
import { startLeveret, startRabbitMQ } from './targets.js';

const { RABBITMQ_URL } = process.env;

/** A test with an empty vhost on Leveret, or on the RabbitMQ that `RABBITMQ_URL` names. */
export const test = base.extend({
  /** Leveret's `permitDeprecated`. A RabbitMQ must have been started with the same switches. */
  permitDeprecated: {},
  target: async ({ permitDeprecated }, use) => {
    const vhost = `test-${randomUUID().slice(0, 8)}`;
    const options = { rabbitmq: RELEASE, permitDeprecated };
    const target = await (RABBITMQ_URL ? startRabbitMQ(vhost, RABBITMQ_URL) : startLeveret(vhost, options));
    await use(target);
    await target.stop();
  },
  connect: async ({ target }, use) => {
    const connections = [];
    await use(async (options) => {
      const address = { hostname: '127.0.0.1', port: target.port, vhost: target.vhost, ...options };
      const connection = await amqplib.connect(address, { noDelay: true });
      connections.push(connection.on('error', ignore));
      return connection;
    });
    await Promise.allSettled(connections.map((connection) => connection.close()));
  },
  connection: async ({ connect }, use) => use(await connect()),
  /** In confirm mode, so `waitForConfirms` is the barrier after a publish. */
  channel: async ({ connection }, use) => use((await connection.createConfirmChannel()).on('error', ignore)),
  /**
   * Runs `act(channel, connection)` on a connection of its own, and gives `'accepted'` or the refusal, such as
   * `channel 404 queue.declare: NOT_FOUND - no queue 'q' in vhost 'V'`. The channel confirms unless `confirm` is false.
   */
  attempt: async ({ connect, target }, use) =>
    use(async (act, { confirm = true, ...login } = {}) => {
      const connection = await connect(login);
      const channel = await (confirm ? connection.createConfirmChannel() : connection.createChannel());
      const result = await outcome(channel, () => act(channel, connection), target.vhost);
      await connection.close().catch(ignore);
      return result;
    }),
  /** Checks a table of `[act, expected outcome]` in order, each through `attempt`. */
  outcomes: async ({ attempt }, use) =>
    use(async (table, options) => {
      for (const [act, expected] of table) expect.soft(await attempt(act, options), String(act)).toEqual(expected);
    }),
  /** Makes a user with these permissions on the vhost, and gives what `connect` and `attempt` need to log in. */
  addUser: async ({ target }, use) =>
    use(async (name, permissions, options) => {
      // Users are shared by all vhosts; with this prefix a refusal names the user `V-<name>`.
      const login = { username: `${target.vhost}-${name}`, password: 'secret' };
      await target.addUser(login.username, login.password, options);
      if (permissions) await target.setPermissions(login.username, permissions);
      return login;
    }),
});
