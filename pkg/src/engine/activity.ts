/** The signs of life that `idle` watches: deliveries, handlers that finish, and clients' traffic. */
export class Activity {
  /** Only whether it has changed means anything. */
  count = 0;
  readonly #asBroker: (action: () => void) => void;
  #waiters: (() => void)[] = [];

  /** Waiters are woken through `asBroker`, or they would count as the work of the handler that woke them. */
  constructor(asBroker: (action: () => void) => void) {
    this.#asBroker = asBroker;
  }

  /** Counts a sign of life, and wakes those who wait. */
  note(): void {
    this.count++;
    this.wake();
  }

  /** Has those who wait look again. */
  wake(): void {
    if (this.#waiters.length === 0) return;
    for (const resolve of this.#waiters.splice(0)) this.#asBroker(resolve);
  }

  /** Resolves at the next `note` or `wake`. */
  next(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }
}
