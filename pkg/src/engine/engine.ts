import type { BrokerError, BrokerFailure } from '../errors.ts';
import type { Disk } from '../storage/disk.ts';
import type { Inspection } from '../types/inspection.ts';
import { Activity } from './activity.ts';
import { Boundary } from './boundary.ts';
import { ManualClock, SystemClock } from './clock.ts';
import type { Core, Instance } from './core.ts';
import { Deliveries } from './deliveries.ts';
import { ErrorRoute } from './error-route.ts';
import { Tracing } from './events.ts';
import type { HandlerWatch } from './handler-watch.ts';
import { Log } from './log.ts';
import { Scheduler } from './scheduler.ts';
import { Sockets } from './sockets.ts';
import { Syncer } from './syncer.ts';
import type { Endpoint } from './transport.ts';

/** One core, and all that it takes to run it. This only wires the parts together, and none of them imports it. */
export class Engine {
  readonly errors = new ErrorRoute();
  readonly activity = new Activity((action) => this.asBroker(action));
  readonly hasStorage: boolean;
  readonly boundary: Boundary;
  readonly tracing: Tracing;
  readonly log: Log;
  readonly deliveries: Deliveries;
  readonly sockets: Sockets;
  readonly scheduler: Scheduler;
  readonly clock: ManualClock | SystemClock;
  /** Each runs as the broker closes, which waits for what it returns. */
  readonly onClose = new Set<() => unknown>();
  /** The ports that it is served on, by every call of `listen`. */
  readonly endpoints = new Set<Endpoint>();
  /** Hears that parameters may have changed. It is set by what runs the shovels that name other hosts. */
  onParameters: (() => void) | undefined;
  /** Set while there are clients in this process, or may be at any moment. */
  handlerWatch: HandlerWatch | undefined;
  /** What `idle` must wait for besides, such as a client's return after a fault. `what` names it in an error. */
  readonly expected = new Set<{ readonly what: string }>();
  /** Each makes an `idle` or a `waitFor` that is under way give up now. */
  readonly waiting = new Set<() => void>();
  #onFailure!: (error: Error) => void;
  /** Resolves if the core traps or the storage fails for good, whoever else is told. */
  readonly failure = new Promise<Error>((resolve) => {
    this.#onFailure = resolve;
  });
  #syncer: Syncer | undefined;
  #closing: Promise<void> | undefined;

  constructor(instance: Instance, core: Core, isManual: boolean, disk?: Disk) {
    const { errors, activity } = this;
    this.hasStorage = disk !== undefined;
    const boundary = new Boundary(core, instance.memory, {
      onWork: () => this.scheduler.schedule(),
      onDeadline: () => this.clock.followDeadline(),
      onTimed: () => this.clock.followTimers(),
      onSync: () => this.#syncer?.request(),
    });
    this.boundary = boundary;
    this.tracing = new Tracing(boundary, errors);
    this.log = new Log(boundary, errors);
    this.deliveries = new Deliveries(boundary, errors, activity);
    this.sockets = new Sockets(boundary, activity);
    this.scheduler = new Scheduler(boundary, activity, this);
    this.clock = isManual ? new ManualClock(this) : new SystemClock(boundary, this.scheduler);
    this.#syncer = disk && new Syncer(core, disk, (failure, isAwaited) => this.#onSynced(failure, isAwaited));
    instance.onTrap = (failure) => this.#onTrap(failure);
  }

  get isOpen(): boolean {
    return this.boundary.isOpen;
  }

  /** Runs the broker's own work so that it does not count as that of an intercepted handler that set it off. */
  asBroker(action: () => void): void {
    if (this.handlerWatch) this.handlerWatch.outside(action);
    else action();
  }

  /** Runs `tell`, which tells a client in this process that it has lost its connection. */
  tellDisconnected(tell: () => void): void {
    if (this.handlerWatch) this.handlerWatch.disconnect(tell);
    else tell();
  }

  /** Gives the core a command. It throws if the broker is closed. */
  call<T>(command: (core: Core) => T): T {
    return this.boundary.call(command);
  }

  /** Like `call`, for a command that may add, change or delete a parameter. */
  define<T>(command: (core: Core) => T): T {
    const result = this.call(command);
    this.onParameters?.();
    return result;
  }

  /** Brings the broker up to the time. Like any call, it throws if the broker is closed. */
  tick(): void {
    this.call(() => {});
  }

  inspect<Part extends keyof Inspection>(part: Part): Inspection[Part] {
    return this.call((core) => core.inspect(part));
  }

  /** Whether storage has a sync under way, which may release confirms and deliveries. */
  get isSyncing(): boolean {
    return this.#syncer?.isSyncing ?? false;
  }

  async synced(): Promise<void> {
    this.tick();
    await this.#syncer?.synced();
  }

  #onSynced(failure: BrokerError | undefined, isAwaited: boolean): void {
    if (failure) this.log.writeFailure('storage-failed', failure);
    if (failure) this.#onFailure(failure);
    if (failure && !isAwaited && this.isOpen) this.errors.report(failure);
    this.boundary.inBackground(() => this.tick());
    this.activity.wake();
  }

  #onTrap(failure: BrokerFailure): void {
    this.boundary.close(failure);
    this.#onFailure(failure);
    this.errors
      .reportFailure(failure)
      .then(() => this.log.writeFailure('broker-failed', failure))
      .then(() => this.close())
      .catch((error) => this.errors.report(error));
  }

  close(): Promise<void> {
    if (this.#closing) return this.#closing;
    // The promise comes first, since closing runs listeners, and one of them may call this again.
    let follow!: (closing: Promise<void>) => void;
    this.#closing = new Promise((resolve) => {
      follow = resolve;
    });
    follow(this.#close());
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.sockets.close();
    this.log.flush();
    const closing = [...this.onClose].map((close) => close());
    closing.push(this.boundary.failure ? this.#syncer?.abandon() : this.#syncer?.close());
    this.onClose.clear();
    this.#syncer = undefined;
    this.boundary.close();
    this.clock.stop();
    this.deliveries.close();
    this.activity.wake();
    await Promise.all(closing);
  }
}
