import { MAX_DELAY } from '../check.ts';
import type { Activity } from './activity.ts';
import type { Boundary } from './boundary.ts';
import type { Deliveries } from './deliveries.ts';
import type { Scheduler } from './scheduler.ts';

interface Clock {
  /** The core's next deadline may have moved. */
  followDeadline(): void;
  /** A test may have swapped the timers, though the next deadline has not moved. */
  followTimers(): void;
  /** Calls back after `ms` on this clock. Returns a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
  stop(): void;
}

/** A timer that holds its clock weakly, so that a broker that nobody can reach or hear from is collected. */
class WeakTimer {
  readonly #at: number;
  // The functions that were current when it was set. A test may since have faked them, or put the real ones back.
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

  get isSwapped(): boolean {
    return this.#set !== setTimeout;
  }

  /** When it will fire. Undefined if a test may have swapped the timers, or cleared them, since it was set. */
  get due(): number | undefined {
    return !this.isSwapped && this.#at >= Date.now() ? this.#at : undefined;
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
  readonly #boundary: Boundary;
  readonly #scheduler: Scheduler;
  #timer: WeakTimer | undefined;

  constructor(boundary: Boundary, scheduler: Scheduler) {
    this.#boundary = boundary;
    this.#scheduler = scheduler;
  }

  followDeadline(): void {
    const { core } = this.#boundary.wasm;
    const deadline = core.nextDeadline();
    // A timer that is too early is left to fire and find nothing, which is cheaper than moving it each time.
    if (deadline < (this.#timer?.due ?? Number.POSITIVE_INFINITY)) {
      this.stop();
      this.#timer = new WeakTimer(new WeakRef(this), deadline);
    }
    this.#timer?.keep(core.awaitsExpiry() ? this : undefined);
  }

  followTimers(): void {
    if (!this.#timer?.isSwapped) return;
    this.stop();
    this.followDeadline();
  }

  fire(): void {
    this.stop();
    // Now and not in a microtask, so that handlers run between the expiries of one synchronous jump of fake timers.
    this.#scheduler.runFromTimer();
    if (this.#boundary.isOpen) this.followDeadline();
  }

  after(ms: number, callback: () => void): () => void {
    const [timer, clear] = [setTimeout(callback, ms), clearTimeout];
    return () => clear(timer);
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }
}

interface Alarm {
  readonly at: number;
  readonly callback: () => void;
  /** Whether a handler may be waiting for it. */
  readonly holdsHandler: boolean;
}

interface ManualClockParts {
  readonly boundary: Boundary;
  readonly scheduler: Scheduler;
  readonly deliveries: Deliveries;
  readonly activity: Activity;
}

/** Stands still, except when `advance` moves the core's time and rings the alarms that are then due. */
export class ManualClock implements Clock {
  readonly #parts: ManualClockParts;
  readonly #alarms = new Set<Alarm>();

  constructor(parts: ManualClockParts) {
    this.#parts = parts;
  }

  followDeadline(): void {}

  followTimers(): void {}

  stop(): void {}

  after(ms: number, callback: () => void): () => void {
    const { boundary, scheduler, deliveries, activity } = this.#parts;
    const holdsHandler = scheduler.isRunning || deliveries.running.length > 0;
    const alarm = { at: boundary.wasm.core.now() + ms, callback, holdsHandler };
    this.#alarms.add(alarm);
    activity.wake();
    return () => this.#alarms.delete(alarm);
  }

  /** How many handlers may be waiting for an alarm. */
  get waitingHandlers(): number {
    return [...this.#alarms].filter((alarm) => alarm.holdsHandler).length;
  }

  /** The core's next deadline or the first alarm, whichever is sooner. */
  nextDeadline(): number {
    let next = this.#parts.boundary.call((core) => core.nextDeadline());
    for (const alarm of this.#alarms) next = Math.min(next, alarm.at);
    return next;
  }

  /** Returns whether any was due. */
  ringAlarms(time: number): boolean {
    const due = [...this.#alarms].filter((alarm) => alarm.at <= time);
    for (const alarm of due) if (this.#alarms.delete(alarm)) alarm.callback();
    return due.length > 0;
  }
}
