// The broker under the soak, on a store. Each function gives `{ urls, status(), stop() }`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';

const PORTS = { port: 0, stompPort: 0, mqttPort: 0, webStompPort: 0, webMqttPort: 0 };

/** What is published to `amq.topic` by one of these keys reaches one queue. `device` is that of an MQTT session. */
export const KEYS = ['classic', 'quorum', 'device'];
export const TTL = 200;

function declare(broker) {
  const definition = { 'message-ttl': TTL, 'dead-letter-exchange': 'amq.fanout' };
  broker.setPolicy('brief', { pattern: '^(classic|quorum|mqtt-)', applyTo: 'queues', definition });
  for (const type of ['classic', 'quorum']) {
    broker.declareQueue(type, { type });
    broker.bindQueue(type, 'amq.topic', type);
  }
  broker.declareQueue('dead');
  broker.bindQueue('dead', 'amq.fanout', '');
}

/** It stops in good order. It also gives the `broker` itself. */
export async function inThisProcess(directory) {
  const broker = await Broker.open(directory);
  declare(broker);
  const { url, stompUrl, mqttUrl, webStompUrl, webMqttUrl } = await listen(broker, PORTS);
  async function status() {
    // Buffers are freed a turn after they are collected.
    globalThis.gc();
    await setImmediate();
    globalThis.gc();
    const { rss, heapUsed, external } = process.memoryUsage();
    const { ready, unacked, memoryUsed } = broker.inspect('totals');
    const connections = broker.inspect('connections').length;
    return { rss, live: heapUsed + external, held: { ready, unacked, memoryUsed, connections } };
  }
  return { broker, urls: { url, stompUrl, mqttUrl, webStompUrl, webMqttUrl }, status, stop: () => broker.close() };
}

/** It stops by being killed. */
export async function inAnotherProcess(directory) {
  const child = fork(new URL('child.js', import.meta.url), [directory]);
  const exited = once(child, 'exit');
  const next = async () => (await once(child, 'message'))[0];
  return {
    urls: await next(),
    status: () => child.send('status') && next(),
    stop: () => child.kill('SIGKILL') && exited,
  };
}
