import { afterRealTime, nextTurn } from '#platform';
import type { Engine } from './engine.ts';
import { Watchdog } from './watchdog.ts';

/** Under the five seconds that test runners give a test, so that our account of the problem is the one shown. */
export const IDLE_TIMEOUT = 4000;
/** In real milliseconds. */
export const DEFAULT_GRACE = 250;
/** The turns of the event loop that a client may take between getting bytes and sending the next. */
const CLIENT_TURNS = 4;

/** Resolves once nothing more will happen by itself. Rejects with what handlers threw on the way. */
export async function idle(engine: Engine, timeout: number): Promise<void> {
  const errors = engine.errors.catch();
  await settle(engine, timeout).catch((stuck) => errors.add(stuck));
  engine.errors.rethrow(errors);
}

/** Like `idle`, but rejects only if it is stuck. `mayRun` says how many handlers need not be waited for. */
export async function settle(engine: Engine, timeout: number, mayRun: () => number = () => 0): Promise<void> {
  const { dispatcher, sockets } = engine;
  const turns = sockets.clientGrace === undefined ? 0 : CLIENT_TURNS;
  const watchdog = new Watchdog(engine, timeout);
  try {
    for (let quiet = 0, seen = dispatcher.activity; !watchdog.error; ) {
      // Late, so that clients that need no prompting keep their order.
      if (quiet === CLIENT_TURNS - 1) sockets.prompt();
      await new Promise<void>(nextTurn);
      if (!engine.isOpen) return;
      quiet = dispatcher.isBusy || seen !== dispatcher.activity ? 0 : quiet + 1;
      seen = dispatcher.activity;
      if (dispatcher.isBusy || watchdog.error) continue;
      if (engine.deliveries.running.length > mayRun()) await dispatcher.stirred();
      else if (quiet >= turns && !(await clientsWereWorking(engine, watchdog))) return;
    }
    throw watchdog.error;
  } finally {
    watchdog.stop();
  }
}

/** The activity at which each broker's clients were last given their grace and did nothing with it. */
const graceSpent = new WeakMap<Engine, number>();

/**
 * Neither an intercepted handler nor the body of a `for await` can be seen, and either may have stopped for good. While
 * one may be at work, it is given some real time to show it.
 */
async function clientsWereWorking(engine: Engine, watchdog: Watchdog): Promise<boolean> {
  const { dispatcher, deliveries } = engine;
  const { clientGrace } = engine.sockets;
  const before = dispatcher.activity;
  if ((clientGrace === undefined && deliveries.iterating === 0) || graceSpent.get(engine) === before) return false;
  await engine.synced();
  if (dispatcher.activity !== before || dispatcher.isBusy) return true;
  const grace = clientGrace ?? DEFAULT_GRACE;
  if (grace === 0 || !engine.isOpen) return false;
  if (deliveries.iterating === 0 && !engine.parts().core.interceptedHoldUnacked()) return false;

  let isOver = false;
  const cancel = afterRealTime(grace, () => {
    isOver = true;
    dispatcher.stir();
  });
  while (!isOver && !watchdog.error && engine.isOpen && dispatcher.activity === before) await dispatcher.stirred();
  cancel();
  if (isOver && dispatcher.activity === before) graceSpent.set(engine, before);
  // Even if the grace ran out, look once more: in a process that was held up, the client's own I/O may be due too.
  return true;
}
