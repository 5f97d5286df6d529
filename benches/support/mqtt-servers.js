// The MQTT brokers, each in a process of its own and with nothing stored, as `{ port, pid, stop() }`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromCondaForge } from '../../scripts/conda.js';
import { freePort, startRabbitMQ } from '../../scripts/rabbitmq.js';
import { root } from '../../scripts/shell.js';

/** How many QoS 1 messages a subscriber may have to acknowledge, where a broker needs a number. */
const IN_FLIGHT = 1000;

/** Resolves once the program has printed that it is `running`. */
async function launch(port, program, args) {
  const child = spawn(program, args, { cwd: root, stdio: ['ignore', 'ignore', 'pipe'] });
  const kill = () => child.kill();
  // Even if the benchmark crashes.
  process.once('exit', kill);
  const closed = once(child, 'close').then(() => process.off('exit', kill));
  await new Promise((resolve, reject) => {
    let output = '';
    child.stderr.on('data', (text) => {
      output += text;
      if (output.includes('running')) resolve();
    });
    closed.then(() => reject(new Error(`${program} did not start:\n${output}`)));
  });
  return { port, pid: child.pid, stop: () => kill() && closed };
}

async function inNode(main, ...args) {
  const port = await freePort();
  const source = `await (${main})(${port}, ...${JSON.stringify(args)}); console.error('running');`;
  return launch(port, process.execPath, ['--input-type=module', '-e', source]);
}

async function leveret(mqttPort, mqtt) {
  const [{ Broker }, { listen }] = [await import('leveret'), await import('leveret/node')];
  await listen(new Broker({ mqtt }), { port: false, mqttPort });
}

async function aedes(port, noDelay) {
  const [{ Aedes }, { createServer }] = [await import('aedes'), await import('node:net')];
  const { handle } = await Aedes.createBroker({ concurrency: 1000 });
  await new Promise((resolve) => createServer({ noDelay }, handle).listen(port, '127.0.0.1', resolve));
}

async function mosquitto(noDelay) {
  const program = 'sbin/mosquitto';
  const [prefix, port] = [fromCondaForge('mosquitto', 'leveret-mosquitto', program), await freePort()];
  const directory = mkdtempSync(join(tmpdir(), 'leveret-mosquitto-'));
  const config = join(directory, 'mosquitto.conf');
  writeFileSync(
    config,
    `listener ${port} 127.0.0.1
allow_anonymous true
connection_messages false
max_inflight_messages ${IN_FLIGHT}
max_queued_messages 0
set_tcp_nodelay ${noDelay}
`,
  );
  return launch(port, join(prefix, program), ['-c', config]).finally(() => rmSync(directory, { recursive: true }));
}

async function rabbitmq() {
  const settings = { 'mqtt.prefetch': IN_FLIGHT, 'mqtt.mailbox_soft_limit': 0 };
  const { mqttPort, pid, stop } = await startRabbitMQ({ settings });
  return { port: mqttPort, pid: await pid(), stop };
}

/** The ways to start each. Nagle's algorithm helps a broker that writes each packet by itself, but costs it latency. */
export const BROKERS = {
  Leveret: [() => inNode(leveret, { prefetch: IN_FLIGHT })],
  'Leveret, defaults': [() => inNode(leveret, {})],
  Mosquitto: [true, false].map((noDelay) => () => mosquitto(noDelay)),
  aedes: [true, false].map((noDelay) => () => inNode(aedes, noDelay)),
  RabbitMQ: [rabbitmq],
};
