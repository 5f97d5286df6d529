import { runInThisContext } from 'node:vm';

const EVENTS = ['uncaughtException', 'unhandledRejection'];

/**
 * Gives `onError` what would crash the process, in place of the test runner, until the function returned is called.
 * A fault often shows as such an error, and it must be told with the fault that caused it.
 */
export function catchUncaught(onError: (error: unknown) => void): () => void {
  // Under Jest, the global `process` is a copy that gets no events.
  const real: NodeJS.EventEmitter = runInThisContext('process');
  const theirs = EVENTS.map((event) => ({ event, listeners: real.rawListeners(event) as (() => void)[] }));
  for (const { event } of theirs) real.removeAllListeners(event).on(event, onError);
  return () => {
    for (const { event, listeners } of theirs) {
      real.off(event, onError);
      for (const listener of listeners) real.on(event, listener);
    }
  };
}
