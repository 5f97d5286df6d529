import { connect } from 'node:net';
import amqp from 'amqplib';
import { audit } from 'leveret/testing';
import { test } from 'leveret/vitest';
import { expect } from 'vitest';
import { next, URL } from '../support.js';
import { attempt, DOORS } from './support.js';

test('toPassAudit fails on errors, and on advice if it is asked to', ({ broker }) => {
  broker.declareExchange('shop', 'topic');
  expect(broker).toPassAudit();
  expect(() => expect(broker).not.toPassAudit()).toThrow('Expected the audit to fail, but it has no errors.');
  expect(() => expect(broker).toPassAudit({ level: 'advice' })).toThrow(
    /1 finding\.\n\nunused \(advice\)\n {2}Exchange 'shop'/,
  );
  broker.publish('shop', 'a', 'm');
  broker.publish('shop', 'b', 'm');
  expect(() => expect(broker).toPassAudit()).toThrow(
    "Expected the audit to pass, but it has 1 error.\n\nunroutable (error, 2 times)\n  A message published to exchange 'shop' with the key 'a' or 'b' reached no queue.",
  );
});

test('ignore takes rules and patterns, and refuses one that could not be meant', ({ broker }) => {
  broker.publish('amq.fanout', '', 'm');
  broker.publish('amq.topic', '', 'm');
  expect(broker).toPassAudit({ ignore: ['unroutable'] });
  expect(broker).not.toPassAudit({ ignore: ['refused', { rule: 'unroutable', exchange: 'amq.fanout' }] });
  expect(broker).toPassAudit({ ignore: [{ exchange: 'amq.fanout' }, { vhost: '/', exchange: 'amq.topic' }] });
  expect(() => expect(broker).not.toPassAudit({ ignore: ['unrouteable'] })).toThrow(
    "ignore[0] must be 'unroutable' or",
  );
  expect(() => expect(broker).toPassAudit({ ignore: [{}] })).toThrow('ignore[0] must name a rule');
  expect(() => expect(broker).toPassAudit({ ignore: [{ qeue: 'a' }] })).toThrow("unknown option 'qeue'");
  expect(() => expect(broker).toPassAudit({ level: 'warning' })).toThrow("level must be 'error' or 'advice'");
});

test.for(Object.keys(DOORS))(
  "a failure shows what was refused through %s, a passive declare's 404 too",
  async (door, { broker }) => {
    const client = await DOORS[door](broker);
    const [{ id }] = broker.inspect('connections');
    await attempt(() => client.channel.checkQueue('jobs'));
    expect(() => expect(broker).toHavePublished()).toThrow(
      `The broker refused:\n  404 NOT_FOUND - no queue 'jobs' in vhost '/'\n    and closed channel 1 of connection ${id} ('guest')`,
    );
  },
);

test.for([
  ['a small frame_max', `${URL}?frameMax=4096`, 'frame_max of 4096, but it must be from 8192 to 131072'],
  [
    'a wrong password',
    'amqp://orders:hunter2@rabbit.invalid',
    "403 ACCESS_REFUSED - Login was refused for user 'orders'",
  ],
  ['a missing vhost', 'amqp://orders:secret@rabbit.invalid/shpo', '530 NOT_ALLOWED - vhost shpo not found'],
])('a handshake that fails for %s has its cause kept', async ([, url, cause], { broker }) => {
  if (url.includes('@')) broker.addUser('orders', 'secret');
  await expect(amqp.connect(url)).rejects.toThrow();
  expect(audit(broker)).toMatchObject([{ rule: 'refused', count: 1, message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(audit(broker))).not.toMatch(/hunter2|secret/);
  expect(() => expect(broker).toHavePublished()).toThrow(`${cause}\n    and turned a new connection away`);
});

test('so has a wrong password on the class, and a client of another protocol', async ({ broker }) => {
  expect(() => broker.connect({ username: 'guest', password: 'wrong' })).toThrow('ACCESS_REFUSED');
  const socket = connect(5672, 'rabbit.invalid').resume();
  socket.write('GET / HTTP/1.1\r\n');
  await next(socket, 'close');
  expect(audit(broker).map(({ detail }) => detail.refusal)).toEqual([
    { kind: 'LoginRefused', user: 'guest' },
    { kind: 'ProtocolViolation', detail: "the client began with 'GET / HT', which is not AMQP 0-9-1" },
  ]);
});
