// What Node supplies. These come from its modules, since a test runner may fake the globals or, in jsdom, lack them.
import { Writable } from 'node:stream';
import { nextTurn } from './node-timers.ts';

export { TextDecoder, TextEncoder } from 'node:util';
export { openDirectory as openDisk } from '../storage/directory.ts';

export { afterRealTime, everyRealTime, hasFakeTimers, nextTurn } from './node-timers.ts';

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
  nextTurn(() => {
    throw error;
  });
}
