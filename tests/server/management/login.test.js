import { expect, test } from 'vitest';
import { apiAt, EVERYTHING, range, serve } from '../helpers.js';

async function asAnn() {
  const { broker, httpUrl } = await serve();
  broker.addVhost('prod');
  broker.addUser('ann', 'secret', { tags: ['monitoring'] });
  broker.setPermissions('ann', 'prod', { ...EVERYTHING, configure: '^own' });
  const api = apiAt(httpUrl, 'ann:secret');
  async function logIn() {
    const { token } = (await api('POST login')).body;
    return (line, body) => api(line, body, { authorization: `Bearer ${token}` });
  }
  return { broker, api, logIn };
}

test('a token stands for its user until the logout, and makes no other token', async () => {
  const { logIn } = await asAnn();
  const [one, other] = [await logIn(), await logIn()];
  const vhosts = [{ name: 'prod', permitted: true }];
  expect((await one('GET login')).body).toEqual({ name: 'ann', tags: ['monitoring'], vhosts });
  expect((await one('PUT queues/prod/own', { durable: true })).status).toBe(201);
  expect((await one('PUT queues/prod/jobs', { durable: true })).body.detail.kind).toBe('NotPermitted');
  expect((await one('GET live/prod/rights/jobs')).body).toEqual({ configure: false, write: true, read: true });
  expect((await one('POST login')).status).toBe(400);
  await one('DELETE login');
  expect([(await one('GET whoami')).status, (await other('GET whoami')).status]).toEqual([401, 200]);
});

test.for([
  ['its password changes', (broker) => broker.addUser('ann', 'new', { tags: ['monitoring'] })],
  ['its user goes', (broker) => broker.deleteUser('ann')],
])('a token ends when %s', async ([, change]) => {
  const { broker, logIn } = await asAnn();
  const api = await logIn();
  change(broker);
  expect((await api('GET whoami')).status).toBe(401);
});

test('a user has 50 logins at most, and loses the one that was used longest ago', async () => {
  const { logIn } = await asAnn();
  const [used, idle] = [await logIn(), await logIn()];
  await used('GET whoami');
  for (const _ of range(49)) await logIn();
  expect([(await used('GET whoami')).status, (await idle('GET whoami')).status]).toEqual([200, 401]);
});
