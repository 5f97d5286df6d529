// The query parameter `columns=name,message_stats.publish`.
import { isRecord } from '../check.ts';

export function columnsOf(query: URLSearchParams): (item: object) => object {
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
