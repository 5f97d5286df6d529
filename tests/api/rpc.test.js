import { expect } from 'vitest';
import { collect, refusal, send, test } from './fixtures.js';

test('each request gets its own reply, in whatever order they come', async ({ broker, channel }) => {
  const requests = collect(channel);
  const callers = [broker, broker, broker.connect().channel()];
  const replies = callers.map((caller, index) => caller.request('', 'q', index));
  broker.flush();
  for (const request of requests.toReversed()) channel.reply(request, request.json() * 10, { type: 'answer' });
  expect((await Promise.all(replies)).map((reply) => [reply.json(), reply.properties.type])).toEqual([
    [0, 'answer'],
    [10, 'answer'],
    [20, 'answer'],
  ]);
  expect(requests[0].properties.replyTo).toMatch(/^amq\.rabbitmq\.reply-to\../);
  expect(broker.inspect('queues')).toHaveLength(1);
});

test('a handler may wait on a request of its own', async ({ broker }) => {
  broker.declareQueue('inner');
  broker.consume('inner', (message) => broker.reply(message, `${message.text()}!`));
  broker.consume('q', async (message) => broker.reply(message, (await broker.request('', 'inner', message.body)).body));
  expect((await broker.request('', 'q', 'hi')).text()).toBe('hi!');
});

test("a request times out on the broker's clock, and a late reply is harmless", async ({ broker }) => {
  const outcome = broker.request('', 'q', 'm', { timeout: 500 }).catch((error) => error);
  await broker.advance(500);
  expect(await outcome).toMatchObject({ name: 'TimeoutError', message: expect.stringContaining('500 ms') });
  broker.reply(broker.get('q'), 'late');
  await broker.idle();
});

test('a request that reaches no queue fails at once', async ({ broker }) => {
  await expect(broker.request('', 'no', 'm')).rejects.toEqual(refusal(312));
});

test.for(['channel', 'broker'])('a request fails when its %s closes', async (what, { broker, channel }) => {
  const reply = channel.request('', 'q', 'm');
  ({ broker, channel })[what].close();
  await expect(reply).rejects.toEqual(refusal(504));
});

test('a correlation id of the caller is kept, and cannot be used twice at once', async ({ broker }) => {
  const reply = broker.request('', 'q', 'm', { correlationId: 'mine' });
  await expect(broker.request('', 'q', 'm', { correlationId: 'mine' })).rejects.toThrow('in use');
  broker.reply(broker.get('q'), 'r');
  expect((await reply).properties.correlationId).toBe('mine');
});

test('reply answers any replyTo, and needs one', ({ broker }) => {
  broker.declareQueue('answers');
  broker.sendToQueue('q', 'm', { replyTo: 'answers', correlationId: '7' });
  expect(broker.reply(broker.get('q'), 'r')).toBe(1);
  expect(broker.get('answers').properties.correlationId).toBe('7');
  send(broker, 'm');
  expect(() => broker.reply(broker.get('q'), 'r')).toThrow('no replyTo');
});

test("the broker's own requests still work after a restart", async ({ broker }) => {
  broker.consume('q', (request) => broker.reply(request, request.body), { noAck: true });
  await broker.request('', 'q', 'before');
  broker.faults.restart();
  expect((await broker.request('', 'q', 'after')).text()).toBe('after');
});

test("a reply gets through while the channel's prefetch is used up", async ({ broker, channel }) => {
  broker.consume('q', (request) => broker.reply(request, 'pong'), { noAck: true });
  broker.declareQueue('work');
  send(broker, ['held'], 'work');
  channel.prefetch(1, true);
  collect(channel, {}, 'work');
  expect((await channel.request('', 'q', 'ping')).text()).toBe('pong');
});

test('an option that is undefined counts as not given', async ({ broker }) => {
  const unset = { correlationId: undefined, mandatory: undefined, replyTo: undefined, timeout: undefined };
  broker.consume('q', (request) => broker.reply(request, 'answer', { correlationId: undefined }), { noAck: true });
  const outcomes = Promise.allSettled([broker.request('', 'q', '', unset), broker.request('', 'nowhere', '', unset)]);
  await broker.advance(30_000);
  const [answered, unrouted] = await outcomes;
  expect([answered.value?.text(), unrouted.reason?.code]).toEqual(['answer', 312]);
});
