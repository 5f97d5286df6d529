import { expect as jestExpect } from '@jest/globals';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { matchers } from 'leveret/testing';
import { expect } from 'vitest';

const broker = new Broker({ history: true });
using _ = intercept(broker, { ports: [5672], grace: 1000 });

expect.extend(matchers);
expect(broker).toHaveQueued('orders', [{ body: expect.anything() }], { vhost: '/' });
// @ts-expect-error: not a reason
expect(broker).not.toHaveDeadLettered({ reason: 'bored' });

jestExpect.extend(matchers);
jestExpect(broker).toHavePublished({ routingKey: /^order/, times: 1 });
// @ts-expect-error: not a field
jestExpect(broker).toHavePublished({ key: 'order.placed' });
