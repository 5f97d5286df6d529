import { afterRealTime } from '#platform';
import type { Broker } from '../../broker.ts';
import type { TraceEvent } from '../../trace.ts';
import { preview } from '../message.ts';
import type { Site } from '../route.ts';
import type { Viewer } from './viewer.ts';

/** In milliseconds. */
const EVENTS_PERIOD = 100;
/** The events in one period at which sampling thins out. Below an eighth of it, sampling thickens again. */
const BUDGET = 128;
/** An event counts once more for each so many bytes of its body, which must be copied out of the core. */
const BYTES_PER_EVENT = 16_384;
const PREVIEW_BYTES = 1024;
/** Primes, so that publishers who take turns are all seen. */
const SAMPLINGS = [1, 3, 11, 31, 101, 307, 1009, 3001, 10_007, 30_011, 100_003];

const feeds = new WeakMap<Broker, Feed>();

/** Feeds a viewer until it leaves or the server closes. A broker is traced only while it has one. */
export function watch({ broker, closing }: Site, viewer: Viewer): void {
  const feed = feeds.get(broker) ?? new Feed(broker);
  feeds.set(broker, feed);
  feed.viewers.add(viewer);
  const leave = (): void => {
    closing.removeEventListener('abort', leave);
    viewer.stop();
    if (!feed.viewers.delete(viewer) || feed.viewers.size > 0) return;
    feed.stop();
    feeds.delete(broker);
  };
  closing.addEventListener('abort', leave);
  viewer.response.on('close', leave);
  if (closing.aborted) leave();
  else viewer.start(() => feed.viewers.size);
}

function lazily<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** One sample of a broker's traffic, which all its viewers share. */
class Feed {
  readonly viewers = new Set<Viewer>();
  readonly #broker: Broker;
  /** An index of `SAMPLINGS`. */
  #level = 0;
  #spent = 0;
  #cancelEvents = afterRealTime(EVENTS_PERIOD, () => this.#sendEvents());

  constructor(broker: Broker) {
    this.#broker = broker;
    this.#sample(0);
  }

  stop(): void {
    this.#cancelEvents();
    this.#broker.off('trace', this.#hear);
  }

  #sample(level: number): void {
    this.#level = level;
    this.#broker.on('trace', this.#hear, { every: SAMPLINGS[level] });
  }

  readonly #hear = (event: TraceEvent): void => {
    const toJson = lazily(() => JSON.stringify({ ...event, message: preview(event.message, PREVIEW_BYTES) }));
    for (const viewer of this.viewers) viewer.hear(event, toJson);
    this.#spent += 1 + event.message.body.length / BYTES_PER_EVENT;
    if (this.#spent < BUDGET || this.#level === SAMPLINGS.length - 1) return;
    this.#spent = BUDGET / 2;
    this.#sample(this.#level + 1);
  };

  #sendEvents(): void {
    for (const viewer of this.viewers) viewer.sendEvents(SAMPLINGS[this.#level] as number);
    if (this.#spent < BUDGET / 8 && this.#level > 0) this.#sample(this.#level - 1);
    this.#spent = 0;
    this.#cancelEvents = afterRealTime(EVENTS_PERIOD, () => this.#sendEvents());
  }
}
