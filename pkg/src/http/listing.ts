// The query parameters that every list takes: sort, sort_reverse, page, page_size, name, use_regex and columns.
import { columnsOf } from './columns.ts';
import { HttpError } from './errors.ts';
import { type Call, JSON_TYPE, ok, type Reply, streamed } from './route.ts';
import { type Counts, type Listing, type Part, type Query, type Rows, type Selection, withListings } from './rows.ts';
import type { Work } from './slices.ts';
import { isSampled, type Sampled } from './stats/figures.ts';
import { Statistics } from './stats/statistics.ts';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 500;
/** No list is as long as this. */
const MAX_SKIP = 2 ** 31;

interface Page {
  readonly number: number;
  readonly size: number;
}

export function one({ query }: Call<object>, item: object): Reply {
  return ok(columnsOf(query)(item));
}

/** An item with a list that may be long, such as a queue with its consumers, under `key`. */
export function oneWith<P extends Part>(
  { engine, query }: Call<object>,
  item: object,
  [key, selection, describe]: [key: string, selection: Selection<P>, describe: (row: Rows[P]) => object],
): Reply {
  const shown = columnsOf(query)({ ...item, [key]: [] });
  if (!(key in shown)) return ok(shown);
  function* write(listing: Listing<P>): Work {
    // The list is the last field, and is written in place of its empty stand-in.
    yield JSON.stringify(shown).slice(0, -'[]}'.length);
    yield* listing.toJson(describe);
    yield '}';
  }
  return streamed(
    JSON_TYPE,
    withListings(engine, (open) => write(open(selection))),
  );
}

function statisticsAsked(call: Call<object>, part: Part): Statistics | undefined {
  return isSampled(part) && call.query.get('disable_stats') !== 'true' ? new Statistics(call, part) : undefined;
}

/** The counters and rates that a list would give the one part that is selected. */
export async function withStatistics(call: Call<object>, item: object, selection: Selection<Sampled>): Promise<object> {
  const statistics = statisticsAsked(call, selection.part);
  return statistics ? { ...item, ...(await call.finish(statistics.ofOne(selection))) } : item;
}

/** Each row has its counters and rates too, if its kind has any. */
export function list<P extends Part>(
  call: Call<object>,
  selection: Selection<P>,
  describe: (row: Rows[P]) => object = (row) => row,
): Reply {
  const [{ engine, query }, statistics] = [call, statisticsAsked(call, selection.part)];
  const [page, pick] = [pageOf(query), columnsOf(query)];
  const [text, column] = [query.get('name'), query.get('sort') ?? ''];
  const asked: Query<P> = {
    ...selection,
    figures: statistics?.figures,
    name: page && text ? { text, isPattern: query.get('use_regex') === 'true' } : undefined,
    order: {
      column,
      isReversed: query.get('sort_reverse') === 'true',
      page: page && { skip: Math.min((page.number - 1) * page.size, MAX_SKIP), size: page.size },
    },
  };
  function* write(listing: Listing<P>): Work {
    if (statistics) yield* statistics.prepare(listing, column);
    const items = listing.toJson((row) => pick(Object.assign(describe(row), statistics?.ofRow(listing.figures()))));
    if (!page) return void (yield* items);
    yield `${JSON.stringify(envelope(page, yield* listing.count())).slice(0, -1)},"items":`;
    // Counted as they are written, since one may have gone.
    yield `,"item_count":${yield* items}}`;
  }
  return streamed(
    JSON_TYPE,
    withListings(engine, (open) => write(open(asked))),
  );
}

/** A list that always has just this item. */
export function listOfOne({ query }: Call<object>, item: object): Reply {
  const [page, items] = [pageOf(query), [columnsOf(query)(item)]];
  return ok(page ? { ...envelope(page, { total: 1, matching: 1 }), items, item_count: 1 } : items);
}

function pageOf(query: URLSearchParams): Page | undefined {
  if (!query.has('page')) return undefined;
  const [number, size] = [Number(query.get('page')), Number(query.get('page_size') ?? DEFAULT_PAGE_SIZE)];
  if ([number, size].every((each) => Number.isInteger(each) && each > 0) && size <= MAX_PAGE_SIZE) {
    return { number, size };
  }
  const reason = `Invalid pagination parameters: page number ${number}, page size ${size}`;
  throw new HttpError(400, 'invalid_pagination_parameters', reason);
}

function envelope({ number, size }: Page, { total, matching }: Counts) {
  const pages = Math.ceil(matching / size);
  if (number > Math.max(pages, 1)) {
    const reason = `Page out of range, page: ${number} page size: ${size}, len: ${matching}`;
    throw new HttpError(400, 'page_out_of_range', reason);
  }
  return { filtered_count: matching, page: number, page_count: pages, page_size: size, total_count: total };
}
