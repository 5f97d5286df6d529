import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { startOrders } from './orders.js';

const MINUTE = 60_000;

async function start(t, clock, charge) {
  const broker = new Broker({ clock });
  const interception = intercept(broker);
  const service = await startOrders({ url: 'amqps://orders:secret@rabbit.invalid/shop?heartbeat=30', charge });
  t.after(async () => {
    await service.stop();
    interception.restore();
    await broker.close();
  });
  return { broker, shop: broker.vhost('shop') };
}

test('an order fails three times, ten minutes apart, and then is parked', async (t) => {
  const charge = t.mock.fn(() => Promise.reject(new Error('card declined')));
  const { broker, shop } = await start(t, 'manual', charge);
  shop.publish('shop', 'order.placed', { id: 7 });
  await broker.advance(20 * MINUTE);
  assert.equal(charge.mock.callCount(), 3);
  assert.deepEqual(
    shop.peek('orders.parked').map((message) => message.json()),
    [{ id: 7 }],
  );
});

test('on mock timers, a retry is charged after the service has reconnected', async (t) => {
  t.mock.timers.enable();
  const charge = t.mock.fn(
    async () => {},
    () => Promise.reject(new Error('card declined')),
    { times: 1 },
  );
  const { broker, shop } = await start(t, 'system', charge);
  shop.publish('shop', 'order.placed', { id: 7 });
  await broker.idle();
  broker.faults.dropConnections();
  for (const ms of [0, 1000, 10 * MINUTE]) {
    t.mock.timers.tick(ms);
    await broker.idle();
  }
  assert.equal((await shop.request('', 'orders.status', { id: 7 })).text(), 'paid');
});
