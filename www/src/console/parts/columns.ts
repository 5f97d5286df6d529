import type { Snippet } from 'svelte';
import { count } from '../../text/format.ts';
import { byName } from '../../text/names.ts';
import { rate } from '../text/format.ts';

export interface Column<Row> {
  /** Names it in the address. */
  key: string;
  label: string;
  /** What it is sorted by and, if it is text, searched by. */
  value(row: Row): string | number | undefined;
  /** What is shown, if that is not the value. */
  text?(row: Row): string;
  href?(row: Row): string | undefined;
  cell?: Snippet<[Row]>;
  /** A track of a CSS grid. */
  width?: string;
  /** Its first sort has the largest first. */
  isDescending?: boolean;
  isNumber?: boolean;
  /** It is left out where there is little room. */
  isMinor?: boolean;
}

export const counted = <Row>(key: string, label: string, value: (row: Row) => number): Column<Row> => ({
  key,
  label,
  value,
  text: (row) => count(value(row)),
  width: '80px',
  isNumber: true,
  isDescending: true,
});

export const rated = <Row>(key: string, label: string, value: (row: Row) => number | undefined): Column<Row> => ({
  ...counted<Row>(key, label, () => 0),
  value,
  text: (row) => rate(value(row)),
});

export const minor = <Row>(column: Column<Row>): Column<Row> => ({ ...column, isMinor: true });

/** By the column, and then by the first one. */
export function sorted<Row>(rows: Row[], column: Column<Row>, first: Column<Row>, isDescending: boolean): Row[] {
  const sign = isDescending ? -1 : 1;
  const keyed = rows.map((row) => ({ row, value: column.value(row) ?? -1, name: String(first.value(row)) }));
  const compare = (one: string | number, other: string | number): number =>
    typeof one === 'number' && typeof other === 'number' ? one - other : byName(String(one), String(other));
  return keyed
    .sort((one, other) => sign * compare(one.value, other.value) || byName(one.name, other.name))
    .map(({ row }) => row);
}

/** Those that have each of the query's words in some column of text. */
export function matching<Row>(rows: Row[], columns: Column<Row>[], query: string): Row[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter((row) => {
    const texts = columns.map((column) => column.value(row)).filter((value) => typeof value === 'string');
    const text = texts.join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
