import { reportUncaught } from '#platform';
import { throwAll } from '../errors.ts';

export type Listener<T> = (value: T) => unknown;

/** Where the errors of user code go, since nobody is there to catch them where they are thrown. */
export class ErrorRoute {
  readonly listeners = new Set<Listener<unknown>>();
  /** One for each `flush` or `idle` under way. */
  readonly #collectors: Set<unknown>[] = [];
  /** The trap that stopped the broker. Every handler that calls it afterwards throws this again. */
  #failure: Error | undefined;

  /** Runs user code whose errors go where a handler's do. */
  guard(callback: () => unknown): void;
  guard<T>(callback: Listener<T>, value: T): void;
  guard(callback: Listener<unknown>, value?: unknown): void {
    try {
      const result = callback(value);
      if (isThenable(result)) result.then(undefined, (error) => this.report(error));
    } catch (error) {
      this.report(error);
    }
  }

  /** Never swallows an error: it goes to the `flush` or `idle` under way, to listeners, or else to the platform. */
  report(error: unknown): void {
    if (error === undefined || error !== this.#failure) this.#send(error);
  }

  /** Reports a trap once, when the call that trapped has thrown, and leaves out all later reports of it. */
  async reportFailure(failure: Error): Promise<void> {
    this.#failure = failure;
    await undefined;
    this.#send(failure);
  }

  #send(error: unknown): void {
    const collector = this.#collectors.at(-1);
    if (collector) collector.add(error);
    else if (this.listeners.size === 0) reportUncaught(error);
    else for (const listener of [...this.listeners]) this.#tellError(listener, error);
  }

  #tellError(listener: Listener<unknown>, error: unknown): void {
    try {
      listener(error);
    } catch (thrown) {
      reportUncaught(thrown);
    }
  }

  /** Gathers errors from now on. */
  collect(): Set<unknown> {
    const errors = new Set();
    this.#collectors.push(errors);
    return errors;
  }

  /** Ends what `collect` began, and throws what was gathered. */
  rethrow(errors: Set<unknown>): void {
    this.#collectors.splice(this.#collectors.indexOf(errors), 1);
    throwAll(errors);
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return value !== undefined && value !== null && typeof (value as PromiseLike<unknown>).then === 'function';
}
