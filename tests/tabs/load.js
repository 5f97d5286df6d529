// A load for every tab to run, and what must hold after it, whichever tabs have gone meanwhile.
import { expect } from 'vitest';

/** Each message stays in `kept`. It also goes to `work`, whose consumers put it in `done` before they acknowledge it. */
export async function startLoad(name) {
  await broker.declareExchange('events', 'fanout');
  for (const queue of ['kept', 'work', 'done']) await broker.declareQueue(queue);
  for (const queue of ['kept', 'work']) await broker.bindQueue(queue, 'events');
  const load = { confirmed: [], failures: [], handled: 0, isOn: true };
  broker.on('error', (error) => load.failures.push(error.code ?? String(error)));

  async function handle(message) {
    await broker.sendToQueue('done', message.body);
    load.handled++;
    await broker.ack(message);
  }
  await broker.consume('work', handle, { prefetch: 50 });

  let next = 0;
  async function publishInTurn() {
    while (load.isOn) {
      const id = `${name} ${next++}`;
      await broker.publish('events', '', id.padEnd(500)).then(
        () => load.confirmed.push(id),
        (error) => load.failures.push(error.code),
      );
    }
  }
  const publishers = Array.from({ length: 8 }, publishInTurn);
  globalThis.load = load;
  globalThis.stopLoad = async () => {
    load.isOn = false;
    await Promise.all(publishers);
  };
}

/** Waits until each tab has had more publishes confirmed, and has handled more messages. */
export async function expectProgress(tabs) {
  for (const tab of tabs) {
    const before = await tab.run(() => [load.confirmed.length, load.handled]);
    await tab.until(([confirmed, handled]) => load.confirmed.length > confirmed + 20 && load.handled > handled, before);
  }
}

export const confirmedIn = (tab) => tab.run(() => load.confirmed);

/** `earlier` is what tabs that have gone had seen confirmed. */
export async function expectNothingLost(tabs, earlier) {
  const confirmed = [...earlier];
  for (const tab of tabs) {
    await tab.run(() => stopLoad());
    confirmed.push(...(await confirmedIn(tab)));
    expect(await tab.run(() => load.failures.filter((code) => code !== 'OUTCOME_UNKNOWN'))).toEqual([]);
    expect(await tab.run(() => uncaught)).toEqual([]);
  }
  const [reader] = tabs;
  const idsIn = (queue) => reader.run(async (queue) => (await broker.peek(queue)).map((m) => m.text().trim()), queue);
  const kept = await idsIn('kept');
  const stored = new Set(kept);
  expect(confirmed.filter((id) => !stored.has(id))).toEqual([]);

  // Rising numbers also show that nothing was published twice.
  const last = new Map();
  for (const [name, number] of kept.map((id) => id.split(' '))) {
    expect(Number(number)).toBeGreaterThan(last.get(name) ?? -1);
    last.set(name, Number(number));
  }

  // `done` may have more: a consumer can get a message whose holder goes before storing and confirming it.
  async function notDone() {
    const done = new Set(await idsIn('done'));
    return kept.filter((id) => !done.has(id));
  }
  await expect.poll(notDone).toEqual([]);
}
