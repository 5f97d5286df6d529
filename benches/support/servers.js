// The two servers, each in a process of its own, as `{ url, httpUrl, stop() }`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startRabbitMQ } from '../../scripts/rabbitmq.js';
import { root } from '../../scripts/shell.js';

export const AUTHORIZATION = { authorization: `Basic ${btoa('guest:guest')}` };

export async function leveretServer(...flags) {
  const args = [join(root, 'pkg/dist/cli.js'), '--port', '0', '--http-port', '0', ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = () => child.kill();
  // Even if the benchmark crashes.
  process.once('exit', kill);
  const closed = once(child, 'close').then(() => process.off('exit', kill));
  const [output] = await Promise.race([once(child.stdout, 'data'), closed]);
  const [url, httpUrl] = String(output).match(/\w+:\/\/\S+/g) ?? [];
  if (!url) throw new Error('leveret did not start');
  return { url, httpUrl, stop: () => kill() && closed };
}

/** The one that RABBITMQ_URL names, or else a new one. */
export async function rabbitmqServer() {
  const { url, stop } = process.env.RABBITMQ_URL ? { url: process.env.RABBITMQ_URL, stop() {} } : await startRabbitMQ();
  const { hostname, port } = new URL(url);
  return { url, httpUrl: `http://${hostname}:${Number(port) + 10_000}`, stop };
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

/** Calls the management API, and gives the reply's text. */
export async function api({ httpUrl }, method, path, body) {
  const headers = { ...AUTHORIZATION, 'content-type': 'application/json' };
  const response = await fetch(`${httpUrl}/api/${path}`, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
  return response.text();
}
