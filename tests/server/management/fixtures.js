import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { apiAt, connect, serve } from '../helpers.js';

export const onLeveret = () => serve();

export function onRabbitMQ() {
  const { hostname, port } = new URL(process.env.RABBITMQ_URL);
  return { url: `amqp://${hostname}:${port}`, httpUrl: `http://${hostname}:${Number(port) + 10_000}` };
}

/** An empty vhost on the broker that `start` gives. In a request, `V` stands for its name, as it does in `V-user`. */
export async function emptyVhost(start) {
  const { url, httpUrl } = await start();
  const vhost = `test-${randomUUID().slice(0, 8)}`;
  const as = (login) => {
    const api = apiAt(httpUrl, login?.replace(/^V/, vhost));
    const call = (line, ...rest) => api(line.replace(/\bV\b/g, vhost), ...rest);
    call.get = async (path) => (await call(`GET ${path}`)).body;
    /** Checks a table of `[status, request, body]` in order. */
    call.expect = async (table) => {
      for (const [status, line, body] of table) {
        expect.soft((await call(line, body)).status, `${login ?? ''} ${line} ${JSON.stringify(body)}`).toBe(status);
      }
    };
    return call;
  };
  const api = as();
  await api('PUT vhosts/V');
  onTestFinished(async () => {
    const users = (await api.get('users')).map(({ name }) => name).filter((name) => name.startsWith(vhost));
    await api('POST users/bulk-delete', { users });
    await api('DELETE vhosts/V');
  });
  return {
    url,
    vhost,
    api,
    as,
    connect: (login = 'guest:guest') => connect(`${url.replace('//', `//${login.replace(/^V/, vhost)}@`)}/${vhost}`),
    /** Adds `V-tag`, with that tag, and gives the API as that user. */
    async addUser(tag, permissions) {
      await api(`PUT users/V-${tag}`, { password: 'secret', tags: tag });
      if (permissions) await api(`PUT permissions/V/V-${tag}`, permissions);
      return as(`V-${tag}:secret`);
    },
  };
}

export const text = (routing_key, payload = 'hello', properties = {}) => ({
  routing_key,
  payload,
  payload_encoding: 'string',
  properties,
});

export const taking = (ackmode, more) => ({ ackmode, count: 10, encoding: 'auto', ...more });
