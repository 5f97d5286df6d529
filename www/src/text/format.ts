import type { Json } from 'leveret';
import { isTable, toJson } from '../design/json.ts';
import { language, t } from './language.ts';
import { distinct } from './names.ts';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat('en', { notation: 'compact' });
export const TIME_UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
] as const;

export const count = whole.format;
export const roughly = compact.format;
/** With one decimal below ten, and none above. */
export const rounded = (value: number): string => count(value < 10 ? Math.round(value * 10) / 10 : Math.round(value));

export function duration(ms: number): string {
  const [size, unit] =
    TIME_UNITS.find(([each]) => ms >= each && ms % each === 0) ?? (ms < 1000 ? [1, 'ms'] : [1000, 's']);
  return `${count(ms / size)} ${unit}`;
}

/** Such as `1:05.250`. */
export function clockTime(ms: number, digits: number): string {
  const seconds = (Math.floor((ms % 60_000) / 10 ** (3 - digits)) / 10 ** digits).toFixed(digits);
  return `${Math.floor(ms / 60_000)}:${seconds.padStart(digits + 3, '0')}`;
}

/** An AMQP timestamp, which counts seconds. One that is past the end of the calendar stays a number. */
export function timestamp(seconds: number): string {
  const text = new Date(seconds * 1000).toJSON();
  return text ? `${text.replace('T', ' ').replace(/\.\d+Z$/, '')} UTC` : String(seconds);
}

export const localTime = (ms: number): string =>
  new Date(ms).toLocaleString(language.current, { dateStyle: 'medium', timeStyle: 'short' });

function withTimes(value: Json): Json {
  if (Array.isArray(value)) return value.map(withTimes);
  if (!isTable(value)) return value;
  if (value['!'] === 'timestamp') return timestamp(Number(value.value));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withTimes(item)]));
}

/** Headers as JSON, with their timestamps as times. */
export const readable = (headers: Json): string => toJson(withTimes(headers), 2);

/** Only the default exchange has no name. */
export const nameOf = (name: string): string => (name ? distinct(name) : t().defaultExchange);
