// Which ports the command opens, and how they are secured.
import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { FREE_PORTS, failure, PASSWORD, start } from '../command.js';
import { certificate, connect } from '../helpers.js';
import { confWith, warningsIn } from './support.js';

const withoutPorts = ({ urls }) => urls.map((url) => url.replace(/:\d+(?=\/|$)/, ''));
const keysOf = (prefix, { certFile, keyFile }) => `${prefix}.certfile = ${certFile}\n${prefix}.keyfile = ${keyFile}\n`;
const opens = (url, options) =>
  connect(url, options).then(
    () => true,
    () => false,
  );

test('the file names each listener and its address, which is loopback unless it says', async () => {
  const conf = confWith(`
    listeners.tcp.1 = 0
    listeners.tcp.2 = 127.0.0.2:0
    management.listener.port = 0
    management.listener.ip = 127.0.0.3
    stomp.listeners.tcp.default = 0
    mqtt.listeners.tcp.default = 127.0.0.4:0
    web_stomp.tcp.port = 0
    web_stomp.ws_path = /stomp
    web_mqtt.tcp.listener = 127.0.0.5:0
  `);
  const server = await start(['--config', conf]);
  expect(withoutPorts(server)).toEqual([
    'amqp://127.0.0.1',
    'amqp://127.0.0.2',
    'http://127.0.0.3',
    'stomp://127.0.0.1',
    'mqtt://127.0.0.4',
    'ws://127.0.0.1/stomp',
    'ws://127.0.0.5/ws',
  ]);
  expect(warningsIn((await server.stop()).stderr)).toEqual([]);
});

test("--port keeps the file's address, and --host takes its place with a warning", async () => {
  const flags = ['--config', confWith('listeners.tcp.default = 127.0.0.2:1'), '--port', '0', '--no-http'];
  expect(withoutPorts(await start(flags))).toEqual(['amqp://127.0.0.2']);
  const moved = await start([...flags, '--host', '127.0.0.3']);
  expect(withoutPorts(moved)).toEqual(['amqp://127.0.0.3']);
  expect(warningsIn((await moved.stop()).stderr)).toEqual([expect.stringContaining('not on 127.0.0.2 as configured')]);
});

test('each port flag turns its listener on, and no other', async () => {
  const server = await start([...FREE_PORTS, '--mqtt-port', '0', '--web-stomp-port', '0', '--web-amqp-port', '0']);
  const labels = Array.from(server.output.stdout.matchAll(/^ {2}(.*?) {2,}/gm), ([, label]) => label);
  expect(labels).toEqual(['AMQP', 'Web', 'MQTT', 'Web AMQP', 'Web STOMP']);
});

test('--stomp and --mqtt open the usual ports', async () => {
  // On an address of its own, where those ports are free.
  const { urls } = await start([...FREE_PORTS, '--host', '127.0.18.1', '--stomp', '--mqtt']);
  expect(urls.slice(2)).toEqual([
    'stomp://127.0.18.1:61613',
    'mqtt://127.0.18.1:1883',
    'ws://127.0.18.1:15674/ws',
    'ws://127.0.18.1:15675/ws',
  ]);
});

test('--allow-origin and --allow-host admit one more name each, and a refused page is logged', async () => {
  const flags = ['--web-amqp-port', '0', '--allow-origin', 'https://app.test', '--allow-host', 'rabbit.test'];
  const { urls, httpUrl, stop } = await start([...FREE_PORTS, ...flags]);
  const open = (origin) => once(new WebSocket(urls[2], { origin }), 'open');
  await open('https://app.test');
  await expect(open('https://other.test')).rejects.toThrow('403');
  const statusAs = async (host) =>
    (await once(get(`${httpUrl}/live.json`, { headers: { host } }), 'response'))[0].statusCode;
  expect([await statusAs('rabbit.test'), await statusAs('other.test')]).toEqual([200, 403]);
  expect(warningsIn((await stop()).stderr)).toEqual([
    expect.stringContaining('origin https://other.test'),
    expect.stringContaining('refused with 403'),
  ]);
});

test('--tls-port and --https-port add TLS beside the plain ports', async () => {
  const own = await certificate();
  const tls = ['--tls-cert', own.certFile, '--tls-key', own.keyFile, '--tls-port', '0', '--https-port', '0'];
  const { urls } = await start([...FREE_PORTS, ...tls]);
  expect(urls.map((url) => new URL(url).protocol)).toEqual(['amqp:', 'amqps:', 'http:', 'https:']);
  await (await connect(urls[0])).channel.assertQueue('jobs');
  expect(await (await connect(urls[1], { ca: own.cert })).channel.checkQueue('jobs')).toMatchObject({ queue: 'jobs' });
});

test('a file can ask for TLS alone, of one version, from clients with certificates', async () => {
  const [own, client] = [await certificate(PASSWORD), await certificate()];
  const conf = confWith(`
    listeners.tcp = none
    listeners.ssl.default = 0
    ${keysOf('ssl_options', own)}
    ssl_options.password = ${PASSWORD}
    ssl_options.cacertfile = ${client.certFile}
    ssl_options.verify = verify_peer
    ssl_options.versions.1 = tlsv1.3
    management.ssl.port = 0
    ${keysOf('management.ssl', client)}
  `);
  const server = await start(['--config', conf]);
  expect(withoutPorts(server)).toEqual(['amqps://127.0.0.1', 'https://127.0.0.1']);
  const known = { ca: own.cert, cert: client.cert, key: client.key };
  expect(await opens(server.url, known)).toBe(true);
  expect(await opens(server.url, { ca: own.cert })).toBe(false);
  expect(await opens(server.url, { ...known, maxVersion: 'TLSv1.2' })).toBe(false);
});

test('only the listed ciphers are used, and a certificate that is optional is not needed', async () => {
  const own = await certificate();
  const conf = confWith(`
    listeners.ssl.default = 0
    ${keysOf('ssl_options', own)}
    ssl_options.verify = verify_peer
    ssl_options.fail_if_no_peer_cert = false
    ssl_options.ciphers.1 = ECDHE-ECDSA-AES256-GCM-SHA384
  `);
  const [, url] = (await start([...FREE_PORTS, '--config', conf])).urls;
  expect(await opens(url, { ca: own.cert })).toBe(true);
  expect(await opens(url, { ca: own.cert, ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256' })).toBe(false);
});

test.for([
  ['verify = verify_peer', 'ssl_options.verify needs ssl_options.cacertfile'],
  ['verfy = verify_peer', 'ssl_options.verfy is not a key of TLS'],
  ['versions.1 = tlsv1.1', 'ssl_options.versions.1 is too old'],
  [
    'crl_check = true\nssl_options.verify = verify_peer\nssl_options.cacertfile = ca',
    'ssl_options.crl_check restricts access',
  ],
  ['certfile = missing.pem', 'cannot read'],
])('ssl_options.%j is refused', async ([line, message]) => {
  const conf = confWith(`listeners.ssl.1 = 0\nssl_options.certfile = cert.pem\nssl_options.${line}`);
  expect(await failure([...FREE_PORTS, '--config', conf])).toContain(`${conf}:3: ${message}`);
});
