import { afterRealTime } from '#platform';
import { End, type ShovelCore } from '../engine/core.ts';
import type { Endpoint } from './endpoint.ts';
import { Link } from './link.ts';

// All in milliseconds.
const CONNECT_TIMEOUT = 10_000;
/** How long confirms on their way are waited for, and then the answer to a close. */
const CLOSE_TIMEOUT = 2000;
/** How often `drained` counts the source. */
const DRAIN_PERIOD = 10;

export interface Plan {
  readonly source: Endpoint;
  readonly target: Endpoint;
  readonly reconnectDelay: number;
  readonly maxReconnectDelay: number;
  report(error: Error, isFirst: boolean): void;
  /** Called whenever anything may have happened. */
  onChange?(): void;
}

/** Opens a shovel's two ends, and opens them again when they fail. The core moves the messages. */
export class Mover {
  readonly #core: ShovelCore;
  readonly #plan: Plan;
  readonly #links = new Map<End, Link>();
  readonly #waiters = new Set<() => void>();
  #isStopped = false;

  constructor(core: ShovelCore, plan: Plan) {
    this.#core = core;
    this.#plan = plan;
  }

  get moved(): number {
    return this.#core.moved();
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  get isMoving(): boolean {
    return !this.#isStopped && this.#isReady(End.Source) && this.#isReady(End.Target);
  }

  /** Resolves once it has been stopped, and has closed both ends. */
  async run(): Promise<void> {
    const { source, target, reconnectDelay, maxReconnectDelay, report } = this.#plan;
    while (!this.#isStopped) {
      // The target first, so that messages stay in their queue while it is out of reach.
      await this.#open(End.Target, target);
      if (this.#isReady(End.Target) && !this.#links.has(End.Source)) await this.#open(End.Source, source);
      if (this.isMoving) await this.#move();
      const failure = this.#links.get(End.Target)?.failure ?? this.#links.get(End.Source)?.failure;
      if (this.#isStopped || !failure) break;
      const earlier = this.#core.countFailure();
      report(failure, earlier === 0);
      await this.#close(End.Target);
      await this.#until(() => this.#isStopped, Math.min(reconnectDelay * 2 ** earlier, maxReconnectDelay));
      if (!this.#isReady(End.Source)) await this.#close(End.Source);
    }
    await this.#close(End.Target);
    await this.#close(End.Source);
  }

  stop(): void {
    this.#isStopped = true;
    this.#core.pause();
    this.#update();
  }

  async drained(): Promise<void> {
    // Twice in a row, since the count can overtake the last deliveries.
    for (let empty = 0; empty < 2; ) {
      if (this.#isStopped) throw closedBeforeDrained();
      empty = this.isMoving && (await this.#isEmpty()) ? empty + 1 : 0;
      if (empty === 0) await this.#until(() => this.#isStopped, DRAIN_PERIOD);
    }
  }

  async #isEmpty(): Promise<boolean> {
    this.#core.countSource();
    this.#update();
    await this.#until(() => !this.isMoving || this.#core.isDrained() !== undefined);
    return this.isMoving && this.#core.isDrained() === true;
  }

  /** Until an end fails or the shovel is stopped. */
  async #move(): Promise<void> {
    this.#core.resume();
    this.#update();
    await this.#until(() => !this.isMoving);
    this.#core.pause();
    await this.#until(() => !this.#core.awaitsConfirms(), CLOSE_TIMEOUT);
  }

  async #open(end: End, endpoint: Endpoint): Promise<void> {
    if (this.#isStopped) return;
    const link = new Link(this.#core, end, endpoint, () => this.#update());
    this.#links.set(end, link);
    this.#update();
    const isSettled = (): boolean => link.isReady || link.failure !== undefined || this.#isStopped;
    await this.#until(isSettled, CONNECT_TIMEOUT);
    if (!isSettled()) link.cut(new Error(`${endpoint.name} did not answer`));
  }

  async #close(end: End): Promise<void> {
    const link = this.#links.get(end);
    if (!link) return;
    link.close();
    await this.#until(() => link.isClosed, CLOSE_TIMEOUT);
    link.cut();
    this.#links.delete(end);
  }

  #isReady(end: End): boolean {
    return this.#links.get(end)?.isReady ?? false;
  }

  #update(): void {
    for (const link of this.#links.values()) link.flush();
    for (const look of this.#waiters) look();
    this.#plan.onChange?.();
  }

  /** Resolves once `isDone`, or when `timeout` has passed. */
  async #until(isDone: () => boolean, timeout?: number): Promise<void> {
    if (isDone()) return;
    await new Promise<void>((resolve) => {
      const finish = (): void => {
        this.#waiters.delete(look);
        cancel?.();
        resolve();
      };
      const look = (): void => void (isDone() && finish());
      const cancel = timeout === undefined ? undefined : afterRealTime(timeout, finish);
      this.#waiters.add(look);
    });
  }
}

export const closedBeforeDrained = (): Error => new Error('the shovel was closed before its source was empty');
