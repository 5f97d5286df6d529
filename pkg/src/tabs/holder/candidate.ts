import { afterRealTime } from '#platform';
import { type Store, Term } from './term.ts';

/** Has this tab wait for its turn to hold the store. The turns are the queue of one Web Lock. */
export class Candidate {
  readonly #store: Store;
  readonly #onFailure: (error: unknown) => void;
  readonly #running: Promise<void>;
  #waiting = new AbortController();
  #term: Term | undefined;
  #mustSteal = false;
  #isStopped = false;

  constructor(store: Store, onFailure: (error: unknown) => void) {
    this.#store = store;
    this.#onFailure = onFailure;
    this.#running = this.#run();
  }

  get isHolder(): boolean {
    return this.#term?.isServing ?? false;
  }

  /** Takes the store from a holder that has stopped answering, unless that is this tab. */
  steal(): void {
    if (this.#term) return;
    this.#mustSteal = true;
    this.#waiting.abort();
  }

  /** Resolves once another tab can have the store. It does not wait for an opening, which may be stuck. */
  async stop(): Promise<void> {
    const isOpening = this.#term !== undefined && !this.isHolder;
    this.#isStopped = true;
    this.#waiting.abort();
    this.#term?.end();
    if (!isOpening) await this.#running;
  }

  async #run(): Promise<void> {
    while (!this.#isStopped) {
      try {
        await this.#takeTurn();
      } catch (error) {
        this.#onFailure(error);
        await this.#pause();
      }
    }
  }

  async #takeTurn(): Promise<void> {
    const term = new Term(this.#store);
    this.#waiting = new AbortController();
    const options = this.#mustSteal ? { steal: true } : { signal: this.#waiting.signal };
    this.#mustSteal = false;
    let served: Promise<void> | undefined;
    try {
      await navigator.locks.request(`leveret-holder:${this.#store.name}`, options, () => {
        if (this.#isStopped) return undefined;
        this.#term = term;
        served = term.run();
        return served;
      });
    } catch (error) {
      // The wait was given up, or the lock was stolen.
      if (Object(error).name !== 'AbortError') throw error;
      term.end();
      await served;
    } finally {
      this.#term = undefined;
    }
  }

  /** Lets other tabs try first. */
  #pause(): Promise<void> {
    this.#waiting = new AbortController();
    return new Promise((resolve) => {
      if (this.#isStopped) return resolve();
      afterRealTime(this.#store.takeoverAfter, resolve);
      this.#waiting.signal.onabort = () => resolve();
    });
  }
}
