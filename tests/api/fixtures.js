import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Broker } from 'leveret';
import { test as base, expect, onTestFinished } from 'vitest';

/** A broker that closes with the test. */
export function open(options) {
  const broker = new Broker(options);
  onTestFinished(() => broker.close());
  return broker;
}

export const test = base.extend({
  /** On a manual clock, with one empty queue, `q`. */
  broker: async ({ task: _ }, use) => {
    const broker = open({ clock: 'manual', seed: 1 });
    broker.declareQueue('q');
    await use(broker);
  },
  channel: ({ broker }, use) => use(broker.connect().channel()),
});

export const texts = (messages) => messages.map((message) => message.text());
export const numbers = (count, from = 0) => Array.from({ length: count }, (_, index) => String(from + index));
export const ready = (channel, queue = 'q') => texts(channel.peek(queue));
export const queueInfo = (broker, queue = 'q') => broker.inspect('queues').find(({ name }) => name === queue);

export function send(channel, bodies, queue = 'q') {
  for (const body of bodies) channel.sendToQueue(queue, body);
}

/** Starts a consumer that acknowledges nothing, and returns the list that its messages go to. */
export function collect(channel, options, queue = 'q') {
  const messages = [];
  channel.consume(queue, (message) => messages.push(message), options);
  return messages;
}

export function thrownBy(act) {
  try {
    act();
  } catch (error) {
    return error;
  }
  return expect.unreachable(`nothing was thrown by ${act}`);
}

export const refusal = (code, text = '') =>
  expect.objectContaining({ name: 'BrokerError', code, message: expect.stringContaining(text) });

export const expectRefusal = (act, code, text) => expect(thrownBy(act), String(act)).toEqual(refusal(code, text));

/** Runs `main(Broker)` in a process of its own, for what only a whole process shows. Returns what it printed. */
export async function inProcess(main, flags = []) {
  // Joined, so that the test runner does not take it for an import of this file's.
  const source = ['import', `{ Broker } from 'leveret'; await (${main})(Broker);`].join(' ');
  const args = [...flags, '--input-type=module', '--eval', source];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 55_000 });
  return stdout.trim();
}
