// The two brokers that the suite runs on, behind one shape. Each `start` gives an empty vhost.
import { setTimeout as sleep } from 'node:timers/promises';
import { portsOf } from '../../scripts/rabbitmq.js';

/** `options` are the `Broker`'s. */
export async function startLeveret(vhost, options) {
  const { Broker } = await import('leveret');
  const { listen } = await import('leveret/node');
  const broker = new Broker({ clock: 'manual', ...options });
  const server = await listen(broker, { port: 0, stompPort: 0, webStompPort: 0, mqttPort: 0, webMqttPort: 0 });
  const addVhost = async (name, settings) => {
    broker.addVhost(name, settings);
    broker.setPermissions('guest', name, { configure: '.*', write: '.*', read: '.*' });
  };
  await addVhost(vhost);
  return {
    vhost,
    port: server.port,
    stompPort: server.stompPort,
    webStompPort: server.webStompPort,
    mqttPort: server.mqttPort,
    webMqttPort: server.webMqttPort,
    now: () => broker.now(),
    pass: (ms) => broker.advance(ms),
    addVhost,
    deleteVhost: async (name) => broker.deleteVhost(name),
    addUser: async (name, password, options) => broker.addUser(name, password, options),
    deleteUser: async (name) => broker.deleteUser(name),
    setPermissions: async (user, permissions) => broker.setPermissions(user, vhost, permissions),
    setTopicPermissions: async (user, permissions) => broker.setTopicPermissions(user, vhost, permissions),
    setPolicy: async (name, policy) => broker.setPolicy(name, { ...policy, vhost }),
    async clearPolicy(name, options) {
      try {
        broker.clearPolicy(name, { ...options, vhost });
      } catch (error) {
        if (error.code !== 404) throw error;
      }
    },
    async stop() {
      await server.close();
      await broker.close();
    },
  };
}

/** 3.13 escapes its reasons as HTML. */
const reasonIn = (text) => JSON.parse(text).reason.replaceAll('&lt;', '<').replaceAll('&gt;', '>');

/** `url` names a RabbitMQ on loopback whose other listeners are at `portsOf` its AMQP port. */
async function manage(url, method, segments, body) {
  const path = segments.map(encodeURIComponent).join('/');
  const response = await fetch(`http://127.0.0.1:${portsOf(Number(new URL(url).port)).httpPort}/api/${path}`, {
    method,
    headers: { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok && !(method === 'DELETE' && response.status === 404)) throw new Error(reasonIn(text));
  return text;
}

export const versionAt = async (url) => JSON.parse(await manage(url, 'GET', ['overview'])).rabbitmq_version;

export async function startRabbitMQ(vhost, url) {
  const port = Number(new URL(url).port);
  const made = new Set();
  const api = (...request) => manage(url, ...request);
  const make = (segments, body) => {
    made.add(segments);
    return api('PUT', segments, body);
  };
  const policies = (operator) => (operator ? 'operator-policies' : 'policies');
  const addVhost = (name, options) => make(['vhosts', name], { default_queue_type: options?.defaultQueueType });
  await addVhost(vhost);
  return {
    vhost,
    port,
    ...portsOf(port),
    now: Date.now,
    pass: sleep,
    addVhost,
    deleteVhost: (name) => api('DELETE', ['vhosts', name]),
    addUser: (name, password, options) => make(['users', name], { password, tags: options?.tags ?? [] }),
    deleteUser: (name) => api('DELETE', ['users', name]),
    setPermissions: (user, permissions) => api('PUT', ['permissions', vhost, user], permissions),
    setTopicPermissions: (user, permissions) => api('PUT', ['topic-permissions', vhost, user], permissions),
    setPolicy: (name, { operator, applyTo, ...policy }) =>
      api('PUT', [policies(operator), vhost, name], { ...policy, 'apply-to': applyTo }),
    clearPolicy: (name, options) => api('DELETE', [policies(options?.operator), vhost, name]),
    async stop() {
      for (const segments of made) await api('DELETE', segments);
    },
  };
}

/** Each of the `deprecated_features.permit.*` switches that a client can feel, turned off. */
export const ALL_DENIED = {
  transient_nonexcl_queues: false,
  global_qos: false,
  queue_master_locator: false,
  classic_queue_mirroring: false,
};
