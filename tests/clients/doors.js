import { intercept, listen } from 'leveret/node';
import { matchers } from 'leveret/testing';
import { beforeEach, describe, expect } from 'vitest';
import { allowed } from '../testing/fence.cjs';
import { newBroker } from '../testing/support.js';

expect.extend(matchers);

/** Each lets clients reach a broker, and returns their URL and a function that shuts the door again. */
const doors = {
  async listen(broker) {
    const { port, close } = await listen(broker, { port: 0 });
    allowed.add(port);
    return [`amqp://guest:guest@127.0.0.1:${port}`, close];
  },
  intercept: (broker) => ['amqps://app:secret@rabbit.invalid', intercept(broker).restore],
};

/** Declares tests that are each given a new `broker`, and the `url` of one door to it. */
export function through(door, declareTests) {
  describe(`through ${door}`, () => {
    beforeEach(async (context) => {
      context.broker = newBroker({ history: true });
      const [url, shut] = await doors[door](context.broker);
      context.url = url;
      context.onTestFinished(shut);
    });
    declareTests();
  });
}

export function throughEachDoor(declareTests) {
  for (const door of Object.keys(doors)) through(door, declareTests);
}

/** Resolves when the broker has seen so many more events of a type. */
export function traced(broker, type, count = 1) {
  let left = count;
  return new Promise((resolve) => broker.on('trace', (event) => event.type === type && --left === 0 && resolve()));
}
