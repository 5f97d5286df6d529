import type { Snapshot, Totals } from '../sources/source.ts';

/** Rates are averaged over this many seconds, or one message a second would be a row of spikes. */
const SMOOTHING = 4;
export const SPAN = 60;

/** A time in seconds, with rates a second and depths. */
export type Sample = Totals & { time: number };

/** The last minute or so of a source's totals, one sample a second. */
export class Series {
  samples: Sample[] = [];
  /** The totals themselves, from just before the time that rates are averaged over. */
  #recent: Sample[];

  constructor({ elapsed, totals }: Snapshot) {
    this.#recent = [{ ...totals, time: elapsed / 1000 }];
  }

  /** Returns the sample of this moment, which is kept if it is the first of its second. */
  add({ elapsed, totals }: Snapshot): Sample {
    const time = elapsed / 1000;
    const start = this.#recent.findLastIndex((each) => each.time <= time - SMOOTHING);
    this.#recent = this.#recent.slice(Math.max(start, 0));
    const first = this.#recent[0] as Sample;
    // What is sent while the clock stands still counts as one second's worth.
    const rate = (key: keyof Totals) => (totals[key] - first[key]) / Math.max(time - first.time, 1);
    const sample = { ...totals, published: rate('published'), acked: rate('acked'), time };
    if (Math.floor(time) !== Math.floor(this.samples.at(-1)?.time ?? -1)) {
      this.#recent.push({ ...totals, time });
      this.samples = [...this.samples, sample].slice(-SPAN - 1);
    }
    return sample;
  }
}
