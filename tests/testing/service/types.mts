import { expect as jestExpect } from '@jest/globals';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { audit, type Finding, matchers, testBroker, waitFor } from 'leveret/testing';
import { test as brokerTest } from 'leveret/vitest';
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

const test = testBroker({ seed: 1, grace: 0 });
const { message } = await waitFor(test, { type: 'dead-lettered', properties: { persistent: true } });
message.properties.headers['x-death']?.[0]?.count satisfies number | undefined;
test.publish('', 'retry', message.body, { headers: message.properties.headers });
(await waitFor(test, async () => 7)) satisfies number;
(await waitFor(test, (event) => event.redelivered)).id satisfies number;
// @ts-expect-error: not a property
expect(test).toHavePublished({ properties: { mesageId: '7' } });

audit(test) satisfies Finding[];
audit(test).map(({ detail }) => detail.kind === 'Unroutable' && (detail.keys satisfies string[]));
expect(test).toPassAudit({ level: 'advice', ignore: ['auto-ack', { rule: 'unroutable', exchange: 'news' }] });
// @ts-expect-error: not a rule
expect(test).toPassAudit({ ignore: ['autoack'] });

brokerTest('the fixture is typed', ({ broker }) => broker.idle());
