// Definitions go from Leveret into a real RabbitMQ and back, to the same topology.
import { readFileSync } from 'node:fs';
import amqplib from 'amqplib';
import { expect, onTestFinished, test } from 'vitest';
import { open } from './fixtures.js';

const { hostname, port } = new URL(process.env.RABBITMQ_URL);
const login = { vhost: '/shop', username: 'shop-app', password: 'sesame' };
const SECTIONS = ['permissions', 'parameters', 'policies', 'exchanges', 'queues', 'bindings'];

async function api(method, path, body) {
  const response = await fetch(`http://${hostname}:${Number(port) + 10_000}/api/${path}`, {
    method,
    headers: { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

/** Other tests share the RabbitMQ, so only the shop's part of a file goes in or comes out. */
function shopPart(definitions) {
  const own = (section) => definitions[section].filter(({ vhost, user }) => vhost === login.vhost && user !== 'guest');
  return {
    ...definitions,
    users: definitions.users.filter(({ name }) => name === login.username),
    vhosts: definitions.vhosts.filter(({ name }) => name === login.vhost),
    ...Object.fromEntries(SECTIONS.map((section) => [section, own(section)])),
  };
}

const unordered = (definitions) => ['users', 'vhosts', ...SECTIONS].map((section) => new Set(definitions[section]));

test("RabbitMQ takes Leveret's export, and Leveret takes RabbitMQ's", async () => {
  const definitions = readFileSync(new URL('shop.json', import.meta.url));
  const ours = shopPart(open({ definitions }).exportDefinitions());
  await api('POST', 'definitions', ours);
  onTestFinished(() => Promise.all([api('DELETE', 'vhosts/%2Fshop'), api('DELETE', 'users/shop-app')]));

  const connection = await amqplib.connect({ hostname, port, ...login });
  const channel = await connection.createChannel();
  channel.publish('amq.headers', 'order.placed', Buffer.from('m'), { headers: { rate: 0.5 } });
  const delivery = await new Promise((resolve) => channel.consume('orders', resolve));
  expect(String(delivery.content)).toBe('m');
  await connection.close();

  const copy = open();
  expect(copy.importDefinitions(shopPart(await api('GET', 'definitions')))).toEqual({ warnings: [] });
  expect(unordered(shopPart(copy.exportDefinitions()))).toEqual(unordered(ours));
  copy.connect(login);
});
