import { expect } from 'vitest';
import { test as base } from '../fixtures.js';
import { since } from '../release.js';
import { connectTo, rawSocketTo } from './clients.js';
import * as packets from './packets.js';

export const VERSIONS = [3, 4, 5];

/** Leveret's MQTT is 4.2's under every release, so what a real 3.13 does otherwise is not asked of it. */
export const IS_OLD_PLUGIN = Boolean(process.env.RABBITMQ_URL) && !since('4.0');

const loginTo = (target, { username = 'guest', password = 'guest' } = {}) => ({
  username: `${target.vhost}:${username}`,
  password,
});

export const test = base.extend({
  /** Connects MQTT.js to the test's vhost. `login` is what `addUser` gives. */
  mqtt: async ({ target }, use) => {
    const opened = [];
    await use(async ({ login, url, ...options } = {}) => {
      const address = url ?? `mqtt://127.0.0.1:${target.mqttPort}`;
      const protocolId = options.protocolVersion === 3 ? 'MQIsdp' : 'MQTT';
      const connection = await connectTo(address, { ...loginTo(target, login), protocolId, ...options });
      opened.push(connection.client);
      return connection;
    });
    for (const client of opened) client.end(true);
  },
  /** A socket that has sent a CONNECT with these options, or nothing if there are none. */
  raw: async ({ target }, use) => {
    const opened = [];
    await use(async (options) => {
      const client = await rawSocketTo(target.mqttPort);
      opened.push(client.socket);
      if (options) {
        const [first, , code] = await client.ask(packets.connect({ ...loginTo(target), ...options }));
        expect([first, code]).toEqual([0x20, 0]);
      }
      return client;
    });
    for (const socket of opened) socket.destroy();
  },
  /** The counts of a queue, or `undefined` if there is none. */
  queue: async ({ attempt }, use) =>
    use(async (name) => {
      let found;
      await attempt(async (channel) => {
        found = await channel.checkQueue(name);
      });
      return found;
    }),
});

/** Options for a version 5 session that outlives its connection by that many seconds. */
export const lasting = (clientId, sessionExpiryInterval = 60) => ({
  clientId,
  clean: false,
  properties: { sessionExpiryInterval },
});
