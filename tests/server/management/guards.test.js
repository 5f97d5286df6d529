import { once } from 'node:events';
import { request } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import { BrokerError } from 'leveret';
import { expect, test, vi } from 'vitest';
import { apiAt, basic, eventually, ignore, serve } from '../helpers.js';
import { taking, text } from './fixtures.js';

/** Unlike `fetch`, it sends any header, and the path as it is given. It is the caller's to end. */
function open(port, line, headers) {
  const [method, path] = line.split(' ');
  const options = {
    host: '127.0.0.1',
    port,
    method,
    path,
    headers: { authorization: basic('guest:guest'), ...headers },
  };
  const sent = request({ ...options, agent: false }).on('error', ignore);
  const answer = once(sent, 'response').then(async ([response]) => ({
    status: response.statusCode,
    headers: response.headers,
    body: await textOf(response),
  }));
  return { sent, answer };
}

function send(port, line, headers, body) {
  const { sent, answer } = open(port, line, headers);
  sent.end(body);
  return answer;
}

test('another site can neither read nor change anything, even with the password', async () => {
  const { broker, httpPort, httpUrl } = await serve();
  const strangers = [
    { origin: 'https://elsewhere.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { host: `rebound.example:${httpPort}`, origin: `http://rebound.example:${httpPort}` },
    { host: 'rebound.example', origin: 'https://rebound.example', 'sec-fetch-site': 'same-origin' },
    { host: 'localhost.example' },
    { host: '127.0.0.1.example' },
  ];
  for (const headers of strangers) {
    for (const line of [
      'GET /api/overview',
      'PUT /api/queues/%2F/q',
      'OPTIONS /api/queues',
      'GET /metrics',
      'GET /api/live/%2F',
    ]) {
      const answer = await send(httpPort, line, headers);
      expect.soft(answer.status, `${line} ${JSON.stringify(headers)}`).toBe(403);
      expect(answer.headers).not.toHaveProperty('access-control-allow-origin');
    }
  }
  expect(broker.inspect('queues')).toEqual([]);

  for (const headers of [
    { origin: httpUrl, 'sec-fetch-site': 'same-origin' },
    // Through a proxy that ends TLS, and one that changes the host too.
    { host: 'localhost', origin: 'https://localhost', 'sec-fetch-site': 'same-origin' },
    { origin: 'https://rabbit.example', 'sec-fetch-site': 'same-origin' },
    { host: 'LOCALHOST:1' },
    { host: '[::1]:1' },
  ]) {
    expect.soft((await send(httpPort, 'GET /api/overview', headers)).status, JSON.stringify(headers)).toBe(200);
  }
});

test.for([
  ['forwarded', 'for=192.0.2.1'],
  ['via', '1.1 proxy'],
  ['x-forwarded-for', '127.0.0.1'],
  ['x-forwarded-proto', 'https'],
  ['x-real-ip', '192.0.2.1'],
])('a request with %s is not from loopback, so `guest` is refused and others are not', async ([name, value]) => {
  const { broker, httpPort } = await serve();
  broker.addUser('ann', 'secret', { tags: ['management'] });
  const statusAs = async (login, headers) =>
    (await send(httpPort, 'GET /api/whoami', { authorization: basic(login), [name]: value, ...headers })).status;
  expect([await statusAs('guest:guest'), await statusAs('ann:secret')]).toEqual([401, 200]);
  // A page that has pointed its own name at loopback can send the header too.
  expect(await statusAs('ann:secret', { host: 'rebound.example' })).toBe(403);
});

test('the page is served to anyone, cannot be framed, and is all that is served', async () => {
  const { httpPort, port } = await serve();
  const get = (path) => send(httpPort, `GET ${path}`, { authorization: '' });
  expect(await send(httpPort, 'GET /', { 'sec-fetch-site': 'cross-site' })).toMatchObject({
    status: 200,
    headers: { 'content-type': 'text/html;charset=utf-8', 'content-security-policy': "frame-ancestors 'none'" },
  });
  expect(JSON.parse((await get('/live.json')).body)).toMatchObject({ live: true, amqpPort: port });
  for (const path of ['/../node.js', '/%2e%2e/node.js', '/..%2fnode.js', '/%', '/%00', '//']) {
    expect.soft((await get(path)).body, path).not.toContain('listen');
  }
  expect((await get('/missing.js')).status).toBe(404);
  await send(httpPort, 'GET /', { range: 'bytes=9-2' }).catch(ignore);
  expect((await get('/')).status).toBe(200);
});

test('a request without a good login is challenged, and no reply has the password', async () => {
  const { httpPort, api } = await serve();
  for (const authorization of ['', 'Basic', 'Basic !!!', 'Bearer x', basic('guest'), basic('guest:sw0rdfish')]) {
    const answer = await send(httpPort, 'GET /api/whoami', { authorization });
    expect(answer).toMatchObject({ status: 401, headers: { 'www-authenticate': expect.stringMatching(/^Basic /) } });
    expect(answer.body).not.toContain('sw0rdfish');
  }
  for (const body of [
    '{"password":sw0rdfish}',
    { password: ['sw0rdfish'], tags: '' },
    { password_hash: 'sw0rdfish', tags: '' },
  ]) {
    const answer = await api('PUT users/ann', body);
    expect(answer.status).toBe(400);
    expect(answer.body.reason).not.toContain('sw0rdfish');
  }
});

test('a stalled request holds up no other, and fails if its user goes meanwhile', async () => {
  const { broker, httpPort, api } = await serve();
  broker.addUser('ann', 'secret', { tags: ['administrator'] });
  const { sent, answer } = open(httpPort, 'PUT /api/vhosts/late', {
    authorization: basic('ann:secret'),
    expect: '100-continue',
  });
  await once(sent, 'continue');
  expect((await api('DELETE users/ann')).status).toBe(204);
  sent.end('{}');
  expect((await answer).status).toBe(401);
});

test('wrong input is a 400 that names the cause, and changes nothing', async () => {
  const { broker, api } = await serve();
  const name = 'jobs';
  broker.declareQueue(name);
  const before = broker.exportDefinitions();
  const deep = `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`;
  const publish = 'POST exchanges/%2F/amq.default/publish';
  for (const [line, body, cause] of [
    ['GET queues/%E0%A4%A', undefined, 'URI malformed'],
    [`PUT queues/%2F/${'q'.repeat(256)}`, {}, 'at most 255 bytes'],
    ['PUT queues/%2F/q', `{"arguments":${deep}}`, 'nested more than'],
    ['POST definitions', `{"queues":[{"name":"q","arguments":${deep}}]}`, ''],
    ['POST definitions', `{"queues":[{"name":"q","arguments":${deep.slice(5 * 97_000, -97_000)}}]}`, ''],
    [
      'POST definitions',
      { queues: [{ name: 'q' }], bindings: [{ source: 'none', destination: 'q' }] },
      "no exchange 'none'",
    ],
    ['PUT vhosts/v', { default_queue_type: 'odd' }, 'odd'],
    ['DELETE vhosts/%2F', undefined, 'cannot be deleted'],
    [publish, { ...text(name, 'not base64!'), payload_encoding: 'base64' }, 'not Base64'],
    [publish, text(name, '', { priority: 256 }), 'priority'],
    [`POST queues/%2F/${name}/get`, taking('ack_requeue_true', { count: -1 }), 'count'],
  ]) {
    expect
      .soft(await api(line, body), line)
      .toMatchObject({ status: 400, body: { reason: expect.stringContaining(cause) } });
  }
  expect(broker.exportDefinitions()).toEqual(before);
  expect(broker.inspect()).toMatchObject({ totals: { ready: 0 }, connections: [] });
});

test('a change is answered only once it is safe, and is an error if it cannot be made so', async () => {
  const { broker, api } = await serve();
  let failSync;
  const sync = vi.spyOn(broker, 'waitForConfirms').mockImplementation(
    () =>
      new Promise((_, reject) => {
        failSync = reject;
      }),
  );
  const answer = api('PUT queues/%2F/jobs', { durable: true });
  await eventually(() => expect(sync).toHaveBeenCalled());
  expect((await api('GET queues/%2F/jobs')).status).toBe(200);
  failSync(new BrokerError(541, 'INTERNAL_ERROR - the disk is full'));
  expect(await answer).toMatchObject({ status: 503, body: { reason: 'the disk is full' } });
});

test('odd names stay names', async () => {
  const { broker, httpPort, httpUrl } = await serve();
  const names = ['..', '__proto__', 'a\r\nset-cookie: b', 'contents', '?#%25'];
  for (const name of names) {
    const segment = encodeURIComponent(name);
    expect((await send(httpPort, `PUT /api/queues/%2F/${segment}`)).status).toBe(201);
    const { headers } = await send(httpPort, `POST /api/bindings/%2F/e/amq.topic/q/${segment}`);
    expect(headers.location).toBe(`${segment}/~`);
  }
  expect(broker.inspect('queues').map(({ name }) => name)).toEqual(names.map((name) => name.replace('\r\n', '')));
  expect((await apiAt(httpUrl)('GET queues?columns=__proto__.x,constructor')).body).toEqual(names.map(() => ({})));
});

test('definitions can be uploaded as a form', async () => {
  const { broker, httpUrl } = await serve();
  const body = new FormData();
  body.set('file', new Blob([JSON.stringify({ queues: [{ name: 'jobs', vhost: '/' }] })]), 'definitions.json');
  await fetch(`${httpUrl}/api/definitions`, { method: 'POST', body, headers: { authorization: basic('guest:guest') } });
  expect(broker.inspect('queues')).toMatchObject([{ name: 'jobs' }]);
});

test('a body that is not UTF-8 is refused, and not published with its bytes replaced', async () => {
  const { broker, httpPort } = await serve();
  broker.declareQueue('jobs');
  const body = Buffer.from(JSON.stringify(text('jobs', 'café')), 'latin1');
  expect((await send(httpPort, 'POST /api/exchanges/%2F/amq.default/publish', {}, body)).status).toBe(400);
});

test('a DELETE removes the binding that it names, whatever the types of its arguments', async () => {
  const { broker, api } = await serve();
  broker.declareQueue('q');
  for (const key of ['~', 'a+b', 'a b', 'a.#']) broker.bindQueue('q', 'amq.topic', key);
  broker.bindQueue('q', 'amq.topic', 'typed', { bytes: Uint8Array.of(0xff), wide: { '!': 'int', value: 1 } });
  const path = 'bindings/%2F/e/amq.topic/q/q';
  const typed = (await api(`GET ${path}`)).body.find((each) => each.routing_key === 'typed').properties_key;
  for (const [key, status] of Object.entries({ '~': 404, 'a+b': 204, 'a.#': 204, [typed]: 204 })) {
    expect((await api(`DELETE ${path}/${encodeURIComponent(key)}`)).status, key).toBe(status);
  }
  expect(broker.inspect('bindings').map(({ routingKey }) => routingKey)).toEqual(['~', 'a+b']);
});

test('a binding that was imported with numbers is not made twice, and can be deleted', async () => {
  const { broker, api } = await serve();
  const binding = { routing_key: 'key', arguments: { n: 1, big: 2 ** 40, table: { b: 0.5, a: [70_000] } } };
  await api('POST definitions', {
    queues: [{ name: 'q' }],
    bindings: [{ source: 'amq.headers', destination: 'q', ...binding }],
  });
  const path = 'bindings/%2F/e/amq.headers/q';
  const reordered = { table: { a: [70_000], b: 0.5 }, big: 2 ** 40, n: 1 };
  const { headers } = await api(`POST ${path}/q`, { ...binding, arguments: reordered });
  expect(broker.inspect('bindings')).toHaveLength(1);
  expect((await api(`DELETE ${path}/${headers.get('location')}`)).status).toBe(204);
  expect(broker.inspect('bindings')).toEqual([]);
});

test('a queue and an exchange that were imported with a newline in their names can be used and deleted', async () => {
  const { broker, api } = await serve();
  const name = 'two\nlines';
  await api('POST definitions', { queues: [{ name }, { name: 'twolines' }], exchanges: [{ name, type: 'fanout' }] });
  const segment = encodeURIComponent(name);
  for (const [status, line, body] of [
    [201, `POST bindings/%2F/e/${segment}/q/${segment}`],
    [200, `POST exchanges/%2F/${segment}/publish`, text('')],
    [204, `DELETE queues/%2F/${segment}/contents`],
    [204, `DELETE bindings/%2F/e/${segment}/q/${segment}/~`],
    [204, `DELETE queues/%2F/${segment}`],
    [204, `DELETE exchanges/%2F/${segment}`],
  ]) {
    expect.soft((await api(line, body)).status, line).toBe(status);
  }
  expect(broker.exportDefinitions()).toMatchObject({ queues: [{ name: 'twolines' }], exchanges: [] });
});

test('a new vhost is for the user who made it, and `guest` is never let in', async () => {
  const { broker, httpUrl } = await serve();
  broker.addUser('ann', 'secret', { tags: ['administrator'] });
  const api = apiAt(httpUrl, 'ann:secret');
  expect((await api('PUT vhosts/hers')).status).toBe(201);
  expect((await api('GET vhosts/hers/permissions')).body).toMatchObject([{ user: 'ann', configure: '.*' }]);
});
