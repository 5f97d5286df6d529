import { BrokerError, closedError } from '../errors.ts';
import type { Disk } from '../storage/disk.ts';
import type { Inspection } from '../types/inspection.ts';
import { Batches } from './batch.ts';
import { type Clock, ManualClock, SystemClock } from './clock.ts';
import { type Core, type Instance, Signal } from './core.ts';
import { Deliveries } from './deliveries.ts';
import { Dispatcher } from './dispatcher.ts';
import { ErrorRoute } from './error-route.ts';
import { Inbox } from './inbox.ts';
import { Lead } from './lead.ts';
import { Listeners } from './listeners.ts';
import { Sockets } from './sockets.ts';
import { Syncer } from './syncer.ts';

/** What is in reach only while the broker is open, so that closing it frees its memory. */
export interface Parts {
  readonly core: Core;
  readonly inbox: Inbox;
  readonly batches: Batches;
}

/** One wasm instance, and all that it takes to run it: handlers, a timer, sockets and syncs. */
export class Engine {
  readonly listeners = new Listeners();
  readonly errors = new ErrorRoute(this.listeners.error);
  readonly lead = new Lead();
  readonly deliveries = new Deliveries(this);
  readonly dispatcher = new Dispatcher(this);
  readonly sockets = new Sockets(this);
  readonly clock: Clock;
  /** Each runs as the broker closes, which waits for what it returns. */
  readonly onClose = new Set<() => unknown>();
  #parts: Parts | undefined;
  #syncer: Syncer | undefined;
  #closing: Promise<void> | undefined;

  constructor(instance: Instance, isManual: boolean, disk?: Disk) {
    this.#parts = {
      core: instance.core,
      inbox: new Inbox(instance, disk !== undefined),
      batches: new Batches(instance),
    };
    this.clock = isManual ? new ManualClock(this) : new SystemClock(this);
    this.#syncer = disk && new Syncer(instance.core, disk, (failure) => this.#onSynced(failure));
  }

  get isOpen(): boolean {
    return this.#parts !== undefined;
  }

  /** The one way to the core, so that whoever asks finds it up to date. */
  parts(): Parts {
    if (this.#parts === undefined) throw closedError('broker');
    this.catchUp();
    return this.#parts;
  }

  catchUp(): void {
    if (this.lead.isAhead() && this.#parts) this.attend(this.lead.surrender(this.#parts.core));
  }

  /** The way into the core for all but publishing, getting and acking. */
  call<T>(command: (core: Core) => T): T {
    const { core } = this.parts();
    core.tick();
    try {
      return command(core);
    } catch (error) {
      throw Array.isArray(error) ? new BrokerError(error[0], error[1]) : error;
    } finally {
      this.attend(core.signals());
    }
  }

  /** Brings the broker up to the time. Like any call, it throws if the broker is closed. */
  tick(): void {
    this.call(() => {});
  }

  /** Sees to what the core has signalled. No user code runs here. */
  attend(signals: number): void {
    this.lead.isTimed = (signals & Signal.Timed) !== 0;
    if (signals & Signal.Work) this.dispatcher.schedule();
    if (signals & Signal.Deadline) this.clock.follow();
    if (signals & Signal.Sync) this.#syncer?.request();
  }

  inspect<Part extends keyof Inspection>(part: Part): Inspection[Part] {
    return this.call((core) => core.inspect(part));
  }

  async synced(): Promise<void> {
    this.tick();
    await this.#syncer?.synced();
  }

  #onSynced(failure: BrokerError | undefined): void {
    if (!this.isOpen) return;
    if (failure) this.errors.report(failure);
    this.attend(this.parts().core.signals());
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.sockets.close();
    const closing = [...this.onClose].map((close) => close());
    closing.push(this.#syncer?.close());
    this.onClose.clear();
    this.#parts = this.#syncer = undefined;
    this.clock.stop();
    this.deliveries.close();
    this.dispatcher.stir();
    await Promise.all(closing);
  }
}
