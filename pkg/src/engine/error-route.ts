import { reportUncaught } from '#platform';
import { throwAll } from '../errors.ts';
import type { Listener } from './listeners.ts';

/** Where the errors of user code go, since nobody is there to catch them where they are thrown. */
export class ErrorRoute {
  readonly #listeners: ReadonlySet<Listener<unknown>>;
  /** One for each `flush` or `idle` under way. */
  readonly #catchers: Set<unknown>[] = [];

  constructor(listeners: ReadonlySet<Listener<unknown>>) {
    this.#listeners = listeners;
  }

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
    const catcher = this.#catchers.at(-1);
    if (catcher) catcher.add(error);
    else if (this.#listeners.size === 0) reportUncaught(error);
    else for (const listener of [...this.#listeners]) this.#tellError(listener, error);
  }

  #tellError(listener: Listener<unknown>, error: unknown): void {
    try {
      listener(error);
    } catch (thrown) {
      reportUncaught(thrown);
    }
  }

  /** Gathers errors from now on. */
  catch(): Set<unknown> {
    const errors = new Set();
    this.#catchers.push(errors);
    return errors;
  }

  /** Ends what `catch` began. */
  rethrow(errors: Set<unknown>): void {
    this.#catchers.splice(this.#catchers.indexOf(errors), 1);
    throwAll(errors);
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return value !== undefined && value !== null && typeof (value as PromiseLike<unknown>).then === 'function';
}
