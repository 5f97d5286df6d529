// A RabbitMQ that imports the page's export of its own definitions gains the user's edit, and loses nothing.
import { expect, onTestFinished, test } from 'vitest';
import { usePlayground } from './page.js';
import { COMPANY } from './topologies.js';

const open = usePlayground();
const { hostname, port } = new URL(process.env.RABBITMQ_URL);

async function api(method, path, body) {
  const response = await fetch(`http://${hostname}:${Number(port) + 10_000}/api/${path}`, {
    method,
    headers: { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' },
    body,
  });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text;
}

/** Other tests share the RabbitMQ, so only the company's vhosts count. Large numbers are read as text. */
async function held() {
  const all = JSON.parse((await api('GET', 'definitions')).replace(/\d{17,}/g, '"$&"'));
  const isOurs = ({ vhost, name }) => ['prod', 'staging'].includes(vhost ?? name);
  const sections = ['vhosts', 'permissions', 'parameters', 'policies', 'exchanges', 'queues', 'bindings'];
  return Object.fromEntries(sections.map((section) => [section, new Set(all[section].filter(isOurs))]));
}

test('importing an export changes only what the user changed', async () => {
  // This RabbitMQ has no federation plugin, so another key that the page has no use for stands in.
  const original = COMPANY.replace('{"federation-upstream-set":"all"}', '{"queue-leader-locator":"balanced"}');
  // Twice, because RabbitMQ itself fills in a vhost's metadata the second time.
  await api('POST', 'definitions', original);
  await api('POST', 'definitions', original);
  onTestFinished(() =>
    Promise.all(['vhosts/prod', 'vhosts/staging', 'users/alice'].map((path) => api('DELETE', path))),
  );
  const before = await held();
  expect(JSON.stringify([...before.bindings])).toContain('1234567890123456789');

  const app = await open();
  await app.drop(original);
  await app.card('acme.platform.events').waitFor();
  await app.press('Add queue');
  await api('POST', 'definitions', await app.exported());
  const added = expect.objectContaining({ vhost: 'prod', name: 'queue-1' });
  expect(await held()).toEqual({ ...before, queues: new Set([...before.queues, added]) });
});
