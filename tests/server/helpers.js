import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { generate } from 'selfsigned';
import { onTestFinished, vi } from 'vitest';
import { Client } from '../conformance/protocol/client.js';

export const ignore = () => {};
export const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };

export const range = (length) => Array.from({ length }, (_, index) => index);

/** Waits for something that happens in another process, or behind a socket. */
export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

export function temporaryDirectory(atEnd = onTestFinished) {
  const directory = mkdtempSync(join(tmpdir(), 'leveret-server-'));
  atEnd(() => rmSync(directory, { recursive: true }));
  return directory;
}

export function newBroker(options) {
  const broker = new Broker(options);
  onTestFinished(() => broker.close());
  return broker;
}

/** A broker with both its ports open, until the test ends. */
export async function serve(broker = newBroker(), options) {
  const server = await listen(broker, { port: 0, httpPort: 0, ...options });
  return { ...server, broker, api: apiAt(server.httpUrl) };
}

/** Gives `api('PUT queues/v/q', body)`, which resolves with `{ status, headers, body }`. */
export function apiAt(httpUrl, login = 'guest:guest') {
  return async (line, body, headers) => {
    const [method, path] = line.split(' ');
    const response = await fetch(`${httpUrl}/api/${path}`, {
      method,
      headers: { authorization: basic(login), 'content-type': 'application/json', ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  };
}

export const basic = (login) => `Basic ${Buffer.from(login).toString('base64')}`;

/** An amqplib connection and a confirm channel on it, until the test ends. */
export async function connect(url, options) {
  const connection = (await amqplib.connect(url, { noDelay: true, ...options })).on('error', ignore);
  onTestFinished(() => void connection.close().catch(ignore));
  const closed = new Promise((resolve) => connection.on('close', resolve));
  return { connection, closed, channel: (await connection.createConfirmChannel()).on('error', ignore) };
}

/** A client that reads only when asked to. */
export function rawClient(port) {
  const client = new Client({ port, vhost: '/' });
  onTestFinished(() => client.destroy());
  return client;
}

/** A new self-signed certificate for 127.0.0.1: its paths, and its contents. */
export async function certificate(passphrase, atEnd) {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const options = { keyType: 'ec', algorithm: 'sha256', extensions, passphrase };
  const { cert, private: key } = await generate([{ name: 'commonName', value: randomUUID() }], options);
  const directory = temporaryDirectory(atEnd);
  const [certFile, keyFile] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  writeFileSync(certFile, cert);
  writeFileSync(keyFile, key);
  return { certFile, keyFile, cert, key };
}
