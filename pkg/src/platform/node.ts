// What Node supplies. These come from its modules, since a test runner may fake the globals or, in jsdom, lack them.
import * as timers from 'node:timers';

export { TextDecoder, TextEncoder } from 'node:util';
export { openDirectory as openDisk } from '../storage/directory.ts';

const { setImmediate, setTimeout, clearTimeout } = timers;

/** Calls back once the event loop has had a turn, whether or not timers are faked. */
export function nextTurn(callback: () => void): void {
  setImmediate(callback);
}

/** Calls back after real time has passed. Returns a function that cancels it. */
export function afterRealTime(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

export function reportUncaught(error: unknown): void {
  setImmediate(() => {
    throw error;
  });
}
