// Long work for a request is done in slices, between which the broker serves its clients.
import type { ServerResponse } from 'node:http';

import { everyRealTime, nextTurn, realTime } from '#platform';

/** In milliseconds. */
const SLICE_TIME = 5;
/** A slice also ends once it has this many characters to write. */
const SLICE_TEXT = 128 * 1024;
/** How long a client may read nothing of an answer that is under way, in milliseconds. */
const READ_TIMEOUT = 60_000;

/** Yields after each short step: the text that the step adds to the response, if any. */
export type Work<T = void> = Generator<string | undefined, T, undefined>;

const waiting: (() => void)[] = [];

/** All requests take turns, so that many at once hold the event loop no longer than one does. */
function nextSlice(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) nextTurn(startSlice);
  });
}

function startSlice(): void {
  waiting.shift()?.();
  if (waiting.length > 0) nextTurn(startSlice);
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const stopTimer = everyRealTime(READ_TIMEOUT, () => {
      response.destroy();
      done();
    });
    const done = (): void => {
      stopTimer();
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}

/** For work that no request waits for. */
export async function inBackground(work: Work): Promise<void> {
  for (;;) {
    await nextSlice();
    const start = realTime();
    do {
      if (work.next().done) return;
    } while (realTime() - start < SLICE_TIME);
  }
}

export interface Outcome<T> {
  readonly value: T;
  /** The text of the last slice, which has not been written. */
  readonly rest: string;
  /** The milliseconds that the slices took. */
  readonly cost: number;
}

/** Does the work no faster than the client reads its text. It rejects if the client leaves. */
export async function inSlices<T>(work: Work<T>, response: ServerResponse): Promise<Outcome<T>> {
  try {
    for (let cost = 0; ; ) {
      await nextSlice();
      if (response.destroyed || response.writableEnded || response.req.socket.destroyed) {
        throw new Error('the client has left');
      }
      const start = realTime();
      let text = '';
      do {
        const step = work.next();
        if (step.done) return { value: step.value, rest: text, cost: cost + realTime() - start };
        text += step.value ?? '';
      } while (text.length < SLICE_TEXT && realTime() - start < SLICE_TIME);
      const isFull = text !== '' && !response.write(text);
      cost += realTime() - start;
      if (isFull) await drained(response);
    }
  } finally {
    // Runs the `finally` blocks of work that was cut short.
    work.return(undefined as T);
  }
}
