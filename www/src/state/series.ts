import type { Snapshot, Totals } from '../sources/source.ts';

/** Rates are averaged over this many seconds, or one message a second would be a row of spikes. */
const SMOOTHING = 4;
export const SPAN = 60;

/** A time in seconds, with rates a second and depths. */
export type Sample = Totals & { time: number };

/** The last minute or so of a source's totals, one sample a second. */
export class Series {
  samples: Sample[] = [];
  #recent: Sample[] = [];

  add({ elapsed, totals }: Snapshot): void {
    const time = elapsed / 1000;
    const last = this.#recent.at(-1);
    if (elapsed === 0 || (last && Math.floor(time) === Math.floor(last.time))) return;
    const first = this.#recent[0];
    // A deleted queue takes its counts with it, which is not a negative rate.
    const rate = (key: keyof Totals) => (first ? Math.max(totals[key] - first[key], 0) / (time - first.time) : 0);
    const rates = { published: rate('published'), acked: rate('acked') };
    this.#recent = [...this.#recent, { ...totals, time }].slice(-SMOOTHING);
    this.samples = [...this.samples, { ...totals, ...rates, time }].slice(-SPAN - 1);
  }
}
