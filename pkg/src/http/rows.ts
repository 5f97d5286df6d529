// The core's lists, read a row at a time. `src/observe/listing` is the other side.
import HTTP from '#packed/http';
import { nextTurn } from '#platform';
import { type CoreWith, withPart } from '../engine/core.ts';
import type { Engine } from '../engine/engine.ts';
import type {
  BindingInfo,
  ChannelInfo,
  ConnectionInfo,
  ConsumerInfo,
  ExchangeInfo,
  JsonObject,
  QueueInfo,
  VhostInfo,
} from '../types/inspection.ts';
import type { Work } from './slices.ts';

/** Sums over the queues and exchanges of a vhost. */
export type VhostTotals = Record<
  'queues' | 'exchanges' | 'consumers' | 'ready' | 'unacked' | 'delayed' | 'published',
  number
>;

interface Address {
  host: string;
  port: number;
}

/** Whose a connection, a channel or a consumer is. A connection made by `connect` has no addresses. */
export interface Owner {
  /** The connection's name in the management API. */
  name: string;
  user: string;
  client: Address | null;
  server: Address | null;
}

export interface Rows {
  vhosts: [VhostInfo, VhostTotals];
  exchanges: ExchangeInfo;
  queues: QueueInfo;
  bindings: BindingInfo;
  /** The same, after the default exchange's binding to each queue. */
  'all-bindings': BindingInfo;
  connections: [ConnectionInfo, Owner];
  channels: [ChannelInfo, Owner];
  /** The broker's own have no owner. */
  consumers: [ConsumerInfo, Owner | null];
  /** The entries of one section of `definitions.json`. */
  definitions: JsonObject;
}

export type Part = keyof Rows;

/** Which rows a listing has. A column is named as the management API's JSON has it, such as `queue.name`. */
export interface Selection<P extends Part = Part> {
  part: P;
  /** For `definitions`. */
  section?: string;
  vhost?: string | undefined;
  /** Only the vhosts where this user has permissions. */
  vhostsOf?: string | undefined;
  /** Only this user's connections or channels. */
  ownedBy?: string | undefined;
  /** The value that each of these columns must have. */
  where?: Record<string, string | number | boolean> | undefined;
}

export interface Query<P extends Part = Part> extends Selection<P> {
  /** A part of the name, or a pattern that is found in it. Case is ignored. */
  name?: { text: string; isPattern: boolean } | undefined;
  /** By the column, the vhost and the name. Without it, rows come in no set order, and sooner. */
  order?: { column: string; isReversed: boolean; page?: { skip: number; size: number } | undefined };
  /** The names of those to read, as `src/context/figures.rs` has them. */
  figures?: readonly string[] | undefined;
}

/** A row's counts and lengths, in the order that the query names them. */
export interface Figures {
  /** No other part of its kind has had it, or will. */
  readonly id: number;
  readonly values: number[];
}

export interface Counts {
  /** The rows that were selected. */
  total: number;
  /** Those of them whose name matches. */
  matching: number;
}

/** Has the rows that there were when it was opened, and shows each as it is when it is read, unless it has gone. */
export class Listing<P extends Part> {
  readonly #engine: Engine;
  readonly #id: number;
  readonly #figureCount: number;

  constructor(engine: Engine, { figures = [], ...query }: Query<P>) {
    this.#engine = engine;
    this.#id = this.#call((core) => core.openListing({ ...query, figures: figures.join(' ') }));
    this.#figureCount = figures.length;
  }

  /** For a sort by a rate, which the core does not know. It must come before anything is read. */
  setRate(id: number, rate: number): void {
    this.#call((core) => core.setRate(this.#id, id, rate));
  }

  /** Filters and sorts, if that is still to be done. */
  *count(): Work<Counts> {
    for (;;) {
      const counts: Counts | undefined = this.#call((core) => core.prepareListing(this.#id));
      if (counts) return counts;
      yield;
    }
  }

  *visit(onRow: (row: Rows[P]) => void): Work {
    yield* this.#read((row) => void onRow(row));
  }

  /** Writes a JSON array. */
  *toJson(describe: (row: Rows[P]) => unknown = (row) => row): Work<number> {
    let count = 0;
    yield* this.#read((row) => `${count++ === 0 ? '[' : ','}${JSON.stringify(describe(row))}`);
    yield count === 0 ? '[]' : ']';
    return count;
  }

  /** Of the row that is being visited or described. */
  figures(): Figures {
    const [id = 0, ...values] = this.#call((core) => core.rowFigures(this.#id));
    return { id, values };
  }

  /** Far quicker than `visit`. Every row is given in the same object, so whoever keeps one must copy it. */
  *visitFigures(onRow: (figures: Figures) => void): Work {
    yield* this.count();
    const row = { id: 0, values: new Array<number>(this.#figureCount).fill(0) };
    for (;;) {
      const numbers = this.#call((core) => core.nextFigures(this.#id));
      if (numbers === undefined) return;
      for (let place = 0; place < numbers.length; onRow(row)) {
        row.id = numbers[place++] as number;
        for (let index = 0; index < this.#figureCount; index++) row.values[index] = numbers[place++] as number;
      }
      yield;
    }
  }

  /** Writes the query's one figure as the samples of a Prometheus metric. There may be a million, so the core makes the text. */
  *toSamples(metric: string): Work {
    yield* this.count();
    for (;;) {
      const text = this.#call((core) => core.nextSamples(this.#id, metric));
      if (text === undefined) return;
      yield text;
    }
  }

  /** A long one is freed over the next turns. */
  close(): void {
    this.#engine.boundary.inBackground(() => {
      if (!this.#call((core) => core.closeListing(this.#id))) nextTurn(() => this.close());
    });
  }

  #call<T>(command: (core: CoreWith<'http'>) => T): T {
    return this.#engine.call((core) => command(withPart(core, HTTP)));
  }

  *#read(toText: (row: Rows[P]) => string | undefined): Work {
    yield* this.count();
    for (;;) {
      const row: Rows[P] | null | undefined = this.#call((core) => core.nextRow(this.#id));
      if (row === undefined) return;
      yield row === null ? undefined : toText(row);
    }
  }
}

export type Open = <P extends Part>(query: Query<P>) => Listing<P>;

/** Closes the listings that `use` opens, however it ends. Those that it opens in one step are of one moment. */
export function* withListings<T>(engine: Engine, use: (open: Open) => Work<T>): Work<T> {
  const opened: Pick<Listing<Part>, 'close'>[] = [];
  try {
    return yield* use((query) => {
      const listing = new Listing(engine, query);
      opened.push(listing);
      return listing;
    });
  } finally {
    for (const listing of opened) listing.close();
  }
}

export function* countRows(engine: Engine, selection: Selection): Work<number> {
  return (yield* withListings(engine, (open) => open(selection).count())).total;
}

/** For a selection that has few rows, though it may take a while to find them. */
export function* findRows<P extends Part>(
  engine: Engine,
  selection: Selection<P>,
  isWanted: (row: Rows[P]) => boolean = () => true,
): Work<Rows[P][]> {
  const rows: Rows[P][] = [];
  yield* withListings(engine, (open) => open(selection).visit((row) => isWanted(row) && rows.push(row)));
  return rows;
}
