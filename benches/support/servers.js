// The two servers, each in a process of its own, as `{ url, httpUrl, stop() }`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startRabbitMQ } from '../../scripts/rabbitmq.js';
import { root } from '../../scripts/shell.js';

export const AUTHORIZATION = { authorization: `Basic ${btoa('guest:guest')}` };

export async function leveretServer(...flags) {
  const args = [join(root, 'pkg/dist/cli.js'), '--port', '0', '--http-port', '0', '--log-level', 'error', ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = () => child.kill();
  // Even if the benchmark crashes.
  process.once('exit', kill);
  const closed = once(child, 'close').then(() => process.off('exit', kill));
  const [output] = await Promise.race([once(child.stdout, 'data'), closed]);
  const [url, httpUrl, ...otherUrls] = String(output).match(/\w+:\/\/\S+/g) ?? [];
  if (!url) throw new Error('leveret did not start');
  return { url, httpUrl, otherUrls, stop: () => kill() && closed };
}

function withManagement({ url, stop }) {
  const { hostname, port } = new URL(url);
  return { url, httpUrl: `http://${hostname}:${Number(port) + 10_000}`, stop };
}

export const newRabbitmqServer = async () => withManagement(await startRabbitMQ());

/** The one that RABBITMQ_URL names, or else a new one. */
export async function rabbitmqServer() {
  const url = process.env.RABBITMQ_URL;
  return url ? withManagement({ url, stop() {} }) : newRabbitmqServer();
}

/** Runs `measure(server)`, and stops the server whatever happens. */
export async function using(start, measure) {
  const server = await start();
  try {
    return await measure(server);
  } finally {
    await server.stop();
  }
}
