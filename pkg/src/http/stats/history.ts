// The samples of all the parts of one kind. Most parts are idle, so only a sample that differs from the last is kept.
import type { Figures } from '../rows.ts';
import type { Work } from '../slices.ts';

/** Samples are `step` apart for as long as `age`, in milliseconds. The finest comes first. */
export type Retention = readonly { step: number; age: number }[];

/** The parts that have changed share this many samples equally, though each has the two that a rate takes. */
const MAX_SAMPLES = 200_000;
const THINNING_INTERVAL = 60_000;
const STEP = 64;

/** One round of sampling. */
export interface Round {
  /** The multiple of the interval that its samples count as having been taken at. */
  readonly time: number;
  /** Since the round before. The first has none. */
  readonly seconds: number;
}

interface Sample {
  readonly time: number;
  readonly values: readonly number[];
}

/** One part's samples. */
class Series {
  /** The oldest is first. Each holds until the next. */
  samples: Sample[];
  /** The time between the last two samples, if the last round found a change. */
  seconds = 0;
  lastRound: Round | undefined;

  constructor(first: Sample) {
    this.samples = [first];
  }

  /** How fast a figure changed between the last two rounds, per second. */
  rate(index: number): number {
    if (this.seconds === 0) return 0;
    const [before = 0, last = 0] = this.samples.slice(-2).map(({ values }) => values[index]);
    return (last - before) / this.seconds;
  }

  /** A figure at each of `times`, which go backward, as far as the samples reach. The first always has a value. */
  valuesAt(times: readonly number[], index: number): number[] {
    const values: number[] = [];
    let place = this.samples.length - 1;
    for (const time of times) {
      while (place > 0 && (this.samples[place] as Sample).time > time) place--;
      const sample = this.samples[place] as Sample;
      if (sample.time > time && values.length > 0) break;
      values.push(sample.values[index] ?? 0);
    }
    return values;
  }

  /** Keeps the samples that hold at some moment which can still be asked for. */
  thin(retention: Retention, now: number): void {
    this.samples = this.samples.filter(({ time }, place) => {
      const until = this.samples[place + 1]?.time ?? Number.POSITIVE_INFINITY;
      return retention.some(({ step, age }) => until > now - age - step && Math.ceil(time / step) * step < until);
    });
  }
}

export class History {
  /** By the part's id. One whose figures have always been zero has none. */
  readonly series = new Map<number, Series>();
  readonly #retention: Retention;
  /** Stands for every part that has no series. */
  #zeros: Series | undefined;
  #share = MAX_SAMPLES;
  #thinnedAt = 0;

  constructor(retention: Retention) {
    this.#retention = retention;
  }

  of(id: number): Series {
    return this.series.get(id) ?? this.#zeros ?? new Series({ time: 0, values: [] });
  }

  /** Returns whether the figures have changed. */
  record({ id, values }: Figures, round: Round): boolean {
    let series = this.series.get(id);
    const last = (series ?? this.#zeros)?.samples.at(-1);
    const hasChanged = values.some((value, index) => value !== (last?.values[index] ?? 0));
    if (hasChanged) {
      const sample = { time: round.time, values: [...values] };
      if (!series) {
        series = new Series(last ?? sample);
        this.series.set(id, series);
      }
      if (last) series.samples.push(sample);
    }
    if (!series) return false;
    series.seconds = hasChanged ? round.seconds : 0;
    series.lastRound = round;
    if (series.samples.length > this.#share) series.samples.splice(0, series.samples.length - this.#share);
    return hasChanged;
  }

  /** Forgets the parts that the round did not find, and the samples that are too old. */
  *endRound(round: Round): Work {
    this.#zeros ??= new Series({ time: round.time, values: [] });
    const isThinning = round.time - this.#thinnedAt >= THINNING_INTERVAL;
    if (isThinning) this.#thinnedAt = round.time;
    let [seen, changing] = [0, 0];
    for (const [id, series] of this.series) {
      if (series.lastRound !== round) this.series.delete(id);
      else if (series.samples.length > 1) {
        changing++;
        if (isThinning) series.thin(this.#retention, round.time);
      }
      if (++seen % STEP === 0) yield;
    }
    this.#share = Math.max(2, Math.floor(MAX_SAMPLES / Math.max(changing, 1)));
  }
}
