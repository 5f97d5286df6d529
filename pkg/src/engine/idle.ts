import { afterRealTime, nextTurn } from '#platform';
import type { Engine } from './engine.ts';
import { Runaway } from './runaway.ts';

/** Under the five seconds that test runners give a test, so that our account of the problem is the one shown. */
export const IDLE_TIMEOUT = 4000;
/** How often progress is looked for within the time-out. */
const LOOKS = 16;
/** The turns of the event loop that a client may take between getting bytes and sending the next. */
const CLIENT_TURNS = 4;
/** How long an intercepted client with unacked messages is taken to be still working on them, in milliseconds. */
const CLIENT_GRACE = 250;
const MAX_LISTED = 10;

/** Resolves once nothing more will happen by itself. `mayRun` says how many handlers need not be waited for. */
export async function idle(engine: Engine, timeout: number, mayRun: () => number = () => 0): Promise<void> {
  const { dispatcher, sockets } = engine;
  const errors = dispatcher.catchErrors();
  let watchdog: Watchdog | undefined;
  for (let quiet = 0, seen = dispatcher.activity; engine.isOpen && !watchdog?.error; ) {
    await new Promise<void>(nextTurn);
    if (!engine.isOpen) break;
    quiet = dispatcher.isBusy || seen !== dispatcher.activity ? 0 : quiet + 1;
    seen = dispatcher.activity;
    const isWaiting = !dispatcher.isBusy && dispatcher.running.size > mayRun();
    const isQuiet = !dispatcher.isBusy && !isWaiting && (!sockets.hasIntercepted || quiet >= CLIENT_TURNS);
    if (isQuiet && !(await clientsWereWorking(engine))) break;
    watchdog ??= new Watchdog(engine, timeout);
    if (isWaiting) await dispatcher.stirred();
  }
  watchdog?.stop();
  if (watchdog?.error) errors.add(watchdog.error);
  dispatcher.rethrow(errors);
}

/** The activity at which each broker's clients were last given their grace and did nothing with it. */
const graceSpent = new WeakMap<Engine, number>();

/** An intercepted handler cannot be seen, but its unacked message or unconfirmed publish can. */
async function clientsWereWorking(engine: Engine): Promise<boolean> {
  const { dispatcher, sockets } = engine;
  const before = dispatcher.activity;
  if (!sockets.hasIntercepted || graceSpent.get(engine) === before) return false;
  await engine.synced();
  if (dispatcher.activity !== before || dispatcher.isBusy) return true;
  if (!engine.isOpen || !engine.parts.core.interceptedHoldUnacked()) return false;

  let isOver = false;
  const cancel = afterRealTime(CLIENT_GRACE, () => {
    isOver = true;
    dispatcher.stir();
  });
  while (!isOver && engine.isOpen && dispatcher.activity === before) await dispatcher.stirred();
  cancel();
  if (dispatcher.activity === before) graceSpent.set(engine, before);
  return dispatcher.activity !== before;
}

/** Fails an `idle` that gets nowhere for a whole time-out, however busy it is. */
class Watchdog {
  error: Error | undefined;
  stop: () => void = () => {};
  readonly #engine: Engine;
  readonly #timeout: number;
  readonly #runaway: Runaway;
  #stalls = 0;
  #last: { activity: number; made: number };

  constructor(engine: Engine, timeout: number) {
    this.#engine = engine;
    this.#timeout = timeout;
    this.#runaway = new Runaway(engine);
    this.#last = { activity: engine.dispatcher.activity, made: 0 };
    this.#wait();
  }

  #wait(): void {
    this.stop = afterRealTime(this.#timeout / LOOKS, () => this.#look());
  }

  #look(): void {
    if (!this.#engine.isOpen) return;
    const { dispatcher } = this.#engine;
    const sample = this.#runaway.sample();
    const now = { activity: dispatcher.activity, made: sample.published + sample.redeliveries };
    // Progress is doing work without making more of it.
    const isProgress = now.activity !== this.#last.activity && now.made <= this.#last.made;
    const isLooping = now.made > this.#last.made || (now.made > LOOKS && dispatcher.running.size === 0);
    this.#stalls = isProgress ? 0 : this.#stalls + 1;
    this.#last = now;
    if (this.#stalls < LOOKS) {
      this.#wait();
      return;
    }
    const why = isLooping ? this.#runaway.describe(sample) : this.#describeRunning();
    this.error = new Error(`idle() got nowhere in ${this.#timeout} ms, because of ${why}`);
    dispatcher.halt();
    dispatcher.stir();
  }

  #describeRunning(): string {
    const running = [...this.#engine.dispatcher.running];
    const lines = running.slice(0, MAX_LISTED).map(({ receiver, message }) => {
      const holder = `consumer '${receiver.consumerTag}' of queue '${receiver.queue}'`;
      return `\n  ${holder} is holding delivery ${message.deliveryTag}, with key '${message.routingKey}'`;
    });
    if (running.length > MAX_LISTED) lines.push(`\n  and ${running.length - MAX_LISTED} more`);
    return `handlers that have not settled:${lines.join('')}\nIf they need longer, pass { timeout }.`;
  }
}
