// A page cannot follow a handler's promises, as Node can. It can see the timer that a client sets when it is told that
// it has lost its connection, and that is enough for `explore` not to wait for it.
import type { Engine } from '../../engine/engine.ts';
import type { HandlerWatch, Unfinished } from '../../engine/handler-watch.ts';

interface Timer {
  readonly delay: number;
  fire(): void;
}

export class ReconnectWatch implements HandlerWatch {
  readonly #engine: Engine;
  readonly #timers = new Map<unknown, Timer>();
  #stopSeeingClears: (() => void) | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  disconnect(tell: () => void): void {
    const { setTimeout } = globalThis;
    const remember = (callback: (...args: unknown[]) => void, delay = 0, ...args: unknown[]) => {
      const fire = (): void => {
        clearTimeout(id);
        callback(...args);
      };
      const id = setTimeout(fire, delay);
      this.#timers.set(id, { delay, fire });
      this.#seeClears();
      return id;
    };
    // With its properties, by which a fake is known.
    Object.assign(globalThis, { setTimeout: Object.assign(remember, setTimeout) });
    try {
      tell();
    } finally {
      Object.assign(globalThis, { setTimeout });
    }
  }

  /** A timer that its client has cleared must not be fired. */
  #seeClears(): void {
    if (this.#stopSeeingClears) return;
    const real = globalThis.clearTimeout;
    const clear = (id?: number): void => {
      real(id);
      if (this.#timers.delete(id) && this.#timers.size === 0) this.#stopSeeingClears?.();
    };
    Object.assign(globalThis, { clearTimeout: Object.assign(clear, real) });
    this.#stopSeeingClears = () => {
      this.#stopSeeingClears = undefined;
      if (globalThis.clearTimeout === clear) globalThis.clearTimeout = real;
    };
  }

  async skipReconnectDelay(): Promise<boolean> {
    const [first] = [...this.#timers.values()].sort((one, other) => one.delay - other.delay);
    if (first) this.#engine.errors.guard(first.fire);
    return first !== undefined;
  }

  cancelReconnects(): void {
    for (const id of this.#timers.keys()) clearTimeout(id as number);
  }

  retain(): () => void {
    return () => {
      this.#timers.clear();
      this.#stopSeeingClears?.();
      this.#engine.handlerWatch = undefined;
    };
  }

  deliver(_connection: string, push: () => void): void {
    push();
  }

  outside<T>(action: () => T): T {
    return action();
  }

  ignoreCaller(): void {}

  tickIntervals(): void {}

  unfinished(): Unfinished[] {
    return [];
  }

  mayWakeWithin(): boolean {
    return true;
  }
}
