// The keys of STOMP and MQTT, and the log of their clients.
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../conformance/stomp/client.js';
import { FREE_PORTS, PASSWORD, start } from '../command.js';
import { apiAt } from '../helpers.js';
import { confWith, portOf, warningsIn } from './support.js';

const ANN = `default_user = ann\ndefault_pass = ${PASSWORD}\ndefault_vhost = shop\n`;

async function startWith(text) {
  const server = await start([...FREE_PORTS, '--config', confWith(ANN + text)]);
  return { ...server, pluginUrl: server.urls[2], api: apiAt(server.httpUrl, `ann:${PASSWORD}`) };
}

function stompClient(url) {
  const client = new Client({ stompPort: portOf(url) });
  onTestFinished(() => client.socket.destroy());
  return client;
}

async function mqttLogIn(url, options) {
  const client = await connectAsync(url, { reconnectPeriod: 0, ...options });
  onTestFinished(() => client.end(true));
  return client;
}

test("STOMP's keys say who a client with no login is", async () => {
  const { pluginUrl, api, stop } = await startWith(`
    stomp.listeners.tcp.1 = 0
    stomp.default_user = ann
    stomp.default_pass = $(default_pass)
    stomp.default_vhost = shop
    stomp.hide_server_info = true
  `);
  const client = stompClient(pluginUrl);
  const { command, headers } = await client.logIn();
  expect([command, headers.server]).toEqual(['CONNECTED', undefined]);
  expect((await api('GET connections')).body).toMatchObject([{ user: 'ann', vhost: 'shop' }]);
  expect(await stompClient(pluginUrl).logIn({ login: 'ann', passcode: `not ${PASSWORD}` })).toMatchObject({
    command: 'ERROR',
  });
  // With no content-length, the rest of a body after a NUL is read as a command.
  client.socket.write(`SEND\ndestination:/topic/a\n\nstart\0${PASSWORD}\n\n\0`);
  expect(await client.error()).toContain('Bad command');
  const { stderr } = await stop();
  expect(stderr).toMatch(/STOMP 1\.2, user 'ann', vhost 'shop'\) opened/);
  expect(warningsIn(stderr)).toEqual([
    expect.stringMatching(/^login refused for user 'ann'.*the password is wrong$/),
    expect.stringMatching(/^request refused.*Could not interpret command …$/),
  ]);
  expect(stderr).not.toContain(PASSWORD);
});

test("MQTT's keys keep anonymous clients out, and choose the vhost", async () => {
  const { pluginUrl, api, stop } = await startWith(`
    mqtt.listeners.tcp.1 = 0
    mqtt.allow_anonymous = false
    mqtt.vhost = shop
    mqtt.max_session_expiry_interval_seconds = infinity
    anonymous_login_user = ann
    anonymous_login_pass = $(default_pass)
  `);
  await expect(mqttLogIn(pluginUrl)).rejects.toThrow('Connection refused');
  const client = await mqttLogIn(pluginUrl, { username: 'ann', password: PASSWORD });
  expect((await api('GET connections')).body).toMatchObject([{ user: 'ann', vhost: 'shop' }]);
  await client.endAsync();
  const { stderr } = await stop();
  expect(stderr).toMatch(/MQTT 3\.1\.1, user 'ann', vhost 'shop'\) closed\n/);
  expect(warningsIn(stderr)).toEqual([expect.stringMatching(/refused.*anonymous.*mqtt\.allow_anonymous/)]);
});

test("RabbitMQ 3.13's keys for MQTT's anonymous user still work", async () => {
  const { pluginUrl, api } = await startWith(`
    mqtt.listeners.tcp.1 = 0
    mqtt.vhost = shop
    mqtt.default_user = ann
    mqtt.default_pass = $(default_pass)
  `);
  await mqttLogIn(pluginUrl);
  expect((await api('GET connections')).body).toMatchObject([{ user: 'ann' }]);
});
