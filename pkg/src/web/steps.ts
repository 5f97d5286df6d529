import { Fifo } from './fifo.ts';

/** It calls back, at once or later, when the next may start. */
type Step = (done: () => void) => void;

/** Runs steps one after another, and with no delay while none has to wait. */
export class Steps {
  readonly #waiting = new Fifo<Step>();
  #isRunning = false;

  add(step: Step): void {
    this.#waiting.push(step);
    if (!this.#isRunning) this.#run();
  }

  clear(): void {
    this.#waiting.clear();
  }

  /** A loop, as calling each from the last would overflow the stack. */
  #run(): void {
    this.#isRunning = true;
    for (let step = this.#waiting.shift(); step; step = this.#waiting.shift()) {
      let isDone = false;
      let hasReturned = false;
      step(() => {
        isDone = true;
        if (hasReturned) this.#run();
      });
      hasReturned = true;
      if (!isDone) return;
    }
    this.#isRunning = false;
  }
}
