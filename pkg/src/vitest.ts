import { test as base, expect, type TestAPI } from 'vitest';
import type { Broker } from './broker.ts';
import { matchers, type TestBrokerOptions, testBroker } from './testing/index.ts';
import { refusals } from './testing/show.ts';

// For the types of the matchers.
export type { BrokerMatchers } from './testing/index.ts';

expect.extend(matchers);

export interface BrokerFixtures {
  /** A new `testBroker` for each test. It is there, and intercepting, even for a test that does not name it. */
  broker: Broker;
  /** What that is made with. Set it by `test.extend` or `test.override`. */
  brokerOptions: TestBrokerOptions;
}

/**
 * Vitest's `test`, with a `broker`.
 *
 * @example
 * test('an order is announced', async ({ broker }) => {
 *   await placeOrder({ id: 7 });
 *   expect(broker).toHavePublished({ routingKey: 'order.placed' });
 * });
 */
export const test: TestAPI<BrokerFixtures> = base.extend<BrokerFixtures>({
  brokerOptions: {},
  broker: [
    async ({ brokerOptions, onTestFinished, task }, use) => {
      const broker = testBroker(brokerOptions);
      // These run last to first, so the test's own clean-up still has its broker.
      onTestFinished(() => {
        const [error] = task.result?.errors ?? [];
        const refused = error ? refusals(broker) : '';
        if (error && !error.message.includes(refused)) {
          // Some reporters print only the stack, which starts with the message.
          error.stack = error.stack?.replace(error.message, (message) => message + refused);
          error.message += refused;
        }
        return broker.close();
      });
      await use(broker);
    },
    { auto: true },
  ],
});
