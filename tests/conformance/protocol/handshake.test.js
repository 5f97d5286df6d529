import { expect } from 'vitest';
import { since, VERSION } from '../release.js';
import { startOk } from './client.js';
import { test } from './fixtures.js';
import { entries, heartbeat, method, PROTOCOL_HEADER } from './frames.js';

const amqplain = (fields) => ({ mechanism: 'AMQPLAIN', response: entries(fields) });
const loginRefused = (mechanism) =>
  `connection 403 0/0: ACCESS_REFUSED - Login was refused using authentication mechanism ${mechanism}. ` +
  'For details see the broker logfile.';
const MIN_FRAME_MAX = since('4.1') ? 8192 : 4096;
const tuneOk = (limits) => method('connection.tune-ok', { channelMax: 2047, frameMax: 131_072, ...limits });

/** A `start` for `refusals`: a new client that has taken these steps of the handshake. */
const after = (dial, step) => async () => {
  const client = dial();
  await step(client);
  return client;
};

test('the broker offers its capabilities, mechanisms and limits', async ({ dial }) => {
  const client = dial();
  const start = await client.greet();
  expect(start).toMatchObject({ name: 'connection.start', channel: 0, major: 0, minor: 9, locales: 'en_US' });
  expect(start.mechanisms.split(' ').sort()).toEqual(['AMQPLAIN', ...(since('4.0') ? ['ANONYMOUS'] : []), 'PLAIN']);
  expect(start.properties).toMatchObject({
    product: expect.any(String),
    version: VERSION,
  });
  expect(start.properties.capabilities).toEqual({
    authentication_failure_close: true,
    'basic.nack': true,
    'connection.blocked': true,
    consumer_cancel_notify: true,
    consumer_priorities: true,
    direct_reply_to: true,
    exchange_exchange_bindings: true,
    per_consumer_qos: true,
    publisher_confirms: true,
  });
  client.write(heartbeat(), startOk());
  expect(await client.next()).toEqual({
    name: 'connection.tune',
    channel: 0,
    channelMax: 2047,
    frameMax: 131_072,
    heartbeat: 60,
  });
});

test('another protocol is answered with a header, and a hang-up', async ({ dial }) => {
  const answer = (greeting) => {
    const client = dial();
    client.write(greeting);
    return client.read(9);
  };
  expect(await answer('AMQP\x00\x00\x09\x02')).toEqual(PROTOCOL_HEADER);
  // To the rest, RabbitMQ offers AMQP 1.0.
  expect((await answer('GET / HTTP/1.1\r\n\r\n')).toString()).toMatch(/^AMQP.{4}$/s);
});

test('the header of AMQP 0-9 is accepted', async ({ dial }) => {
  const client = dial();
  client.write('AMQP\x01\x01\x00\x09');
  expect(await client.next()).toMatchObject({ name: 'connection.start', major: 0, minor: 9 });
});

test('AMQPLAIN logs in, and so do the smallest limits', async ({ dial }) => {
  for (const options of [
    amqplain({ LOGIN: 'guest', PASSWORD: 'guest' }),
    { frameMax: MIN_FRAME_MAX, channelMax: 1, heartbeat: 65_535 },
  ]) {
    expect(await dial().open(options)).toMatchObject({ name: 'connection.open-ok' });
  }
});

test('ANONYMOUS logs in, since 4.0', async ({ dial }) => {
  const answer = await dial().logIn({ mechanism: 'ANONYMOUS', response: '' });
  expect(answer.name).toBe(since('4.0') ? 'connection.tune' : 'hang-up');
});

test('wrong credentials are explained to a client that asks; other faults get a hang-up', ({ dial, refusals }) =>
  refusals(
    [
      [startOk({ response: '\0guest\0wrong' }), loginRefused('PLAIN')],
      [startOk({ response: '\0guest\0' }), loginRefused('PLAIN')],
      [startOk({ response: '\0nobody\0guest' }), loginRefused('PLAIN')],
      [startOk(amqplain({ LOGIN: 'guest', PASSWORD: 'wrong' })), loginRefused('AMQPLAIN')],
      [startOk({ response: '\0guest\0wrong', capabilities: {} }), 'hang-up'],
      [startOk({ response: 'guest' }), 'hang-up'],
      [startOk(amqplain({ LOGIN: 'guest' })), 'hang-up'],
      [startOk({ mechanism: 'UNHEARD-OF' }), 'hang-up'],
      [startOk({ capabilities: { padding: 'x'.repeat(MIN_FRAME_MAX) } }), 'hang-up'],
      [method('connection.open', { vhost: '/' }), 'hang-up'],
      [method('channel.open'), 'hang-up'],
    ],
    after(dial, (client) => client.greet()),
  ));

test('limits outside the offer get a hang-up, and a wrong vhost a refusal', ({ target, dial, refusals }) => {
  const open = method('connection.open', { vhost: target.vhost });
  return refusals(
    [
      [[tuneOk({ frameMax: MIN_FRAME_MAX - 1 }), open], 'hang-up'],
      [[tuneOk({ frameMax: 131_073 }), open], 'hang-up'],
      [[tuneOk({ frameMax: 0 }), open], 'hang-up'],
      [[tuneOk({ channelMax: 2048 }), open], 'hang-up'],
      [[tuneOk({ channelMax: 0 }), open], 'hang-up'],
      [open, 'hang-up'],
      [
        [tuneOk(), method('channel.open')],
        'connection 505 0/0: UNEXPECTED_FRAME - type 1, all octets = <<0,20,0,10,0>>',
      ],
      [
        [tuneOk(), method('connection.open', { vhost: 'absent' })],
        'connection 530 connection.open: NOT_ALLOWED - vhost absent not found',
      ],
    ],
    after(dial, (client) => client.logIn()),
  );
});

test('a user without permissions on the vhost is refused', async ({ target, addUser, dial }) => {
  const { username, password } = await addUser('user');
  const client = dial();
  await client.logIn({ response: `\0${username}\0${password}` });
  expect(await client.refusal(tuneOk(), method('connection.open', { vhost: target.vhost }))).toBe(
    "connection 530 connection.open: NOT_ALLOWED - access to vhost 'V' refused for user 'V-user'",
  );
});

test('update-secret is acknowledged, whatever the secret', async ({ client }) => {
  const answer = await client.call('connection.update-secret', { secret: 'anything', reason: 'renewal' });
  expect(answer).toEqual({ name: 'connection.update-secret-ok', channel: 0 });
  expect(await client.call('basic.get', { queue: 'q' })).toMatchObject({ name: 'basic.get-empty' });
});
