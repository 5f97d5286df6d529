import rascal from 'rascal';
import { expect, onTestFinished, test } from 'vitest';
import { next } from '../testing/support.js';
import { through, throughEachDoor, traced } from './doors.js';

async function start(url) {
  const vhost = {
    connection: { url, retry: { min: 10, max: 20 } },
    exchanges: ['shop', 'dead'],
    queues: { orders: { options: { deadLetterExchange: 'dead' } }, parked: {} },
    bindings: ['shop[order.*] -> orders', 'dead[#] -> parked'],
    publications: { placed: { exchange: 'shop', routingKey: 'order.placed' } },
    subscriptions: { orders: { queue: 'orders', retry: { delay: 10 }, closeTimeout: 1 } },
  };
  const app = await rascal.BrokerAsPromised.create(rascal.withDefaultConfig({ vhosts: { '/': vhost } }));
  onTestFinished(() => app.shutdown());
  const subscription = await app.on('error', () => {}).subscribe('orders');
  const publish = async (order) => next(await app.publish('placed', order), 'success');
  return { app, subscription: subscription.on('error', () => {}), publish };
}

throughEachDoor(() => {
  test('republishes a failing message twice, and then parks it', async ({ broker, url }) => {
    const { subscription, publish } = await start(url);
    const recovery = [{ strategy: 'republish', attempts: 2 }, { strategy: 'nack' }];
    subscription.on('message', (_message, _order, settle) => settle(new Error('no stock'), recovery));
    const parked = traced(broker, 'dead-lettered');
    await publish({ id: 7 });
    await parked;
    expect(broker).toHavePublished({ body: { id: 7 }, times: 3 });
    expect(broker).toHaveQueued('parked', [{ body: { id: 7 } }]);
  });

  test('declares and subscribes again after a restart', async ({ broker, url }) => {
    const { app, subscription, publish } = await start(url);
    subscription.on('message', (_message, _order, settle) => settle());
    await next(subscription, 'subscribed');
    const [ready, acked] = [next(app, 'vhost_initialised'), traced(broker, 'acked')];
    broker.faults.restart();
    broker.deleteExchange('shop');
    await ready;
    await publish({ id: 8 });
    await acked;
    expect(broker).toHaveQueued('orders', 0);
  });
});

through('intercept', () => {
  test('idle waits for it to subscribe, publish and acknowledge', async ({ broker, url }) => {
    const { app, subscription } = await start(url);
    subscription.on('message', (_message, _order, settle) => settle());
    app.publish('placed', { id: 9 });
    await broker.idle();
    expect(broker.history({ type: 'acked' })).toHaveLength(1);
  });
});
