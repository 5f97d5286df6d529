// Runs as it is under Jest, and under Vitest with --globals.
const { Broker } = require('leveret');
const { intercept } = require('leveret/node');
const { matchers } = require('leveret/testing');
const { startOrders } = require('./orders.js');

expect.extend(matchers);

const runner = globalThis.vi ?? jest;
const MINUTE = 60_000;
const url = 'amqps://orders:secret@rabbit.invalid?heartbeat=30';

let broker, interception, service, charge;

async function start(clock, options) {
  broker = new Broker({ clock, history: true });
  interception = intercept(broker);
  charge = runner.fn(async () => {});
  service = await startOrders({ url, charge, ...options });
  // In production, another service takes the announcements.
  broker.declareQueue('shipping');
  broker.bindQueue('shipping', 'shop', 'order.paid');
}

afterEach(async () => {
  expect(broker).toHaveNoUnacked();
  await service.stop();
  expect(broker).toPassAudit();
  interception.restore();
  await broker.close();
  runner.useRealTimers();
});

const place = (id) => broker.publish('shop', 'order.placed', { id }, { persistent: true });

describe('on the manual clock', () => {
  beforeEach(() => start('manual'));

  test('an order is charged and announced', async () => {
    place(7);
    await broker.idle();
    expect(broker).toHavePublished({ routingKey: 'order.paid', body: { id: 7 }, properties: { deliveryMode: 2 } });
  });

  test('an order fails three times, ten minutes apart, and then is parked', async () => {
    charge.mockRejectedValue(new Error('card declined'));
    place(7);
    await broker.advance(20 * MINUTE - 1);
    expect(charge).toHaveBeenCalledTimes(2);
    await broker.advance(1);
    expect(charge).toHaveBeenCalledTimes(3);
    expect(broker).toHaveQueued('orders.parked', [{ body: { id: 7 }, headers: { failures: 2 } }]);
    expect(broker).toHaveDeadLettered({ queue: 'orders', reason: 'rejected', times: 1 });
  });

  test('it says how far an order has got', async () => {
    const status = async () => (await broker.request('', 'orders.status', { id: 7 })).text();
    charge.mockRejectedValueOnce(new Error('card declined'));
    place(7);
    await broker.idle();
    expect(await status()).toBe('retrying');
    await broker.advance(10 * MINUTE);
    expect(await status()).toBe('paid');
  });

  test('an announcement that is nacked is sent again, without a second charge', async () => {
    broker.declareQueue('invoices');
    broker.bindQueue('invoices', 'shop', 'order.paid');
    place(7);
    broker.faults.nackNext();
    await broker.idle();
    expect(broker).toHavePublished({ routingKey: 'order.paid', times: 2 });
    expect(broker).toHaveQueued('invoices', [{ body: { id: expect.any(Number) } }]);
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test('a failed assertion says why', async () => {
    broker.publish('shop', 'order.created', { id: 7 });
    await broker.idle();
    expect(() => expect(broker).toHavePublished({ routingKey: 'order.paid' })).toThrow(
      "✗ queue 'orders': `order.placed` wants `placed`",
    );
    expect(broker).not.toPassAudit();
    broker.reset();
  });
});

describe("on the runner's fake timers", () => {
  beforeEach(() => {
    runner.useFakeTimers({ now: 0 });
    return start('system', { backOff: [MINUTE, 5 * MINUTE, 25 * MINUTE] });
  });

  test('retries back off', async () => {
    const minutes = [];
    charge.mockImplementation(async () => {
      minutes.push(Date.now() / MINUTE);
      throw new Error('card declined');
    });
    place(7);
    await broker.idle();
    await runner.advanceTimersByTimeAsync(60 * MINUTE);
    expect(minutes).toEqual([0, 1, 6, 31]);
    expect(broker).toHaveQueued('orders.parked', 1);
  });

  test('a waiting order outlives a restart, and the service comes back for it', async () => {
    charge.mockRejectedValueOnce(new Error('card declined'));
    place(7);
    await broker.idle();
    broker.faults.refuseConnections();
    broker.faults.restart();
    await broker.idle();
    await runner.advanceTimersByTimeAsync(2 * MINUTE);
    expect(broker).toHaveQueued('orders', [{ body: { id: 7 } }]);

    broker.faults.refuseConnections(false);
    await runner.advanceTimersByTimeAsync(5 * MINUTE);
    await broker.idle();
    expect(broker).toHavePublished({ routingKey: 'order.paid', times: 1 });
  });
});
