// What browsers and workers supply. The timers are taken now, before a test can fake them.
export { openDatabase as openDisk } from '../storage/database.ts';

export const { TextDecoder, TextEncoder } = globalThis;
const { setTimeout, clearTimeout, setInterval, clearInterval, performance } = globalThis;

/** Sinon, and so Vitest, marks its fakes with their clock. */
export function hasFakeTimers(): boolean {
  return 'clock' in globalThis.setTimeout;
}

/** Those who wait for a turn, and the channel that has a message on its way for each. */
let turns: { readonly waiting: (() => void)[]; readonly channel: MessageChannel } | undefined;

/** Calls back once the event loop has had a turn. A timer would wait 4 ms, or a second in a hidden tab. */
export function nextTurn(callback: () => void): void {
  turns ??= openTurns();
  turns.waiting.push(callback);
  turns.channel.port2.postMessage(undefined);
}

/** A channel is slow to make, and an open one keeps Deno and Node alive, so one lasts for as long as it is in use. */
function openTurns(): NonNullable<typeof turns> {
  const [waiting, channel] = [[] as (() => void)[], new MessageChannel()];
  channel.port1.onmessage = () => {
    try {
      waiting.shift()?.();
    } finally {
      if (waiting.length === 0) {
        channel.port1.close();
        turns = undefined;
      }
    }
  };
  return { waiting, channel };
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
