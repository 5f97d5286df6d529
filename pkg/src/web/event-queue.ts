import { afterMicrotasks } from '#platform';
import { Fifo } from './fifo.ts';

/** A socket's events. As in a browser, each waits until the promises that the last one set off have run. */
export class EventQueue {
  readonly #onWaiting: () => void;
  readonly #events = new Fifo<() => void>();
  #isScheduled = false;

  /** `onWaiting` is called after each event that has another behind it. */
  constructor(onWaiting: () => void) {
    this.#onWaiting = onWaiting;
  }

  get isEmpty(): boolean {
    return this.#events.isEmpty;
  }

  add(event: () => void): void {
    this.#events.push(event);
    this.#schedule();
  }

  /** Fires them all now. */
  flush(): void {
    while (!this.isEmpty) this.#events.shift()?.();
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    afterMicrotasks(() => {
      this.#isScheduled = false;
      this.#events.shift()?.();
      if (this.isEmpty) return;
      this.#onWaiting();
      this.#schedule();
    });
  }
}
