// Real timers, whatever a test has done to the usual ones.
import * as timers from 'node:timers';
import { scheduler } from 'node:timers/promises';

// Jest and Vitest fake only the globals. Sinon and `node:test` fake this module too, perhaps before we were loaded.
const { setImmediate, setTimeout, clearTimeout, setInterval, clearInterval } = timers;
const wereLoadedFake = [setImmediate, setTimeout, setInterval].some(isFake);

/** The first is how sinon, and so Jest and Vitest, mark a fake. The second is how `node:test` names one. */
function isFake(timerFunction: (...args: never[]) => unknown): boolean {
  return 'clock' in timerFunction || timerFunction.name.startsWith('bound #');
}

export function hasFakeTimers(): boolean {
  return isFake(globalThis.setTimeout);
}

/** Calls back once the event loop has had a turn. */
export function nextTurn(callback: () => void): void {
  if (wereLoadedFake) scheduler.yield().then(callback);
  else setImmediate(callback);
}

/** Calls back after real time has passed. Returns a function that cancels it. */
export function afterRealTime(ms: number, callback: () => void): () => void {
  if (wereLoadedFake) return onScheduler(ms, true, callback);
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

/** Calls back until the function returned is called, without keeping the process alive. */
export function everyRealTime(ms: number, callback: () => void): () => void {
  if (wereLoadedFake) {
    const repeat = (): void => {
      cancel = onScheduler(ms, false, repeat);
      callback();
    };
    let cancel = onScheduler(ms, false, repeat);
    return () => cancel();
  }
  const timer = setInterval(callback, ms).unref();
  return () => clearInterval(timer);
}

function onScheduler(ms: number, keepsAlive: boolean, callback: () => void): () => void {
  // `node:test` fakes `wait` on the object, and leaves its class alone. Bun's scheduler has no class.
  const { wait = scheduler.wait }: Partial<typeof scheduler> = Object.getPrototypeOf(scheduler);
  const cancelling = new AbortController();
  wait.call(scheduler, ms, { ref: keepsAlive, signal: cancelling.signal }).then(callback, () => {});
  return () => cancelling.abort();
}
