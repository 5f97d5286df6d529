// Figures as the management API shows them: `publish`, and `publish_details` with its rate and, if asked, its samples.
import type { Engine } from '../../engine/engine.ts';
import { badRequest } from '../errors.ts';
import { type Figures, type Listing, type Part, type Selection, withListings } from '../rows.ts';
import type { Work } from '../slices.ts';
import { figuresOf, GROUPS, type Group, type Sampled } from './figures.ts';
import type { Sampler } from './sampler.ts';

/** RabbitMQ's limit on `age / incr`. */
const MAX_INCREMENTS = 500;

/** What is known of one figure. */
interface Reading {
  count: number;
  rate: number;
  /** At each of its group's times, as far back as is known. */
  samples: number[];
}

export interface Shown {
  message_stats?: Record<string, unknown>;
  churn_rates?: Record<string, unknown>;
  [figure: string]: unknown;
}

interface Asking {
  readonly engine: Engine;
  readonly sampler: Sampler;
  readonly query: URLSearchParams;
}

/** The moments that a request wants samples of, the latest first. Like RabbitMQ, it passes over what is no integer. */
function timesAsked(query: URLSearchParams, { range }: Group, now: number): number[] {
  const given = [query.get(`${range}_age`), query.get(`${range}_incr`)];
  if (!given.every((text) => /^[+-]?\d+$/.test(text ?? ''))) return [];
  const [age = 0, incr = 0] = given.map(Number);
  const [increments, step] = [Math.floor(age / incr), incr * 1000];
  if (!(age > 0 && incr > 0 && increments <= MAX_INCREMENTS && Number.isSafeInteger(step))) {
    throw badRequest(`Invalid range parameters: age ${age}, incr ${incr}`);
  }
  return Array.from({ length: increments + 1 }, (_, index) => now - (now % step) - index * step);
}

function detailsOf({ rate, samples }: Reading, times: number[]): object {
  if (times.length === 0) return { rate };
  const [change, span] = [
    (samples[0] ?? 0) - (samples.at(-1) ?? 0),
    (times[0] ?? 0) - (times[samples.length - 1] ?? 0),
  ];
  return {
    rate,
    avg: samples.reduce((sum, sample) => sum + sample, 0) / samples.length,
    avg_rate: span > 0 ? (change * 1000) / span : 0,
    samples: samples.map((sample, index) => ({ sample, timestamp: times[index] })),
  };
}

function add(sum: Reading, more: Reading | undefined): void {
  if (!more) return;
  sum.count += more.count;
  sum.rate += more.rate;
  sum.samples = more.samples.slice(0, sum.samples.length).map((sample, index) => sample + (sum.samples[index] ?? 0));
}

/** One request's view of the statistics of one kind of part. */
export class Statistics {
  /** For a listing's query. */
  readonly figures: string[];
  readonly #asking: Asking;
  readonly #part: Sampled;
  /** One for each figure. */
  readonly #columns: { name: string; details: string; group: Group; times: number[] }[];

  constructor(asking: Asking, part: Sampled) {
    const now = asking.sampler.now();
    this.figures = figuresOf(part);
    this.#asking = asking;
    this.#part = part;
    this.#columns = GROUPS[part].flatMap((group) => {
      const times = timesAsked(asking.query, group, now);
      return group.names.map((name) => ({ name, details: `${name}_details`, group, times }));
    });
  }

  /** Brings the samples up to date, and gives the listing the rates if it is sorted by one. */
  *prepare(listing: Pick<Listing<Part>, 'setRate'>, sortedBy: string): Work {
    const { sampler } = this.#asking;
    yield* sampler.catchUp();
    const index = this.#columns.findIndex(
      ({ details, group: { under } }) => sortedBy === `${under ? `${under}.` : ''}${details}.rate`,
    );
    if (index < 0) return;
    for (const [id, series] of sampler.historyOf(this.#part).series) {
      const rate = series.rate(index);
      if (rate !== 0) listing.setRate(id, rate);
      yield;
    }
  }

  /** As in RabbitMQ, a part has no `message_stats` until it has had traffic. */
  ofRow(figures: Figures): Shown {
    const hasTraffic = this.#columns.some(
      ({ group }, index) => group.under === 'message_stats' && figures.values[index],
    );
    return this.#show(this.#read(figures), ({ under }) => !under || (under === 'message_stats' && hasTraffic));
  }

  /** Of the one part that is selected. There is nothing if it has gone. */
  *ofOne(selection: Omit<Selection, 'part'>): Work<Shown> {
    let shown: Shown = {};
    yield* this.#visit(selection, (figures) => {
      shown = this.ofRow(figures);
    });
    return shown;
  }

  *sum(selection: Omit<Selection, 'part'>): Work<Shown> {
    const rows: Figures[] = [];
    yield* this.#visit(selection, ({ id, values }) => rows.push({ id, values: [...values] }));
    const sums = this.#read({ id: 0, values: [] });
    for (const figures of rows) {
      const readings = this.#read(figures);
      for (const [index, sum] of sums.entries()) add(sum, readings[index]);
      yield;
    }
    return this.#show(sums, () => true);
  }

  *#visit(selection: Omit<Selection, 'part'>, onRow: (figures: Figures) => void): Work {
    const { engine, sampler } = this.#asking;
    yield* sampler.catchUp();
    yield* withListings(engine, (open) =>
      open({ ...selection, part: this.#part, figures: this.figures }).visitFigures(onRow),
    );
  }

  #read({ id, values }: Figures): Reading[] {
    const series = this.#asking.sampler.historyOf(this.#part).of(id);
    return this.#columns.map(({ group, times }, index) => ({
      count: values[index] ?? 0,
      // A counter falls only when the broker is reset.
      rate: group.range === 'lengths' ? series.rate(index) : Math.max(series.rate(index), 0),
      samples: series.valuesAt(times, index),
    }));
  }

  #show(readings: Reading[], isShown: (group: Group) => boolean): Shown {
    const shown: Shown = {};
    for (const [index, { name, details, group, times }] of this.#columns.entries()) {
      if (!isShown(group)) continue;
      if (group.under) shown[group.under] ??= {};
      const [holder, reading] = [(group.under && shown[group.under]) || shown, readings[index] as Reading];
      holder[name] = reading.count;
      holder[details] = detailsOf(reading, times);
    }
    return shown;
  }
}
