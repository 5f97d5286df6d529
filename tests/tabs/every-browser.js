// What must hold in each browser.
import { listen } from 'leveret/node';
import { expect, test } from 'vitest';
import { newBroker, range } from '../server/helpers.js';
import { confirmedIn, expectNothingLost, expectProgress, startLoad } from './load.js';

/** So long that only a test that asks for it has a tab taken for frozen. */
export const PATIENT = { takeoverAfter: 600_000 };

export async function holderOf(tabs) {
  for (const tab of tabs) if (await tab.run(() => broker.isHolder)) return tab;
}

export function testInBrowser(newTab) {
  test('holders close and reload under load, and nothing confirmed is lost or published twice', async () => {
    let started = 0;
    const join = async (tab) => {
      await tab.open(PATIENT);
      await tab.run(startLoad, `tab-${started++}`);
      return tab;
    };
    const tabs = [await join(await newTab()), await join(await newTab()), await join(await newTab())];
    const confirmed = [];
    for (const ending of ['close', 'reload', 'close', 'reload']) {
      await expectProgress(tabs);
      const holder = await holderOf(tabs);
      confirmed.push(...(await confirmedIn(holder)));
      await holder.page[ending]();
      tabs.splice(tabs.indexOf(holder), 1, await join(ending === 'close' ? await newTab() : holder));
    }
    await expectProgress(tabs);
    await expectNothingLost(tabs, confirmed);
  });

  test('a holder that freezes under load is replaced, and joins the others when it wakes', async () => {
    const tab = await newTab();
    const worker = await (await tab.worker()).open(PATIENT);
    await tab.open({ takeoverAfter: 1000 });
    await worker.run(startLoad, 'worker');
    await tab.run(startLoad, 'tab');
    await expectProgress([worker, tab]);

    await worker.run(() => void setTimeout(freeze));
    await tab.until(() => broker.isHolder);
    await expectProgress([tab]);
    await worker.thaw();
    await expectProgress([worker, tab]);
    await expectNothingLost([tab, worker], []);
  });

  test('a deposed holder that wakes with something to write cannot write it', async () => {
    const tab = await newTab();
    const worker = await (await tab.worker()).open(PATIENT);
    await worker.run(() => broker.declareQueue('jobs'));
    await tab.open({ takeoverAfter: 1000 });
    await worker.run(() => {
      // It freezes on its way into the transaction, when it is too late to learn that it has lost the lock.
      const { transaction } = IDBDatabase.prototype;
      IDBDatabase.prototype.transaction = function (...args) {
        freeze();
        return transaction.apply(this, args);
      };
      setTimeout(() => (globalThis.late = outcome(broker.sendToQueue('jobs', 'late'))));
    });
    await tab.until(() => broker.isHolder);
    await tab.run(() => broker.sendToQueue('jobs', 'next'));
    await worker.thaw();

    expect(await worker.run(() => late)).toBe('OUTCOME_UNKNOWN');
    await tab.run(() => broker.close());
    expect(await worker.run(async () => (await broker.peek('jobs')).map((m) => m.text()))).toEqual(['next']);
    expect(await worker.run(() => uncaught)).toEqual([]);
  });

  test('an outbox fills while the server is away, and drains in order through a takeover', async () => {
    const server = newBroker();
    server.declareQueue('orders');
    server.faults.refuseConnections();
    const { webAmqpUrl } = await listen(server, { port: 0, webAmqpPort: 0 });
    const [first, second] = [await (await newTab()).open(PATIENT), await (await newTab()).open(PATIENT)];
    for (const tab of [first, second]) {
      await tab.run(async (url) => {
        await broker.declareQueue('outbox');
        globalThis.errors = [];
        const onError = ({ message }) => errors.push(message);
        const options = { from: { queue: 'outbox' }, to: { url, queue: 'orders' }, maxReconnectDelay: 100, onError };
        globalThis.mover = await shovel(broker, options);
      }, webAmqpUrl);
    }
    const send = (numbers) => Promise.all(numbers.map((number) => broker.sendToQueue('outbox', number)));
    await second.run(send, range(500));
    await second.until(() => errors.length > 0 && mover.state === 'connecting');

    server.faults.refuseConnections(false);
    await second.run(() => mover.drained());
    expect(await second.run(() => [mover.moved, mover.state])).toEqual([500, 'running']);
    expect(server.inspect('connections')).toHaveLength(1);

    await second.run(send, range(1000).slice(500));
    await first.page.close();
    await second.run(() => mover.drained());
    const arrived = server.peek('orders').map((message) => message.json());
    expect([...new Set(arrived)]).toEqual(range(1000));
    expect(await second.run(() => broker.checkQueue('outbox'))).toMatchObject({ messageCount: 0 });
  });
}
