// The query parameters that every list takes: sort, sort_reverse, page, page_size, name, use_regex and columns.
import { runInNewContext } from 'node:vm';
import { isRecord } from '../check.ts';
import { badRequest, HttpError } from './errors.ts';
import { ok, type Reply } from './route.ts';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 500;
/** How long a pattern may hold up the broker, in milliseconds. */
const PATTERN_TIMEOUT = 250;

type Query = { readonly query: URLSearchParams };

export function one({ query }: Query, item: object): Reply {
  return ok(columns(query)(item));
}

export function list({ query }: Query, items: object[]): Reply {
  if (!query.has('page')) return ok(sorted(items, query).map(columns(query)));
  const [page, size] = [Number(query.get('page')), Number(query.get('page_size') ?? DEFAULT_PAGE_SIZE)];
  if (![page, size].every((each) => Number.isInteger(each) && each > 0) || size > MAX_PAGE_SIZE) {
    const reason = `Invalid pagination parameters: page number ${page}, page size ${size}`;
    throw new HttpError(400, 'invalid_pagination_parameters', reason);
  }
  const matching = sorted(named(items, query), query);
  const shown = matching.slice((page - 1) * size, page * size);
  if (shown.length === 0 && page > 1) {
    const reason = `Page out of range, page: ${page} page size: ${size}, len: ${matching.length}`;
    throw new HttpError(400, 'page_out_of_range', reason);
  }
  return ok({
    filtered_count: matching.length,
    item_count: shown.length,
    items: shown.map(columns(query)),
    page,
    page_count: Math.ceil(matching.length / size),
    page_size: size,
    total_count: items.length,
  });
}

function valueAt(item: unknown, path: readonly string[]): unknown {
  return path.reduce((value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined), item);
}

function named(items: object[], query: URLSearchParams): object[] {
  const name = query.get('name');
  if (!name) return items;
  const nameOf = (item: object): string => String(valueAt(item, ['name']) ?? '');
  if (query.get('use_regex') !== 'true') {
    return items.filter((item) => nameOf(item).toLowerCase().includes(name.toLowerCase()));
  }
  try {
    const pattern = new RegExp(name, 'i');
    const filter = () => items.filter((item) => pattern.test(nameOf(item)));
    return runInNewContext('filter()', { filter }, { timeout: PATTERN_TIMEOUT });
  } catch (error) {
    throw badRequest(`name cannot be used as a pattern: ${(error as Error).message}`);
  }
}

function compare(a: unknown, b: unknown): number {
  if (a === b) return 0;
  return typeof a === 'number' && typeof b === 'number' ? a - b : String(a ?? '') < String(b ?? '') ? -1 : 1;
}

function sorted(items: object[], query: URLSearchParams): object[] {
  const path = query.get('sort')?.split('.');
  const rows = items.map((item: { vhost?: string; name?: string }) => ({ item, key: path && valueAt(item, path) }));
  rows.sort(
    (a, b) => compare(a.key, b.key) || compare(a.item.vhost, b.item.vhost) || compare(a.item.name, b.item.name),
  );
  if (query.get('sort_reverse') === 'true') rows.reverse();
  return rows.map(({ item }) => item);
}

/** `columns=name,message_stats.publish` */
function columns(query: URLSearchParams): (item: object) => object {
  const wanted = query.get('columns');
  if (!wanted) return (item) => item;
  const paths = wanted.split(',').map((column) => column.split('.'));
  return (item) => pick(item, paths);
}

function pick(item: object, paths: string[][]): object {
  const picked = Object.entries(item).flatMap(([key, value]) => {
    const rests = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    if (rests.length === 0) return [];
    return [[key, isRecord(value) && rests.every((rest) => rest.length > 0) ? pick(value, rests) : value]];
  });
  return Object.fromEntries(picked);
}
