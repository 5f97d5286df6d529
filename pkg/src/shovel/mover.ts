import { afterRealTime } from '#platform';
import type { OpenSource, OpenTarget, Parcel, Source, Target } from './ends.ts';
import type { Settings } from './options.ts';

/** In milliseconds: how long confirms on their way are waited for, and how often `drained` looks. */
const SETTLE_TIMEOUT = 2000;
const DRAIN_PERIOD = 10;

/** One opening of an end, which is of no more use once it has failed. */
interface Opening<End> {
  end?: End;
  failure?: Error;
}

/**
 * Moves messages from a source to a target, and opens either again when it fails.
 *
 * What the target has not confirmed is kept and sent again rather than requeued, which would use up a quorum queue's
 * delivery limit.
 */
export class Mover {
  moved = 0;
  readonly #openSource: OpenSource;
  readonly #openTarget: OpenTarget;
  readonly #settings: Settings;
  readonly #stop: AbortSignal;
  readonly #report: (error: Error, isFirst: boolean) => void;
  #source: Opening<Source> = {};
  #target: Opening<Target> = {};
  /** Taken and not yet confirmed, in order. */
  readonly #held = new Set<Parcel>();
  #unsent: Parcel[] = [];
  readonly #sent = new Set<Parcel>();
  /** In a row. After one, a message goes alone, so that one the target refuses is not overtaken again and again. */
  #failures = 0;
  #wake: () => void = () => {};

  constructor(
    openSource: OpenSource,
    openTarget: OpenTarget,
    settings: Settings,
    stop: AbortSignal,
    report: (error: Error, isFirst: boolean) => void,
  ) {
    this.#openSource = openSource;
    this.#openTarget = openTarget;
    this.#settings = settings;
    this.#stop = stop;
    this.#report = report;
    stop.addEventListener('abort', () => this.#wake());
  }

  get #failure(): Error | undefined {
    return this.#target.failure ?? this.#source.failure;
  }

  get isMoving(): boolean {
    return !!this.#source.end && !!this.#target.end && !this.#failure && !this.#stop.aborted;
  }

  /** Resolves once it has been stopped, and has closed both ends. */
  async run(): Promise<void> {
    const { reconnectDelay, maxReconnectDelay } = this.#settings;
    while (!this.#stop.aborted) {
      await this.#open();
      if (this.isMoving && this.#held.size === 0) this.#failures = 0;
      this.#send();
      await this.#until(() => !this.isMoving);
      await this.#until(() => this.#sent.size === 0, SETTLE_TIMEOUT);
      const failure = this.#failure;
      if (this.#stop.aborted || !failure) break;
      this.#report(failure, this.#failures === 0);
      const delay = Math.min(reconnectDelay * 2 ** this.#failures++, maxReconnectDelay);
      await this.#closeTarget();
      await this.#until(() => this.#stop.aborted, delay);
    }
    await this.#closeTarget();
    await this.#source.end?.close();
  }

  async drained(): Promise<void> {
    // Twice in a row, since the count can overtake the last deliveries.
    for (let empty = 0; empty < 2; ) {
      if (this.#stop.aborted) throw new Error('the shovel was closed before its source was empty');
      const depth = this.isMoving ? await this.#source.end?.depth().catch(() => undefined) : undefined;
      empty = depth === 0 && this.isMoving && this.#held.size === 0 ? empty + 1 : 0;
      if (empty === 0) await new Promise<void>((resolve) => afterRealTime(DRAIN_PERIOD, resolve));
    }
  }

  /** The target first, so that messages stay in their queue while it is out of reach. */
  async #open(): Promise<void> {
    if (this.#source.failure) {
      await this.#source.end?.close();
      this.#source = {};
      this.#held.clear();
      this.#unsent = [];
    }
    const [source, target] = [this.#source, this.#target];
    const take = (parcel: Parcel): void => {
      if (source.failure) return;
      this.#held.add(parcel);
      this.#unsent.push(parcel);
      this.#send();
    };
    await this.#start(target, this.#openTarget);
    if (target.end && !source.end) await this.#start(source, (fail) => this.#openSource(take, fail));
  }

  async #start<End>(opening: Opening<End>, open: (fail: (error: Error) => void) => Promise<End>): Promise<void> {
    if (this.#stop.aborted) return;
    try {
      opening.end = await open((error) => this.#fail(opening, error));
    } catch (error) {
      this.#fail(opening, error);
    }
  }

  async #closeTarget(): Promise<void> {
    const { end } = this.#target;
    this.#target = {};
    this.#sent.clear();
    this.#unsent = [...this.#held];
    await end?.close();
  }

  #fail(opening: Opening<unknown>, error: unknown): void {
    opening.failure ??= error as Error;
    this.#wake();
  }

  #send(): void {
    const target = this.#target;
    while (this.#unsent.length > 0 && this.isMoving && (this.#failures === 0 || this.#sent.size === 0)) {
      const parcel = this.#unsent.shift() as Parcel;
      this.#sent.add(parcel);
      try {
        target.end?.send(parcel, (error) => target === this.#target && this.#settle(parcel, error));
      } catch (error) {
        this.#settle(parcel, error);
      }
    }
  }

  #settle(parcel: Parcel, error: unknown): void {
    this.#sent.delete(parcel);
    if (error) this.#fail(this.#target, error);
    else this.#acknowledge(parcel);
    if (this.isMoving) this.#send();
    else this.#wake();
  }

  #acknowledge(parcel: Parcel): void {
    this.#held.delete(parcel);
    this.#failures = 0;
    this.moved++;
    try {
      parcel.ack();
    } catch (error) {
      this.#fail(this.#source, error);
    }
  }

  async #until(isDone: () => boolean, timeout?: number): Promise<void> {
    let isLate = false;
    const cancel =
      timeout &&
      afterRealTime(timeout, () => {
        isLate = true;
        this.#wake();
      });
    while (!isDone() && !isLate) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    if (cancel) cancel();
  }
}
