// Real timers, whatever a test has done to the usual ones.
import { Socket } from 'node:net';
import * as timers from 'node:timers';
import { scheduler } from 'node:timers/promises';
import { MessageChannel } from 'node:worker_threads';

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
  if (wereLoadedFake) return keepingAlive(ms, callback);
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

/** Calls back until the function returned is called, without keeping the process alive. */
export function everyRealTime(ms: number, callback: () => void): () => void {
  if (wereLoadedFake) {
    // No library fakes the time-out of a socket, and it works on one that never connects.
    const socket: Socket = new Socket().setTimeout(Math.max(ms, 1)).on('timeout', () => {
      socket.setTimeout(Math.max(ms, 1));
      callback();
    });
    return () => socket.setTimeout(0);
  }
  const timer = setInterval(callback, ms).unref();
  return () => clearInterval(timer);
}

/** A socket's time-out lets the process exit, so an open port holds it until then. */
function keepingAlive(ms: number, callback: () => void): () => void {
  const { port1 } = new MessageChannel();
  port1.ref();
  const cancel = (): void => {
    stop();
    port1.close();
  };
  const stop = everyRealTime(ms, () => {
    cancel();
    callback();
  });
  return cancel;
}
