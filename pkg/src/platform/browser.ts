// What browsers and workers supply. The timers are taken now, before a test can fake them.
export { openDatabase as openDisk } from '../storage/database.ts';

export const { TextDecoder, TextEncoder } = globalThis;
const { setTimeout, clearTimeout, setInterval, clearInterval, performance } = globalThis;

/** Sinon, and so Vitest, marks its fakes with their clock. */
export function hasFakeTimers(): boolean {
  return 'clock' in globalThis.setTimeout;
}

/** Calls back once the event loop has had a turn. A timer would wait 4 ms, or a second in a hidden tab. */
export function nextTurn(callback: () => void): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    callback();
  };
  port2.postMessage(undefined);
}

/** Calls back after real time has passed. Returns a function that cancels it. */
export function afterRealTime(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

/** Calls back until the function returned is called. */
export function everyRealTime(ms: number, callback: () => void): () => void {
  const timer = setInterval(callback, ms);
  return () => clearInterval(timer);
}

/** Real milliseconds since some moment. */
export function realTime(): number {
  return performance.now();
}

/** Calls back once the promises that are under way have run out. In a browser, only a new task is sure to be that late. */
export const afterMicrotasks = nextTurn;

export function reportUncaught(error: unknown): void {
  setTimeout(() => {
    throw error;
  });
}
