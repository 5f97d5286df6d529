import { waitFor } from 'leveret/testing';
import { expect, test, vi } from 'vitest';
import { newBroker } from './support.js';

function withJobs(options = { history: true }) {
  const broker = newBroker(options);
  broker.declareQueue('jobs');
  return broker;
}

test('it finds the first event that fits, past or to come', async () => {
  const broker = withJobs();
  broker.on('trace', () => {});
  for (const id of [1, 2]) broker.sendToQueue('jobs', { id });
  expect((await waitFor(broker, { queue: 'jobs' })).message.json()).toEqual({ id: 1 });
  const [third, acked] = [waitFor(broker, { times: 3 }), waitFor(broker, { type: 'acked', body: { id: 3 } })];
  setImmediate(() => broker.sendToQueue('jobs', { id: 3 }));
  expect((await third).message.json()).toEqual({ id: 3 });
  broker.consume('jobs', (message) => broker.ack(message));
  expect(await acked).toMatchObject({ type: 'acked', queue: 'jobs' });
});

test('with no history it finds what is to come', async () => {
  const broker = withJobs({});
  const published = waitFor(broker, { queue: 'jobs' });
  broker.sendToQueue('jobs', 'one');
  expect((await published).message.text()).toBe('one');
});

test('it takes a function of the event', async () => {
  const broker = withJobs();
  broker.sendToQueue('jobs', 'one');
  expect(await waitFor(broker, (event) => event.queues)).toMatchObject({ type: 'routed' });
});

test('it awaits a function of the event', async () => {
  const broker = withJobs();
  broker.sendToQueue('jobs', 'one');
  expect(await waitFor(broker, async ({ type }) => type === 'routed')).toMatchObject({ type: 'routed' });
  await expect(waitFor(broker, (event) => Promise.reject(new Error(event.type)))).rejects.toThrow('published');
});

test('it finds a publish that reaches its queue only after a delay', async () => {
  const broker = withJobs({ history: true, clock: 'manual' });
  broker.declareExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  broker.bindQueue('jobs', 'later');
  broker.publish('later', '', 'one', { headers: { 'x-delay': 1000 } });
  const arrived = waitFor(broker, { queue: 'jobs' });
  await broker.advance(1000);
  expect((await arrived).message.text()).toBe('one');
});

test('it tries a condition until that neither throws nor is false, under fake timers too', async () => {
  vi.useFakeTimers();
  const condition = vi
    .fn(async () => 'done')
    .mockReturnValueOnce(false)
    .mockRejectedValueOnce(new Error('not yet'));
  expect(await waitFor(withJobs(), () => condition())).toBe('done');
  expect(condition).toHaveBeenCalledTimes(3);
});

test("at its time-out it gives the matchers' account", async () => {
  const broker = withJobs();
  broker.sendToQueue('jobs', { id: 8 });
  await expect(waitFor(broker, { body: { id: 7 } }, { timeout: 5 })).rejects.toThrow(
    /^waitFor\(\) gave up after 5 ms. Expected a message like .* body.id is 8, not 7$/s,
  );
  await expect(waitFor(broker, () => expect(1).toBe(2), { timeout: 5 })).rejects.toThrow('expected 1 to be 2');
  await expect(waitFor(broker, () => new Promise(() => {}), { timeout: 5 })).rejects.toThrow('has not settled');
});

test('it gives up when the broker closes, and refuses a misspelt pattern', async () => {
  const broker = withJobs();
  await expect(waitFor(broker, { type: 'publish' })).rejects.toThrow('type must be');
  const waiting = waitFor(broker, { type: 'acked' });
  broker.close();
  await expect(waiting).rejects.toThrow('gave up as the broker closed');
});
