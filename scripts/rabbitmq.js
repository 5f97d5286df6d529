// A real RabbitMQ on loopback, with throw-away data: the reference for behaviour, and the peer in benchmarks.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fromCondaForge } from './conda.js';

/** The releases that conda-forge has. */
export const RELEASES = ['3.13', '4.2'];
const PLUGINS = [
  'management',
  'consistent_hash_exchange',
  'event_exchange',
  'shovel',
  'shovel_management',
  'stomp',
  'mqtt',
  'web_stomp',
  'web_mqtt',
];

/** Where a RabbitMQ with this AMQP port has its other listeners, by the names that `listen` has for them. */
export const portsOf = (port) => ({
  stompPort: port + 1000,
  mqttPort: port + 2000,
  httpPort: port + 10_000,
  webStompPort: port + 11_000,
  webMqttPort: port + 12_000,
});

/**
 * Starts a RabbitMQ (guest/guest) whose other listeners are at `portsOf` its AMQP port. `halt()` shuts it down and
 * keeps its data, `resume()` starts it again on the same data and ports, and `stop()` ends it for good.
 * `permitDeprecated` sets its `deprecated_features.permit.*` switches, and `settings` any other keys of rabbitmq.conf.
 * Callers use the one that RABBITMQ_URL names instead, when that is set.
 */
export async function startRabbitMQ({ release = '4.2', permitDeprecated = {}, settings = {} } = {}) {
  const prefix = fromCondaForge(`rabbitmq-server=${release}`, `rabbitmq-${release}`, 'bin/rabbitmq-server');
  const port = await freePort();
  const data = await mkdtemp(join(tmpdir(), 'leveret-rabbitmq-'));
  const env = await configure({ prefix, data, port, permitDeprecated, settings });
  // Left to itself, Erlang starts a port mapper that outlives it.
  const mapper = spawn('epmd', [], { env, stdio: 'ignore' });
  let server;

  // The child is a shell script; the pid file names the Erlang VM under it.
  const pid = async () => Number(await readFile(env.RABBITMQ_PID_FILE, 'utf8'));
  async function resume() {
    server = spawn('rabbitmq-server', [], { env, stdio: ['ignore', 'pipe', 'inherit'] });
    await started(server);
  }
  async function halt() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    const closed = once(server, 'close');
    process.kill(await pid());
    await closed;
  }
  async function stop() {
    await halt();
    mapper.kill();
    await rm(data, { recursive: true });
  }

  await resume().catch(async (error) => {
    await stop();
    throw error;
  });
  return { url: `amqp://127.0.0.1:${port}`, port, ...portsOf(port), pid, halt, resume, stop };
}

/** Writes the settings into `data`, and returns the environment that points RabbitMQ at them. */
async function configure({ prefix, data, port, permitDeprecated, settings }) {
  const switches = Object.entries(permitDeprecated).map(([name, on]) => `deprecated_features.permit.${name} = ${on}\n`);
  const others = Object.entries(settings).map(([key, value]) => `${key} = ${value}\n`);
  const { stompPort, mqttPort, httpPort, webStompPort, webMqttPort } = portsOf(port);
  await writeFile(join(data, 'plugins'), `[${PLUGINS.map((name) => `rabbitmq_${name}`)}].`);
  await writeFile(
    join(data, 'rabbitmq.conf'),
    `listeners.tcp.default = 127.0.0.1:${port}
management.tcp.ip = 127.0.0.1
management.tcp.port = ${httpPort}
stomp.listeners.tcp.default = 127.0.0.1:${stompPort}
mqtt.listeners.tcp.default = 127.0.0.1:${mqttPort}
web_stomp.tcp.ip = 127.0.0.1
web_stomp.tcp.port = ${webStompPort}
web_mqtt.tcp.ip = 127.0.0.1
web_mqtt.tcp.port = ${webMqttPort}
distribution.listener.interface = 127.0.0.1
${[...switches, ...others].join('')}`,
  );
  return {
    ...process.env,
    PATH: `${join(prefix, 'bin')}${delimiter}${process.env.PATH}`,
    HOME: data,
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: await freePort(),
    RABBITMQ_DIST_PORT: await freePort(),
    RABBITMQ_NODENAME: `leveret${port}@localhost`,
    RABBITMQ_CONFIG_FILE: join(data, 'rabbitmq.conf'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(data, 'plugins'),
    RABBITMQ_MNESIA_BASE: join(data, 'db'),
    RABBITMQ_LOG_BASE: join(data, 'log'),
    RABBITMQ_PID_FILE: join(data, 'pid'),
  };
}

function started(server) {
  return new Promise((resolve, reject) => {
    let output = '';
    server.stdout.on('data', (text) => {
      output += text;
      if (/completed with \d+ plugins/.test(output)) resolve();
    });
    server.on('error', reject).on('close', () => reject(new Error(`RabbitMQ did not start:\n${output}`)));
  });
}

/** A free port whose `portsOf` are free too. All lie below those that the system hands to outgoing sockets. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 20_000);
    const areFree = await Promise.all([port, ...Object.values(portsOf(port))].map(isFree));
    if (areFree.every(Boolean)) return port;
  }
}

function isFree(port) {
  return new Promise((resolve, reject) => {
    const probe = createServer();
    probe.on('error', (error) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}
