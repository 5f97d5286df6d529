import { t } from './language.ts';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

export const count = whole.format;
export const roughly = compact.format;

export const duration = (ms: number): string => (ms < 1000 ? `${count(ms)} ms` : `${count(ms / 1000)} s`);

/** Such as `1:05.250`. */
export function clockTime(ms: number, digits: number): string {
  const seconds = (Math.floor((ms % 60_000) / 10 ** (3 - digits)) / 10 ** digits).toFixed(digits);
  return `${Math.floor(ms / 60_000)}:${seconds.padStart(digits + 3, '0')}`;
}

export const shorten = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

/** Only the default exchange has no name. */
export const nameOf = (name: string): string => name || t().defaultExchange;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
