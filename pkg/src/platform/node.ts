// What Node supplies. These come from its modules, since a test runner may fake the globals or, in jsdom, lack them.
import { Writable } from 'node:stream';
import * as timers from 'node:timers';

export { TextDecoder, TextEncoder } from 'node:util';
export { openDirectory as openDisk } from '../storage/directory.ts';

const { setImmediate, setTimeout, clearTimeout, setInterval, clearInterval } = timers;

/** Calls back once the event loop has had a turn, whether or not timers are faked. */
export function nextTurn(callback: () => void): void {
  setImmediate(callback);
}

/** Calls back after real time has passed. Returns a function that cancels it. */
export function afterRealTime(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

/** Calls back until the function returned is called, without keeping the process alive. */
export function everyRealTime(ms: number, callback: () => void): () => void {
  const timer = setInterval(callback, ms).unref();
  return () => clearInterval(timer);
}

/** Real milliseconds since some moment. */
export function realTime(): number {
  return process.uptime() * 1000;
}

const ticks = new Writable({ write: (_chunk, _encoding, done) => done() });

/** Calls back as `process.nextTick` does. Jest fakes that, but not for Node's own streams. */
export function nextTick(callback: () => void): void {
  ticks.write('', callback);
}

/** Calls back once the ticks and the promises that are under way have run out, but ahead of any timer. */
export function afterMicrotasks(callback: () => void): void {
  nextTick(() => Promise.resolve().then(() => nextTick(callback)));
}

export function reportUncaught(error: unknown): void {
  setImmediate(() => {
    throw error;
  });
}
