import { afterRealTime } from '#platform';
import type { Broker } from '../../broker.ts';
import { engineOf } from '../../engine/engine-of.ts';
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

/**
 * Tracing slows every message, sampled or not. So from this sampling on, the broker is traced only for a glimpse and
 * is then left to rest. Those two are in milliseconds.
 */
const HEAVY = 31;
const GLIMPSE = 25;
const REST = 975;

const audiences = new WeakMap<Broker, { viewers: Set<Viewer>; feed?: Feed | undefined }>();

/** Feeds a viewer until it leaves or the server closes. A broker is traced only while a viewer wants that. */
export function watch({ broker, closing }: Site, viewer: Viewer): void {
  const audience = audiences.get(broker) ?? { viewers: new Set() };
  const { viewers } = audience;
  audiences.set(broker, audience);
  viewers.add(viewer);
  if (viewer.wantsTrace) audience.feed ??= new Feed(broker, viewers);
  const leave = (): void => {
    closing.removeEventListener('abort', leave);
    viewer.stop();
    viewers.delete(viewer);
    if ([...viewers].some(({ wantsTrace }) => wantsTrace)) return;
    audience.feed?.stop();
    audience.feed = undefined;
  };
  closing.addEventListener('abort', leave);
  // A response that waits behind another hears nothing of its socket's end.
  for (const emitter of [viewer.response, viewer.response.req.socket]) emitter.on('close', leave);
  if (closing.aborted) leave();
  else viewer.start(() => viewers.size);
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
  readonly #viewers: ReadonlySet<Viewer>;
  readonly #broker: Broker;
  /** An index of `SAMPLINGS`. */
  #level = 0;
  #spent = 0;
  #cancelEvents: (() => void) | undefined;

  constructor(broker: Broker, viewers: ReadonlySet<Viewer>) {
    this.#viewers = viewers;
    this.#broker = broker;
    this.#listen(0);
  }

  stop(): void {
    this.#cancelEvents?.();
    this.#broker.off('trace', this.#hear);
  }

  #sample(level: number): void {
    this.#level = level;
    this.#broker.on('trace', this.#hear, { every: SAMPLINGS[level] });
  }

  readonly #hear = (event: TraceEvent): void => {
    const toJson = lazily(() => JSON.stringify({ ...event, message: preview(event.message, PREVIEW_BYTES) }));
    for (const viewer of this.#viewers) viewer.hear(event, toJson);
    this.#spent += 1 + event.message.body.length / BYTES_PER_EVENT;
    if (this.#spent < BUDGET || this.#level === SAMPLINGS.length - 1) return;
    this.#spent = BUDGET / 2;
    this.#sample(this.#level + 1);
  };

  get #every(): number {
    return SAMPLINGS[this.#level] as number;
  }

  /** Traces for one period, or for a glimpse. */
  #listen(level: number): void {
    engineOf(this.#broker).boundary.inBackground(() => this.#sample(level));
    const isGlimpse = this.#every >= HEAVY;
    this.#cancelEvents = afterRealTime(isGlimpse ? GLIMPSE : EVENTS_PERIOD, () => this.#sendEvents(isGlimpse));
  }

  #sendEvents(wasGlimpse: boolean): void {
    for (const viewer of this.#viewers) viewer.sendEvents(this.#every * (wasGlimpse ? 1 + REST / GLIMPSE : 1));
    const steps = this.#spent === 0 ? 2 : Number(this.#spent < BUDGET / 8);
    const level = Math.max(this.#level - steps, 0);
    this.#spent = 0;
    if (this.#every >= HEAVY) {
      this.#broker.off('trace', this.#hear);
      this.#cancelEvents = afterRealTime(REST, () => this.#listen(level));
    } else this.#listen(level);
  }
}
