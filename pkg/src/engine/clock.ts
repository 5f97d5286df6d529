import { MAX_DELAY } from '../check.ts';
import type { Engine } from './engine.ts';
import { IDLE_TIMEOUT, settle } from './idle.ts';

export interface Clock {
  /** The core's next deadline may have moved. */
  follow(): void;
  /** Calls back after `ms` on this clock. Returns a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
  advance(ms: number): Promise<void>;
  stop(): void;
}

/** All that a timer holds on to, so that a broker that nobody can reach or hear from is collected. */
class Wake {
  readonly #at: number;
  // Those of the time: a test may put fake ones in their place, or take them away.
  readonly #set = setTimeout;
  readonly #clear = clearTimeout;
  readonly #timer: ReturnType<typeof setTimeout>;
  #kept: SystemClock | undefined;

  constructor(clock: WeakRef<SystemClock>, at: number) {
    this.#at = at;
    this.#timer = setTimeout(
      () => (this.#kept ?? clock.deref())?.fire(),
      Math.min(Math.max(at - Date.now(), 0), MAX_DELAY),
    );
  }

  /** When it will fire. Undefined if a test may have swapped the timers, or cleared them, since it was set. */
  get due(): number | undefined {
    return this.#set === setTimeout && this.#at >= Date.now() ? this.#at : undefined;
  }

  /** Keeps the clock's broker, and the process, alive. With no clock, it lets them go. */
  keep(clock: SystemClock | undefined): void {
    this.#kept = clock;
    // A browser's timer is a number, with no process to keep alive.
    if (typeof this.#timer === 'object') this.#timer[clock ? 'ref' : 'unref']();
  }

  cancel(): void {
    this.#clear.call(undefined, this.#timer);
  }
}

/** Keeps one timer, for the core's next deadline. It uses the globals, so that it follows fake timers. */
export class SystemClock implements Clock {
  readonly #engine: Engine;
  #wake: Wake | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  follow(): void {
    const { core } = this.#engine.parts();
    const deadline = core.nextDeadline();
    // A timer that is too early is left to fire and find nothing, which is cheaper than moving it each time.
    if (deadline < (this.#wake?.due ?? Number.POSITIVE_INFINITY)) {
      this.stop();
      this.#wake = new Wake(new WeakRef(this), deadline);
    }
    this.#wake?.keep(core.awaitsExpiry() ? this : undefined);
  }

  fire(): void {
    this.stop();
    this.#engine.dispatcher.rest();
    this.#engine.tick();
    // Now and not in a microtask, so that handlers run between the expiries of one synchronous jump of fake timers.
    this.#engine.dispatcher.run();
    if (this.#engine.isOpen) this.follow();
  }

  after(ms: number, callback: () => void): () => void {
    const [timer, clear] = [setTimeout(callback, ms), clearTimeout];
    return () => clear(timer);
  }

  async advance(): Promise<void> {
    throw new TypeError("advance() needs a broker made with { clock: 'manual' }");
  }

  stop(): void {
    this.#wake?.cancel();
    this.#wake = undefined;
  }
}

interface Alarm {
  readonly at: number;
  readonly callback: () => void;
  /** Whether a handler may be waiting for it. */
  readonly holdsHandler: boolean;
}

export class ManualClock implements Clock {
  readonly #engine: Engine;
  readonly #alarms = new Set<Alarm>();
  #advancing: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  follow(): void {}

  stop(): void {}

  after(ms: number, callback: () => void): () => void {
    const { dispatcher, deliveries } = this.#engine;
    const holdsHandler = dispatcher.isRunning || deliveries.running.length > 0;
    const alarm = { at: this.#engine.parts().core.now() + ms, callback, holdsHandler };
    this.#alarms.add(alarm);
    dispatcher.stir();
    return () => this.#alarms.delete(alarm);
  }

  /** Calls that overlap take their turns. */
  advance(ms: number): Promise<void> {
    const advanced = this.#advancing.then(() => this.#advance(ms));
    this.#advancing = advanced.catch(() => {});
    return advanced;
  }

  async #advance(ms: number): Promise<void> {
    const engine = this.#engine;
    const end = engine.parts().core.now() + ms;
    const errors = engine.errors.catch();
    // A handler that waits for a reply or its time-out cannot settle until the clock has moved.
    const held = (): number => [...this.#alarms].filter((alarm) => alarm.holdsHandler).length;
    const runHandlers = (): Promise<void> => settle(engine, IDLE_TIMEOUT, held);
    try {
      await runHandlers();
      while (engine.isOpen) {
        let next = engine.parts().core.nextDeadline();
        for (const alarm of this.#alarms) next = Math.min(next, alarm.at);
        engine.call((core) => core.advanceTo(Math.min(next, end)));
        if (next > end) break;
        // A reply that comes at the last moment is in time.
        if (engine.dispatcher.isBusy) await runHandlers();
        const due = [...this.#alarms].filter((alarm) => alarm.at <= next);
        for (const alarm of due) if (this.#alarms.delete(alarm)) alarm.callback();
        if (due.length > 0) await runHandlers();
      }
    } catch (stuck) {
      errors.add(stuck);
    }
    engine.errors.rethrow(errors);
  }
}
