// Real timers for those who wait. They keep the process alive, but by a timer that is never due: one that was would
// look, to `HandlerWatch.mayWakeWithin`, like something that could wake a handler.
import { afterRealTime, everyRealTime } from '#platform';
import { MAX_DELAY } from '../check.ts';

/** Calls back every `ms`, until the function returned is called. */
export function whileWaiting(ms: number, callback: () => void): () => void {
  const [stop, letExit] = [everyRealTime(ms, callback), afterRealTime(MAX_DELAY, () => {})];
  return () => {
    stop();
    letExit();
  };
}
