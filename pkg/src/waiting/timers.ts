// The real timer behind `idle`, `waitFor` and `explore`. A second timer, which is never due, keeps the process alive.
// If the first did that, `HandlerWatch.mayWakeWithin` would take it for something that could wake a handler.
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
